"""Find one frame on a template: search the whole picture coarsely, then refine level by level."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from curate.checks.align.edges import Pyramid
from curate.checks.align.poses import IDENTITY, translation, warp_field
from curate.checks.align.refine import Fit, refine
from db.pixels.geometry import rescaled

# A correlation peak this many times its surroundings needs no second opinion.
CLEAR_PEAK = 12
# How many pixels off a change of light can put a match.
LIGHT_REACH = 2
# Grain is displaced the same way as edges, only less, so the truth lies this much further on.
BIAS_LEFT = 0.4
ROLLS = (1.5, -1.5, 3, -3, 4.5, -4.5, 6, -6, 8, -8)
_RING = np.hypot(*np.mgrid[-4:5, -4:5]) >= 3


class Peak(NamedTuple):
    height: float
    """In standard deviations of the whole correlation."""
    shift: np.ndarray
    """(x, y), from ours onto theirs."""
    ridge: float
    """The share of its height that is left 3 pixels off: near 1 where a line was matched to a line."""


def locate(edges: Pyramid, own_spectrum: np.ndarray, template: Pyramid) -> Fit:
    """The best pose for a frame. It is not to be believed unless `measured`."""
    target = spectrum(template[-1])
    height, shift, _ = correlation_peak(own_spectrum, target)
    best = _descend(edges, template, translation(*shift))
    if height >= CLEAR_PEAK and best.measured:
        return best
    _, rolled = max(_rolled_starts(edges[-1], target), key=lambda start: start[0])
    others = [refine(edges[0], template[0], IDENTITY, 0), _descend(edges, template, rolled)]
    return max([best, *others], key=_merit)


def settle(grain: np.ndarray, template: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Correct a pose that is within a few pixels, on grain fields, if they show where it should be."""
    height, shift, _ = correlation_peak(spectrum(warp_field(grain, pose, 0)), spectrum(template), LIGHT_REACH)
    if height < CLEAR_PEAK / 2:
        return pose
    fit = refine(grain, template, translation(*shift) @ pose, 0)
    if not fit.measured:
        return pose
    # A longer step is a hop from a false peak, not a trend to follow.
    return fit.pose + BIAS_LEFT * (fit.pose - pose) if np.hypot(*shift) < 1.2 else fit.pose


def spectrum(field: np.ndarray) -> np.ndarray:
    h, w = field.shape[1:]
    below, beside = (cv2.getOptimalDFTSize(side) - side for side in (h, w))
    padded = cv2.copyMakeBorder(cv2.merge(list(field)), 0, below, 0, beside, cv2.BORDER_CONSTANT)
    return cv2.dft(padded, padded).view(np.complex64)


def correlation_peak(ours: np.ndarray, theirs: np.ndarray, reach: int = 0) -> Peak:
    """The best shift between two spectra; within `reach` pixels, if that is given."""
    surface = cv2.extractChannel(cv2.idft((theirs * ours.conj()).view(np.float32)), 0)
    _, top, _, (x, y) = cv2.minMaxLoc(_around(surface, 0, 0, reach) if reach else surface)
    x, y = x - reach, y - reach
    summit = _around(surface, x, y, 4)
    before, after = summit[[4, 3], [3, 4]], summit[[4, 5], [5, 4]]
    place = (x, y) + (after - before) / (2 * (2 * top - before - after) + 1e-9)
    size = np.array(surface.shape[::-1])
    return Peak(
        height=top / (cv2.norm(surface) / surface.size**0.5 + 1e-9),
        shift=(place + size / 2) % size - size / 2,
        ridge=float(summit[_RING].max() / (top + 1e-9)),
    )


def _around(surface: np.ndarray, x: int, y: int, reach: int) -> np.ndarray:
    near = np.arange(-reach, reach + 1)
    return surface[(y + near)[:, None] % surface.shape[0], (x + near) % surface.shape[1]]


def _descend(edges: Pyramid, template: Pyramid, coarse_pose: np.ndarray) -> Fit:
    top = len(edges) - 1
    pose = rescaled(coarse_pose, 2**top, 2**top)
    if np.abs(pose - IDENTITY).max() < 0.4 and pose[0, 1] == 0:
        # Most frames have not moved, and one look at them, unwarped, may settle it.
        fit = refine(edges[0], template[0], IDENTITY, 0)
        if fit.measured and np.abs(fit.pose[:2, 2]).max() < 1:
            return fit
    fits = []
    for level in range(top, -1, -1):
        fits.append(refine(edges[level], template[level], pose, level))
        pose = fits[-1].pose
    return max(fits, key=_merit)


def _merit(fit: Fit) -> tuple[bool, int, float]:
    """The finest level that can be measured wins: a blurred frame has nothing at the very finest."""
    return fit.measured, -fit.level, fit.match


def _rolled_starts(field: np.ndarray, target: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    h, w = field.shape[1:]
    for degrees in ROLLS:
        roll = np.vstack([cv2.getRotationMatrix2D((w / 2, h / 2), degrees, 1), [0, 0, 1]])
        height, shift, _ = correlation_peak(spectrum(warp_field(field, roll, 0)), target)
        yield height, translation(*shift) @ roll
