import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade import UnshadeError
from unshade.layers import Layers
from unshade.metrics import Judgements, consistency, local_error, mpre, si_lmse, si_mse, whdr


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
