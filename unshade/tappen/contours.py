"""The Markov random field: derivatives along one contour should have one label."""

import numpy as np

from unshade.tappen.model import Compatibility
from unshade.tappen.propagation import propagate
from unshade.tappen.view import View

NO_CONTOUR = 0.03
"""A gradient of log brightness below this joins no labels."""
MOST_BETA = 0.95
_MOST_REPEATED = 1.5
"""Neighbours can give back only so much evidence, so a confident label keeps the rest."""


def along_contours(evidence: np.ndarray, view: View, compatibility: Compatibility) -> np.ndarray:
    """Each x derivative's probability of paint, once its neighbours have had their say."""
    beta_x, beta_y = betas(view, compatibility)
    x, y = np.pad(2 * beta_x - 1, ((0, 0), (1, 1))), np.pad(2 * beta_y - 1, ((1, 1), (0, 0)))
    ties = x[:, 1:] + x[:, :-1] + y[1:] + y[:-1]
    repeated = np.clip(evidence, -_MOST_REPEATED, _MOST_REPEATED) * (
        1 - 1 / (1 + compatibility.overlap * ties)
    )
    return propagate(evidence - repeated, beta_x, beta_y)


def betas(view: View, compatibility: Compatibility) -> tuple[np.ndarray, np.ndarray]:
    """Beta between each x derivative and the next one along x, and along y."""
    x, y, magnitude = view.gradient
    magnitude = magnitude * view.inside
    # A contour runs at right angles to the gradient.
    along_x = _beta(y, magnitude, compatibility)
    along_y = _beta(x, magnitude, compatibility)
    return np.minimum(along_x[:, 1:], along_x[:, :-1]), np.minimum(along_y[1:], along_y[:-1])


def _beta(across: np.ndarray, magnitude: np.ndarray, weights: Compatibility) -> np.ndarray:
    alignment = np.abs(across) / np.maximum(magnitude, NO_CONTOUR)
    linear = weights.offset + weights.magnitude * np.minimum(magnitude, 0.3) + weights.orientation * alignment
    return np.clip(0.5 + linear * (magnitude > NO_CONTOUR), 0.5, MOST_BETA)
