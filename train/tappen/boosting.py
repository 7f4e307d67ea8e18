"""Boosting over thresholds: AdaBoost as in the slides, and Newton steps with small trees."""

from collections.abc import Sequence
from typing import SupportsFloat

import numpy as np
from numpy.random import Generator

from unshade.tappen.filters import Cascade
from unshade.tappen.model import Stump, Trees

BINS = 32
DEPTH = 5
LEARNING_RATE = 0.25
_PRUDENCE = 30.0
"""Added to a leaf's curvature, so that few examples cannot cast a large vote."""


def adaboost(
    responses: np.ndarray, paint: np.ndarray, cascades: Sequence[Cascade], rounds: int
) -> list[Stump]:
    """Discrete AdaBoost on (filters, examples) rectified responses with (examples,) bool labels."""
    edges, bins = _binned(responses)
    labels = np.where(paint, 1.0, -1.0)
    weights = np.full(len(labels), 1 / len(labels))
    stumps = []
    for _ in range(rounds):
        signed = weights * labels
        below = np.array([np.bincount(row, signed, BINS) for row in bins]).cumsum(axis=1)
        # Weight classified rightly less that classified wrongly, by "paint above this threshold".
        margins = below[:, -1:] - 2 * below[:, :-1]
        chosen, edge = np.unravel_index(np.abs(margins).argmax(), margins.shape)
        error = np.clip((1 - margins[chosen, edge]) / 2, 1e-6, 1 - 1e-6)
        alpha = np.log((1 - error) / error) / 2  # the slides print this ratio upside down
        weights *= np.exp(-alpha * labels * np.where(bins[chosen] > edge, 1, -1))
        weights /= weights.sum()
        stumps.append(
            Stump(cascade=cascades[chosen], threshold=_short(edges[chosen, edge]), vote=_short(alpha))
        )
    return stumps


def boost_trees(measures: dict[str, np.ndarray], paint: np.ndarray, rounds: int, rng: Generator) -> Trees:
    """Fit the log odds of `paint`, a share from 0 to 1, by Newton steps on the logistic loss."""
    edges, bins = _binned(np.array(list(measures.values())))
    score = np.zeros(len(paint))
    questions, thresholds, votes = [], [], []
    for _ in range(rounds):
        predicted = (1 + np.tanh(score / 2)) / 2
        slope, curvature = paint - predicted, predicted * (1 - predicted)
        some = rng.integers(len(paint), size=min(len(paint), 40_000))
        asked = _grow(bins[:, some], slope[some], curvature[some])
        leaves = np.zeros(len(paint), np.intp)
        for measure, edge in asked:
            leaves = 2 * leaves + (bins[measure] > edge)
        steps = np.bincount(leaves, slope, 2**DEPTH) / (np.bincount(leaves, curvature, 2**DEPTH) + _PRUDENCE)
        steps = np.round(LEARNING_RATE * steps, 3)
        score += steps[leaves]
        questions.append([measure for measure, _ in asked])
        thresholds.append([_short(edges[question]) for question in asked])
        votes.append(steps.tolist())
    return Trees(measures=list(measures), questions=questions, thresholds=thresholds, votes=votes)


def _grow(bins: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> list[tuple[int, int]]:
    """At each depth, the measure and the threshold's number that lower the loss most over all leaves."""
    asked = []
    leaves = np.zeros(len(slope), np.intp)
    for depth in range(DEPTH):
        cells = leaves * BINS + bins
        left = np.array([[np.bincount(row, x, 2**depth * BINS) for row in cells] for x in (slope, curvature)])
        left = left.reshape(2, len(bins), -1, BINS).cumsum(axis=3)
        gain = sum(side[0] ** 2 / (side[1] + _PRUDENCE) for side in (left, left[..., -1:] - left))
        measure, edge = divmod(int(np.sum(gain, axis=1)[:, :-1].argmax()), BINS - 1)
        asked.append((measure, edge))
        leaves = 2 * leaves + (bins[measure] > edge)
    return asked


def _binned(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's quantiles, and how many of them each value exceeds."""
    edges = np.quantile(values[:, :: values.shape[1] // 30_000 + 1], np.arange(1, BINS) / BINS, axis=1).T
    return edges, np.array([np.searchsorted(e, row) for e, row in zip(edges, values, strict=True)], np.uint8)


def _short(value: SupportsFloat) -> float:
    return float(f"{float(value):.5g}")
