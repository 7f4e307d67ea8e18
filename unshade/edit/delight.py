"""Taking the light out of a set of photographs, by a smooth gain for each.

The gain is found on a small copy and then enlarged, so detail finer than that copy is only multiplied
and cannot be lost, whatever the network makes of it.
"""

from collections.abc import Callable

import cv2
import numpy as np

from unshade.edit.overlap import OverlappingViews
from unshade.image.colour import grey
from unshade.image.rescale import enlarged, shrunk_inside
from unshade.layers import Layers

SHADING_SIDE = 320
_MOST_STOPS = 4
"""How far the gain may stray from its median. Beyond that, a shadow in an 8-bit file is only noise."""
_BLUR_PIXELS = 16
"""In the photograph's own pixels. Shading finer than this stays, because feature matching lives on it."""
_BLUR_LIMITS = (1.5, 6.0)
"""In pixels of the small copy, whose finest shading is too unlike from view to view."""
_STEP = 0.6
"""A step of log gain beyond which an edge, such as a shadow's, is kept sharp so that it leaves no halo."""
_DARK = 0.02
"""Added before taking logarithms, as a share of the mean brightness."""


class Delighter:
    """Gives each photograph of a set its gain, so that it agrees with the earlier ones where they overlap."""

    def __init__(self, decompose: Callable[[np.ndarray, np.ndarray | None], Layers], strength: float) -> None:
        self._decompose, self._strength = decompose, strength
        self._views = OverlappingViews()

    def gain(self, image: np.ndarray, mask: np.ndarray | None, full_side: int) -> np.ndarray:
        """What to multiply a linear (H, W, 3) by. Only pixels inside `mask` have a say.

        `image` may be a shrunk copy of a photograph whose long side is `full_side`.
        """
        small, inside = shrunk_inside(image, mask, SHADING_SIDE)
        log_gain = -self._strength * np.log(self._decompose(small, inside).shading)
        middle, reach = np.median(log_gain[inside]), np.float32(_MOST_STOPS * np.log(2))
        sigma = float(np.clip(_BLUR_PIXELS * max(inside.shape) / full_side, *_BLUR_LIMITS))
        log_gain = _smoothed(log_gain.clip(middle - reach, middle + reach), inside, sigma)
        small = np.maximum(small, 0)
        logs = np.log(small + np.float32(max(_DARK * small[inside].mean(), 1e-9)))
        log_gain = self._views.add(logs, log_gain + np.zeros_like(logs), inside)
        return enlarged(np.exp(log_gain), image.shape[:2])


def _smoothed(values: np.ndarray, inside: np.ndarray, sigma: float) -> np.ndarray:
    """Blurred within `inside`, except across long steps. Texture has no slope once it is blurred."""
    weight = inside[..., None] + np.float32(1e-6)
    broad, fine = (_blurred(values * weight, width) / _blurred(weight, width) for width in (sigma, sigma / 5))
    slope = np.hypot(*(cv2.Sobel(grey(broad), -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))
    step = slope * np.float32(sigma * np.sqrt(2 * np.pi))
    sharp = _blurred(np.clip(step / _STEP - 1, 0, 1), sigma / 2) * inside[..., None]
    return broad + sharp * (fine - broad)


def _blurred(layer: np.ndarray, sigma: float) -> np.ndarray:
    return np.atleast_3d(cv2.GaussianBlur(layer, (0, 0), sigma))
