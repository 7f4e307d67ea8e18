import cv2
import numpy as np
import pytest

import unshade
from tests.curate.sets import disc, frames, lighting, wall
from unshade.image.resize import shrink
from unshade.sets.frames import SetFrame
from unshade.sets.merge import frame_weight, merged_reflectance

SMALL = (96, 72)
LARGE, WORKING = (640, 480), 160


def merged(images, clipped=None, valid=None):
    """The true paint at a quarter of the size, carried to the full size by these frames."""
    everywhere = np.ones(LARGE[::-1], bool)
    clipped, valid = clipped or [~everywhere] * len(images), valid or [everywhere] * len(images)
    full = list(map(SetFrame, images, clipped, valid))
    paint = shrink(wall(0, LARGE), WORKING)
    small = [
        SetFrame(shrink(pixels, WORKING), shrink(lost * 1.0, WORKING) > 0, shrink(kept * 1.0, WORKING) > 0.99)
        for pixels, lost, kept in full
    ]
    return merged_reflectance(paint, full, [frame_weight(frame, paint) for frame in small])


def error(reflectance, region=...):
    return np.sqrt(np.mean((reflectance - wall(0, LARGE))[region] ** 2))


def test_the_merge_is_cleaner_than_any_frame_and_keeps_the_fine_detail():
    noise = np.random.default_rng(0).normal(0, 0.008, (4, *LARGE[::-1], 3)).astype(np.float32)
    images = list(frames(4, size=LARGE) + noise)
    result, paint = merged(images), wall(0, LARGE)
    assert error(result) < 0.7 * min(error(merged([image])) for image in images)
    fine, true = (image - cv2.blur(image, (3, 3)) for image in (result, paint))
    assert (fine * true).sum() / (true * true).sum() == pytest.approx(1, abs=0.05)


def test_clipped_masked_and_shiny_pixels_come_from_the_other_frames():
    images, nowhere = frames(4, size=LARGE), np.zeros(LARGE[::-1], bool)
    spots = burnt, hand, glint = [disc(x, 240, 40, LARGE) for x in (120, 320, 520)]
    clean = merged(images)
    images[0][burnt], images[1][hand] = 1, 50
    images[2] += 4 * cv2.GaussianBlur(glint.astype(np.float32), (0, 0), 6)[..., None]
    result = merged(images, [burnt, nowhere, nowhere, nowhere], [~nowhere, ~hand, ~nowhere, ~nowhere])
    assert all(error(result, spot) < error(clean, spot) + 0.003 for spot in spots)


@pytest.mark.parametrize("method", ["net", "weiss"])
def test_the_layers_share_a_reflectance_and_multiply_to_the_frames(method):
    images = frames(3, size=SMALL)
    images[0][:9], images[1][:, :9] = 0, -0.001
    layers = unshade.decompose_set(images, method=method)
    assert all(one.reflectance is layers[0].reflectance for one in layers)
    for image, one in zip(images, layers, strict=True):
        assert one.shading.dtype == one.reflectance.dtype == np.float32
        np.testing.assert_allclose(one.reflectance * one.shading, image, atol=1e-6)


@pytest.mark.parametrize("size", [SMALL, (1100, 64)])
def test_what_is_masked_does_not_sway_the_rest(size):
    images, valid = frames(3, size=size), np.ones((3, *size[::-1]), bool)
    valid[0, 10:30, 20:51], valid[:, 45:, 60:] = False, False
    spoilt = [
        np.where(mask[..., None], image, np.float32(90)) for image, mask in zip(images, valid, strict=True)
    ]
    one, other = (unshade.decompose_set(x, valid, method="weiss")[0].reflectance for x in (images, spoilt))
    np.testing.assert_allclose(one[valid.any(0)], other[valid.any(0)], atol=1e-4)
    assert np.isfinite(other).all()


@pytest.mark.parametrize("method", ["net", "weiss"])
def test_paper_that_clips_in_every_frame_stays_white(method):
    paper = disc(48, 36, 12, SMALL)
    images = [np.where(paper[..., None], np.float32(1), image) for image in frames(3, size=SMALL)]
    reflectance = unshade.decompose_set(images, method=method)[0].reflectance
    assert reflectance[paper].mean() > reflectance[~paper].mean()


@pytest.mark.parametrize("width", [300, 2100])
def test_clipping_leaves_no_seam_on_plain_paper(width):
    ramp = np.linspace(0, 1, width, dtype=np.float32)[:, None] * np.ones((64, 1, 3), np.float32)
    images = [np.minimum(0.5 + ramp, 1), 0.3 - 0.1 * ramp, 0.2 + 0 * ramp]
    reflectance = unshade.decompose_set(images)[0].reflectance
    assert np.abs(np.diff(np.log(reflectance[32, 20:-20]), axis=0)).max() < 0.03


def test_many_lights_leave_less_shading_than_a_frame_has():
    size, paint = (160, 120), wall(0, (160, 120))
    images = [paint * lighting(light, size) for light in range(30)]
    reflectance = unshade.decompose_set(images, method="weiss")[0].reflectance
    assert np.log(reflectance / paint).std() < 0.2 * np.log(images[0] / paint).std()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"frames": frames(1, size=SMALL)}, "2 to 100"),
        ({"frames": frames(1, size=SMALL) * 101}, "2 to 100"),
        ({"frames": [*frames(1, size=SMALL), *frames(1)]}, "one size"),
        ({"valid": np.ones((3, 72, 96))}, "valid has shape"),
        ({"valid": np.zeros((72, 96))}, "no pixel"),
        ({"method": "retinex"}, "weiss"),
        ({"method": "weiss", "model": "run"}, "no model"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(unshade.UnshadeError, match=named):
        unshade.decompose_set(**{"frames": frames(2, size=SMALL)} | arguments)
