"""Where a frame shows a colour that no other frame shows there, whatever the colour of its lamp."""

from collections.abc import Sequence

import cv2
import numpy as np

from curate.checks.align.edges import quantile
from curate.checks.features import BLACK, Features

_SAMPLE = np.s_[::4, ::4]
_CHANNEL_SUM = np.array([[1, 1, 1, 1e-6]] * 3, np.float32)


def colour_change(view: Features, others: Sequence[Features]) -> tuple[np.ndarray, float]:
    """At quarter size, the distance to the nearest colour of another frame; and that distance's usual size.

    Colours are scaled so that their channels sum to 1. It is 0 where too few frames can be read.
    """
    ours = _chromaticity(view.colour)
    nearest = np.full(view.usable.shape, 9, np.float32)
    witnesses = np.zeros(view.usable.shape, np.uint8)
    for other in others:
        both = view.readable & other.readable
        sampled = both[_SAMPLE]
        if np.count_nonzero(sampled) < 8:
            continue
        ratios = (view.colour[_SAMPLE][sampled] + BLACK) / (other.colour[_SAMPLE][sampled] + BLACK)
        tints = np.sort(ratios / ratios[:, 1:2], axis=0)
        difference = _chromaticity(cv2.transform(other.colour, np.diag(tints[len(tints) // 2])))
        difference -= ours
        squared = cv2.transform(difference * difference, _CHANNEL_SUM[:1])
        np.minimum(nearest, squared, out=nearest, where=both)
        witnesses += both
    # Where one frame clips, the rest may all be in shade.
    known = (witnesses >= min(2, len(others))) & (np.max([other.clipped for other in others], 0) < 0.1)
    change = np.sqrt(nearest) * known
    return change, quantile(change[known], 0.75) if known.any() else 0.0


def _chromaticity(colour: np.ndarray) -> np.ndarray:
    return colour / cv2.transform(colour, _CHANNEL_SUM)
