"""Finding the gloss on a surface, which keeps the colour of the light whatever the paint under it."""

import cv2
import numpy as np

from unshade.image.colour import grey
from unshade.image.rescale import enlarged, shrunk_inside
from unshade.layers import Layers

_SIDE = 512
# Blurs that give a highlight's surroundings, as shares of the surface's long side.
_SHEEN_REACH, _GLINT_REACH = 0.06, 0.015


def highlight_share(layers: Layers, inside: np.ndarray) -> np.ndarray:
    """(H, W, 1): how much of each pixel's brightness is a highlight, from 0 to 1.

    On coloured paint a highlight adds white, where more light would add the paint's colour (Shafer's
    dichromatic model). A white pattern is paler too, but makes no peak in the shading.
    """
    small, counted = shrunk_inside(np.dstack([layers.reflectance, grey(layers.shading)]), inside, _SIDE)
    small = np.maximum(small, 1e-9)
    reflectance, shading = small[..., :3], small[..., 3]
    lowest, highest, brightness = reflectance.min(axis=2), reflectance.max(axis=2), grey(reflectance)
    paleness = float(np.median((lowest / highest)[counted]))
    white = (lowest - paleness * highest) / (max(1 - paleness, 0.4) * brightness)
    white *= _ramp(1 - paleness, 0.15, 0.35)
    # On grey paint colour tells nothing. The edge of a shadow makes a peak of 2 at most, and a glint more.
    image = brightness * shading
    outshines = _ramp(image / np.quantile(image[counted], 0.9), 1, 2)
    glint = outshines * _ramp(_peak(image, counted, _GLINT_REACH), 2, 3) * _ramp(lowest / highest, 0.4, 0.7)
    in_shading = _ramp(_peak(shading, counted, _SHEEN_REACH), 1.0, 1.2) * counted
    return enlarged(np.maximum(np.clip(white, 0, 1), glint) * in_shading, inside.shape)


def _peak(values: np.ndarray, inside: np.ndarray, reach: float) -> np.ndarray:
    """Each value over the mean of its surroundings."""
    sigma = max(reach * max(inside.shape), 3)
    total, count = (cv2.GaussianBlur(np.float32(part), (0, 0), sigma) for part in (values * inside, inside))
    return values * count / np.maximum(total, 1e-30)


def _ramp(values: np.ndarray | float, low: float, high: float) -> np.ndarray:
    return np.clip((values - low) / (high - low), 0, 1)
