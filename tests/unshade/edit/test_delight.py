"""With a made-up decomposition, so that what is tested holds whatever the network does."""

import cv2
import numpy as np
import pytest

from unshade import Layers
from unshade.edit.delight import Delighter


def wall(seed=0, width=400):
    noise = np.random.default_rng(seed).standard_normal((160, width), np.float32)
    pattern = sum(cv2.GaussianBlur(noise, (0, 0), sigma) * sigma for sigma in (1.5, 4))
    return np.exp(pattern)[..., None] * np.float32([0.3, 0.25, 0.2])


def saying(shading_of):
    return lambda image, mask: Layers(image / (shading := np.float32(shading_of(image))), shading)


def delit(delighter, image, mask=None):
    return image * delighter.gain(image, mask, max(image.shape))


def stops_apart(first, second):
    one, other = (
        cv2.resize(view, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA) for view in (first, second)
    )
    return np.sqrt(np.mean(np.log2(one / other) ** 2))


def vignette(image):
    """A mistake that moves with the view."""
    return np.broadcast_to(np.geomspace(0.7, 1.4, image.shape[1])[:, None], (*image.shape[:2], 1))


@pytest.mark.parametrize("strength", [0, 0.8, 1])
def test_the_strength_is_the_share_of_log_shading_that_goes(strength):
    light = np.tile(np.geomspace(0.2, 1, 240)[:, None], (160, 1, 1)) * [1, 0.9, 0.7]
    result = delit(Delighter(saying(lambda image: light), strength), np.float32(wall(width=240) * light))
    np.testing.assert_allclose(result, wall(width=240) * light ** (1 - strength), rtol=0.04)


def test_fine_texture_survives_a_network_that_calls_it_all_shading():
    image = wall(width=240)
    result = delit(Delighter(saying(lambda image: image.mean(2, keepdims=True)), 1), image)
    before, after = (cv2.Laplacian(np.log(each[..., 0]), -1).ravel() for each in (image, result))
    assert after.std() > 0.95 * before.std() and np.corrcoef(before, after)[0, 1] > 0.98


def test_a_deep_shadow_goes_without_a_halo():
    light = np.where(np.arange(240) < 120, 0.15, 1)[None, :, None].repeat(160, axis=0)
    result = delit(Delighter(saying(lambda image: light), 1), np.float32(0.5 * light).repeat(3, axis=2))
    assert (np.abs(np.log2(result[80, :, 0] / 0.5)) > 0.3).sum() <= 6


def test_overlapping_views_agree_in_spite_of_exposure_a_quarter_turn_and_a_stranger_between():
    first, second = (
        wall()[:, :240],
        np.ascontiguousarray(np.rot90(wall()[:, 100:340])) * np.float32([0.5, 0.6, 0.7]),
    )
    delighter = Delighter(saying(vignette), 0.8)
    results = [delit(delighter, view) for view in (first, wall(1, 240), second)]
    alone = [delit(Delighter(saying(vignette), 0.8), view) for view in (wall(1, 240), second)]
    assert stops_apart(results[0][:, 100:], np.rot90(alone[1], -1)[:, :140]) > 0.5
    assert stops_apart(results[0][:, 100:], np.rot90(results[2], -1)[:, :140]) < 0.05
    np.testing.assert_allclose(results[1], alone[0], rtol=1e-5)


def test_a_small_overlap_counts_beside_many_large_ones():
    strip, delighter = wall(width=560), Delighter(saying(vignette), 0.8)
    results = [delit(delighter, strip[:, left : left + 240]) for left in (0, 2, 4, 6, 8, 260, 100)]
    assert stops_apart(results[-1][:, 160:], results[-2][:, :80]) < 0.1


def test_views_that_share_only_a_colour_chart_do_not_sway_each_other():
    first, second = wall(0, 240), wall(1, 240)
    second[45:115, 85:155] = first[45:115, 85:155] * np.float32([0.5, 1, 2])
    delighter = Delighter(saying(vignette), 0.8)
    delit(delighter, first)
    np.testing.assert_allclose(
        delit(delighter, second), delit(Delighter(saying(vignette), 0.8), second), rtol=1e-5
    )


def test_a_long_strip_does_not_drift_away():
    strip, delighter = wall(width=1500), Delighter(saying(vignette), 1)
    gains = [delighter.gain(strip[:, left : left + 240], None, 240) for left in range(0, 1200, 80)]
    levels = np.log2([gain.mean() for gain in gains])
    assert abs(levels[-1]) < 1 and abs(levels[-1] - levels[-4]) < 0.1


@pytest.mark.parametrize("shape", [(1, 1), (2, 500), (500, 9), (40, 40)])
@pytest.mark.parametrize("level", [0, 1])
def test_black_tiny_and_thin_pictures_get_a_finite_gain(shape, level):
    image = np.random.default_rng(0).random((*shape, 3), np.float32) * level
    delighter = Delighter(saying(vignette), 0.8)
    for _ in range(2):
        gain = delighter.gain(image, None, max(shape))
        assert gain.shape == image.shape and np.isfinite(gain).all()
