"""Down to the working size with a mask, and back up with the photograph's own detail."""

import cv2
import numpy as np

from unshade.image.colour import grey
from unshade.image.resize import shrink

_DARK = 0.004
_STRIP = 16
_FLAT = 0.02**2
"""The variance of log brightness below which a neighbourhood says nothing of its detail."""


def shrunk_inside(
    image: np.ndarray, mask: np.ndarray | None, long_side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The image averaged over the mask's pixels alone and black elsewhere, and where there were any."""
    if mask is None:
        small = shrink(image, long_side)
        return small, np.ones(small.shape[:2], bool)
    cover = shrink(mask.astype(np.float32), long_side)
    total = shrink(cv2.copyTo(image, mask.astype(np.uint8)), long_side)
    return total / np.maximum(cover, 1e-12)[..., None], cover > 0


def enlarged(layer: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """(h, w, C), bilinearly, at `size` (H, W)."""
    return cv2.resize(layer, size[::-1]).reshape(*size, -1)


def enlarged_shading(
    log_shading: np.ndarray, small: np.ndarray, inside: np.ndarray, image: np.ndarray, white: float
) -> np.ndarray:
    """Linear shading for `image`, from the log shading of `small`, its shrunk copy in units of `white`.

    Around each small pixel, log shading is fitted as a line in log brightness (a guided filter).
    Finer detail follows that line, so shadow edges and painted ones both stay sharp.
    """
    if small.shape == image.shape:
        return np.exp(log_shading, dtype=np.float32)
    if log_shading.shape[2] == 3:  # the light's colour has no fine detail, and this is twice as fast
        brightness = grey(log_shading)[..., None]
        tint = enlarged(np.exp(log_shading - brightness, dtype=np.float32), image.shape[:2])
        bright = enlarged_shading(brightness, small, inside, image, white)
        for rows in range(0, len(tint), _STRIP):
            tint[rows : rows + _STRIP] *= cv2.cvtColor(bright[rows : rows + _STRIP], cv2.COLOR_GRAY2RGB)
        return tint
    weight = inside.astype(np.float32)[..., None]

    def total(values: np.ndarray) -> np.ndarray:
        return np.atleast_3d(cv2.blur(values * weight, (3, 3)))

    guide = _log_grey(small, 1)
    count = np.maximum(total(np.ones_like(weight)), 1e-6)
    mean = total(guide) / count
    guide = np.where(inside[..., None], guide, mean)  # or the black outside would bleed into the rim
    covariance = (total(guide * log_shading) - mean * total(log_shading)) / count
    slope = np.clip(covariance / (np.abs(total(guide * guide) / count - mean * mean) + _FLAT), 0, 1)
    shading = enlarged(slope, image.shape[:2])
    detail = _log_grey(image, white)
    shading *= detail
    shading += cv2.resize(log_shading - slope * guide, image.shape[1::-1], detail).reshape(shading.shape)
    return np.exp(shading, out=shading)


def _log_grey(image: np.ndarray, white: float) -> np.ndarray:
    values = grey(image)
    values /= np.float32(white)
    return np.log(np.clip(values, _DARK, 1e6, out=values), out=values)[..., None]
