"""Local evidence as the slides give it: a test of colour, and AdaBoost's vote on form."""

import numpy as np

from unshade.tappen.filters import response
from unshade.tappen.model import Slides, Stump
from unshade.tappen.options import TappenOptions
from unshade.tappen.view import LogImage

CERTAIN = 8.0
"""The log odds of paint where the colour changes."""
AMBIGUOUS = -0.1
"""Those of a derivative with no evidence, which is shading unless its neighbours say otherwise."""


def slides_evidence(view: LogImage, model: Slides, options: TappenOptions) -> np.ndarray:
    """Log odds of paint for each x derivative."""
    evidence = _form(view, model) if options.form else np.full_like(view.derivative, AMBIGUOUS)
    if options.colour:
        evidence[colour_cosine(view) < model.colour_threshold] = CERTAIN
    return evidence


def colour_cosine(view: LogImage) -> np.ndarray:
    """The dot product of neighbours' unit colours, which is 1 where only the shading changes."""
    return 1 - np.square(view.colour_derivative).sum(axis=0, dtype=np.float64) / 2


def normalised_derivative(view: LogImage) -> np.ndarray:
    """The x derivative of the image at unit contrast."""
    return view.derivative / np.float32(max(float(view.log_grey[view.mask].std()), 0.05))


def _form(view: LogImage, model: Slides) -> np.ndarray:
    # Rectified filters cannot tell a light from its opposite, so two classifiers span every direction.
    along = 0.5 if view.light is None else float(np.cos(view.light)) ** 2
    derivative = normalised_derivative(view)
    votes = along * _vote(derivative, model.along) + (1 - along) * _vote(derivative, model.across)
    return 2 * votes  # AdaBoost's sum estimates half the log odds


def _vote(derivative: np.ndarray, stumps: list[Stump]) -> np.ndarray:
    total = np.zeros_like(derivative)
    for cascade in dict.fromkeys(stump.cascade for stump in stumps):
        rectified = response(derivative, cascade)
        for stump in stumps:
            if stump.cascade == cascade:
                total += np.where(
                    rectified > stump.threshold, np.float32(stump.vote), np.float32(-stump.vote)
                )
    return total
