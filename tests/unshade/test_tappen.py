import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshade import UnshadeError
from unshade.tappen.contours import along_contours, betas
from unshade.tappen.filters import CASCADES, SIMPLE, kernel
from unshade.tappen.model import SHIPPED, Compatibility, Trees, load_tappen
from unshade.tappen.propagation import propagate
from unshade.tappen.slides import colour_cosine
from unshade.tappen.trees import vote
from unshade.tappen.view import LogImage

CONVERGED = {"sweeps": 200, "tolerance": 0}


def random_field(seed, shape):
    rng = np.random.default_rng(seed)
    height, width = shape
    return rng.normal(0, 1.5, shape), *(
        rng.uniform(0.5, 0.95, s) for s in [(height, width - 1), (height - 1, width)]
    )


def enumerated(evidence, beta_x, beta_y):
    labels = (np.arange(2**evidence.size)[:, None] >> np.arange(evidence.size) & 1).reshape(
        -1, *evidence.shape
    )
    weights = np.exp((labels * evidence).sum((1, 2)))
    weights *= np.where(labels[:, :, 1:] == labels[:, :, :-1], beta_x, 1 - beta_x).prod((1, 2))
    weights *= np.where(labels[:, 1:] == labels[:, :-1], beta_y, 1 - beta_y).prod((1, 2))
    return np.tensordot(weights / weights.sum(), labels, 1)


@given(st.integers(0, 999), st.sampled_from([(1, 1), (1, 7), (2, 2), (2, 6), (5, 2)]))
def test_propagation_is_exact_on_chains_and_on_ladders_where_plain_bp_is_not(seed, shape):
    field = random_field(seed, shape)
    np.testing.assert_allclose(propagate(*field, **CONVERGED), enumerated(*field), atol=1e-5)


@given(st.integers(0, 999), st.sampled_from([(3, 3), (3, 4), (4, 4)]))
def test_propagation_is_near_enumeration_on_grids(seed, shape):
    field = random_field(seed, shape)
    exact = enumerated(*field)
    np.testing.assert_allclose(propagate(*field, **CONVERGED), exact, atol=2e-3)
    np.testing.assert_allclose(propagate(*field), exact, atol=0.05)


def test_overwhelming_and_contrary_evidence_stays_finite():
    evidence = np.random.default_rng(0).choice([-1e4, 0, 1e4], (30, 30))
    paint = propagate(evidence, np.full((30, 29), 0.95), np.full((29, 30), 0.95))
    assert np.isfinite(paint).all() and paint[evidence > 0].mean() > 0.9 > 0.1 > paint[evidence < 0].mean()


def test_labels_spread_along_a_contour_and_not_over_flat_ground():
    image = np.ones((20, 20, 3), np.float32)
    image[:, 10:] = 0.4
    view = LogImage.of(image, np.ones((20, 20), bool))
    compatibility = Compatibility(offset=-0.05, magnitude=-0.1, orientation=0.37, overlap=3)
    across, along = betas(view, compatibility)
    assert along[5, 9] > 0.75 > across[5, 9] and along[5, 2] == across[5, 2] == 0.5
    evidence = np.full((20, 19), -0.3, np.float32)
    evidence[:9], evidence[11:] = 4, 4
    paint = along_contours(evidence, view, compatibility)
    assert paint[9, 9] > 0.6 and paint[9, 2] == pytest.approx(1 / (1 + np.exp(0.3)))


def test_the_colour_test_ignores_brightness():
    image = np.array([[[0.8, 0.4, 0.2], [0.2, 0.1, 0.05], [0.05, 0.1, 0.2]]], np.float32)
    same, other = colour_cosine(LogImage.of(image, np.ones((1, 3), bool)))[0]
    assert same == pytest.approx(1) and other == pytest.approx(0.3 / 0.35)
    assert other < load_tappen().slides.colour_threshold < same


def test_a_cascade_is_the_convolution_of_its_filters():
    for cascade in CASCADES:
        first, second = (np.fft.rfft2(SIMPLE[name], kernel(cascade).shape) for name in cascade)
        expected = np.fft.irfft2(first * second, kernel(cascade).shape)
        np.testing.assert_allclose(kernel(cascade), expected, atol=1e-6)


def test_trees_answer_their_questions_in_order():
    a, b = np.random.default_rng(0).random((2, 100, 100), np.float32)
    trees = Trees(
        measures=["a", "b"], questions=[[1, 0]] * 2, thresholds=[[0.5, 0.25]] * 2, votes=[[0, 1, 2, 3]] * 2
    )
    expected = 2 * (2 * (b > 0.5) + (a > 0.25)) * (a < 0.9)
    np.testing.assert_array_equal(vote(trees, {"b": b, "a": a}, a < 0.9), expected)


@pytest.mark.parametrize(
    ("part", "value"), [("questions", [99] * 5), ("questions", [-1] * 5), ("votes", [0]), ("thresholds", [])]
)
def test_a_damaged_model_is_refused_before_compiled_code_reads_it(tmp_path, part, value):
    model = json.loads(SHIPPED.read_text())
    model["refined"]["both"][part][3] = value
    (tmp_path / "tappen.json").write_text(json.dumps(model))
    with pytest.raises(UnshadeError, match="not a Tappen model"):
        load_tappen(tmp_path)
