"""The form classifier's candidate filters: each a cascade of two simple ones."""

from functools import cache
from itertools import combinations_with_replacement

import cv2
import numpy as np

Cascade = tuple[str, str]

_WIDTHS = (0.7, 1.4, 2.8)
_ANGLES = (0, 30, 60, 90, 120, 150)
_DERIVATIVE_WIDTH = 1.0


def _gaussian(sigma: float, order: int = 0, degrees: float = 0) -> np.ndarray:
    """A Gaussian, or its first or second derivative in a direction, with absolute values that sum to 1."""
    reach = int(np.ceil(3 * sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / sigma
    along = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    bell = np.exp(-(x**2 + y**2) / 2)
    kernel = bell * (1, along, along**2 - np.average(along**2, weights=bell))[order]
    return kernel / np.abs(kernel).sum()


SIMPLE = {
    "impulse": np.ones((1, 1)),
    **{f"G {width}": _gaussian(width) for width in _WIDTHS},
    **{f"G' {angle}": _gaussian(_DERIVATIVE_WIDTH, 1, angle) for angle in _ANGLES},
    **{f"G'' {angle}": _gaussian(_DERIVATIVE_WIDTH, 2, angle) for angle in _ANGLES},
}
CASCADES: list[Cascade] = list(combinations_with_replacement(SIMPLE, 2))


@cache
def kernel(cascade: Cascade) -> np.ndarray:
    """The one filter that does the work of both."""
    first, second = (SIMPLE[name] for name in cascade)
    padded = np.pad(first, len(second) // 2)
    return cv2.filter2D(padded, -1, second[::-1, ::-1].copy(), borderType=cv2.BORDER_CONSTANT).astype(
        np.float32
    )


def response(derivative: np.ndarray, cascade: Cascade) -> np.ndarray:
    """The rectified response to an image of derivatives."""
    return np.abs(cv2.filter2D(derivative, -1, kernel(cascade)))
