"""The Markov random field: derivatives along one contour should have one label."""

import numpy as np

from unshade.tappen.model import Compatibility
from unshade.tappen.propagation import propagate
from unshade.tappen.view import LogImage

NO_CONTOUR = 0.03
"""A gradient of log brightness below this joins no labels."""
MOST_BETA = 0.95
_STRONGEST = 0.3
_MOST_REPEATED = 1.5
"""Only this much of a label's evidence is weakened by `overlap`, so a confident label stays confident."""


def along_contours(evidence: np.ndarray, view: LogImage, compatibility: Compatibility) -> np.ndarray:
    """Each x derivative's probability of paint, after propagation along contours."""
    beta_x, beta_y = betas(view, compatibility)
    x, y = np.pad(2 * beta_x - 1, ((0, 0), (1, 1))), np.pad(2 * beta_y - 1, ((1, 1), (0, 0)))
    ties = x[:, 1:] + x[:, :-1] + y[1:] + y[:-1]
    repeated = np.clip(evidence, -_MOST_REPEATED, _MOST_REPEATED) * (
        1 - 1 / (1 + compatibility.overlap * ties)
    )
    return propagate(evidence - repeated, beta_x, beta_y)


def betas(view: LogImage, weights: Compatibility) -> tuple[np.ndarray, np.ndarray]:
    """Beta between each x derivative and the next one along x, and along y."""
    magnitude, *alignments = contour_measures(view)
    linear = (weights.offset + weights.magnitude * magnitude + weights.orientation * a for a in alignments)
    x, y = (np.clip(0.5 + tie * (magnitude > NO_CONTOUR), 0.5, MOST_BETA) for tie in linear)
    return np.minimum(x[:, 1:], x[:, :-1]), np.minimum(y[1:], y[:-1])


def contour_measures(view: LogImage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient's magnitude, and how well a step along x, and one along y, follows the contour."""
    x, y, magnitude = view.gradient
    scale = 1 / np.maximum(magnitude, NO_CONTOUR)
    # A contour runs at right angles to the gradient.
    return np.minimum(magnitude, _STRONGEST) * view.inside, np.abs(y) * scale, np.abs(x) * scale
