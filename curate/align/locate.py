"""Find one frame on a template: search the whole picture coarsely, then refine level by level."""

from collections.abc import Iterator

import cv2
import numpy as np

from curate.align.edges import Pyramid
from curate.align.poses import IDENTITY, rescaled, translation, warp_field
from curate.align.refine import Fit, refine

# A correlation peak this many times its surroundings needs no second opinion.
CLEAR_PEAK = 12
ROLLS = (1.5, -1.5, 3, -3, 4.5, -4.5, 6, -6, 8, -8)


def locate(edges: Pyramid, own_spectrum: np.ndarray, template: Pyramid) -> Fit:
    """The best pose for a frame. It is not to be believed unless `measured`."""
    target = spectrum(template[-1])
    height, shift = correlation_peak(own_spectrum, target)
    best = _descend(edges, template, translation(*shift))
    if height >= CLEAR_PEAK and best.measured:
        return best
    _, rolled = max(_rolled_starts(edges[-1], target), key=lambda start: start[0])
    others = [refine(edges[0], template[0], IDENTITY, 0), _descend(edges, template, rolled)]
    return max([best, *others], key=_merit)


def spectrum(field: np.ndarray) -> np.ndarray:
    h, w = field.shape[1:]
    padded = np.zeros((cv2.getOptimalDFTSize(h), cv2.getOptimalDFTSize(w), 2), np.float32)
    padded[:h, :w] = cv2.merge(list(field))
    return cv2.dft(padded, padded)


def correlation_peak(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, np.ndarray]:
    """From two spectra: the peak's height in standard deviations, and the (x, y) shift onto theirs."""
    surface = cv2.extractChannel(cv2.idft(cv2.mulSpectrums(theirs, ours, 0, conjB=True)), 0)
    _, top, _, (x, y) = cv2.minMaxLoc(surface)
    h, w = surface.shape
    before = np.array([surface[y, x - 1], surface[y - 1, x]])
    after = np.array([surface[y, (x + 1) % w], surface[(y + 1) % h, x]])
    peak = (x, y) + (after - before) / (2 * (2 * top - before - after) + 1e-9)
    size = np.array([w, h])
    return top / (cv2.norm(surface) / surface.size**0.5 + 1e-9), (peak + size / 2) % size - size / 2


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
        height, shift = correlation_peak(spectrum(warp_field(field, roll, 0)), target)
        yield height, translation(*shift) @ roll
