import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade import UnshadeError
from unshade.layers import Layers
from unshade.metrics import (
    Judgements,
    brightness_error,
    colour_error,
    consistency,
    detail_error,
    local_error,
    mpre,
    psnr,
    si_lmse,
    si_mse,
    ssim,
    whdr,
)


def windows_by_loop(estimate, truth, mask, size):
    """Each window's error after its best scale, its truth's energy, and its count of values."""
    for top in range(0, mask.shape[0] - size + 1, size // 2):
        for left in range(0, mask.shape[1] - size + 1, size // 2):
            window = np.s_[top : top + size, left : left + size]
            guess, true = (x[window][mask[window]].ravel() for x in (estimate, truth))
            if len(true):
                scale = np.linalg.lstsq(guess[:, None], true)[0]
                yield ((scale * guess - true) ** 2).sum(), (true**2).sum(), len(true)


@given(st.integers(0, 999), st.integers(20, 75), st.integers(20, 75))
def test_local_errors_equal_a_plain_loop(seed, height, width):
    rng = np.random.default_rng(seed)
    estimate, truth = rng.random((2, height, width, 3))
    mask = rng.random((height, width)) < 0.7
    mask[:10] = False
    error, energy, _ = np.sum(list(windows_by_loop(estimate.mean(2), truth.mean(2), mask, 20)), 0)
    assert local_error(estimate, truth, mask) == pytest.approx(error / energy)
    error, _, count = np.sum(list(windows_by_loop(estimate, truth, mask, max(height, width) // 10)), 0)
    assert si_lmse(estimate, truth, mask) == pytest.approx(error / count)


@pytest.mark.parametrize("metric", [si_mse, si_lmse, local_error])
def test_neither_scale_nor_zero_nor_masked_pixels_lower_an_error(metric):
    estimate, truth = np.random.default_rng(0).random((2, 40, 40, 3))
    mask = np.ones((40, 40), bool)
    mask[:5] = False
    error = metric(estimate, truth, mask)
    assert metric(np.where(mask[..., None], estimate * 1e-7, np.nan), truth, mask) == pytest.approx(error)
    assert metric(estimate, truth, mask * np.uint8(255)) == error
    assert metric(estimate * 0, truth, mask) > error > 0
    assert metric(truth * 3, truth, mask) == pytest.approx(0, abs=1e-12)


def test_si_mse_has_one_scale_for_all_channels():
    assert si_mse(np.array([[[1.0, 1, 1]]]), np.array([[[1.0, 2, 3]]])) == pytest.approx(2 / 3)


def test_undefined_scores_are_refused():
    image = np.ones((30, 30))
    for arguments in [
        (image, image, image < 0),
        (image[:9], image[:9]),
        (image[:25], image),
        (image, image * 0),
    ]:
        with pytest.raises(UnshadeError):
            local_error(*arguments)


def test_whdr_weighs_disagreements_and_calls_ten_per_cent_equal():
    reflectance = np.array([[0.5, 0.54, 0.56, 0.0]])
    first = [0.24, 0.0]
    points = np.array([[first, [0.25, 0]], [first, [0.5, 0]], [first, [1, 1]], [first, [0.5, 0]]])
    judgements = Judgements(points, np.array([0, 1, 2, 0]), np.array([1.0, 2, 3, 4]))
    assert whdr(reflectance, judgements) == pytest.approx(0.4)


def test_consistency_is_spread_over_contrast_on_lit_pixels():
    pattern, wobble = np.array([[1.0, 1, -1, -1, 9]]), np.array([[0.2, -0.2, 0.2, -0.2, 9]])
    frames = [np.ones((1, 5)), np.array([[1.0, 1, 1, 1, 0]])]
    found = consistency([np.exp(pattern + wobble), 7 * np.exp(pattern - wobble)], frames)
    assert (found.spread, found.contrast, found.inconsistency) == pytest.approx((0.2, 1, 0.2))
    assert np.isnan(consistency([np.ones((1, 5))] * 2, frames).inconsistency)


def test_mpre_averages_over_every_pair_of_frames():
    a, b = np.random.default_rng(0).random((2, 8, 8, 3))
    flat = np.ones_like(a)
    assert mpre([Layers(flat, a), Layers(flat, b)], [a, b]) == pytest.approx(0, abs=1e-12)
    assert mpre([Layers(a, flat), Layers(b, flat)], [a, b]) == pytest.approx(
        (si_mse(a, b) + si_mse(b, a)) / 4
    )


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 4), st.sampled_from([1, 3]))
def test_mpre_equals_a_plain_loop(seed, height, count, channels):
    rng = np.random.default_rng(seed)
    frames, reflectances, shadings = rng.random((3, count, height, 9, 3))
    valid = rng.random((height, 9)) < 0.7
    valid[0, 0] = True
    frames[:, ~valid] = reflectances[:, ~valid] = np.nan
    layers = list(map(Layers, reflectances, shadings[..., :channels]))
    errors = [
        si_mse(lit.shading * painted.reflectance, frame, valid)
        for lit, frame in zip(layers, frames, strict=True)
        for painted in layers
    ]
    assert mpre(layers, frames, valid) == pytest.approx(np.mean(errors))


def test_room_scores_ignore_scale_and_measure_what_they_name():
    truth, mask = np.full((20, 32, 3), 0.5), np.ones((20, 32), bool)
    halves = truth * np.where(np.arange(32) < 16, 1, 4)[:, None]
    assert brightness_error(9 * halves, truth) == pytest.approx(np.log(1.01 / 0.26) / 2)
    assert detail_error(9 * halves, truth) == pytest.approx(0, abs=1e-7)
    assert colour_error(halves * [1, 1, 0], truth) == pytest.approx(np.degrees(np.arccos((2 / 3) ** 0.5)))
    mask[:, 16:] = False
    assert brightness_error(halves, truth, mask) == pytest.approx(0, abs=1e-9)


def test_psnr_and_ssim_are_taken_after_one_scale_and_inside_the_mask():
    rng = np.random.default_rng(0)
    truth = rng.random((11, 11))
    noisy = truth + rng.normal(0, 0.1, truth.shape)
    fitted = noisy * (noisy * truth).sum() / (noisy**2).sum()
    assert psnr(5 * noisy, truth) == pytest.approx(-10 * np.log10(((fitted - truth) ** 2).mean()))
    # The image is one window, so this is Wang et al.'s formula itself.
    weights = np.exp(-((np.indices((11, 11)) - 5) ** 2).sum(0).ravel() / 4.5)
    both = np.array([fitted.ravel(), truth.ravel()])
    (a, b), moments = np.average(both, 1, weights), np.cov(both, aweights=weights, ddof=0)
    level = (2 * a * b + 1e-4) / (a * a + b * b + 1e-4)
    assert ssim(5 * noisy, truth) == pytest.approx(
        level * (2 * moments[0, 1] + 9e-4) / (moments.trace() + 9e-4)
    )
    assert ssim(np.where(truth > 0.05, truth, 9), truth, truth > 0.05) == pytest.approx(1)
