"""Pictures for looking at: a photograph and its layers side by side."""

import numpy as np

from unshade.layers import Layers
from unshade.sizes import WORKING_SIDE, shrink

_WHITE_PERCENTILE = 99
_SHOWN_WHITE = 0.9
_SAMPLES = 50_000


def sheet(image: np.ndarray, layers: Layers, mask: np.ndarray | None = None) -> np.ndarray:
    """Input, reflectance and shading in a row, linear, each at the working size at most.

    Layers have no scale of their own, so each is exposed to fill the range inside `mask`. So is the input,
    if it is far from doing so.
    """
    photo, reflectance, shading = (
        shrink(picture, WORKING_SIDE) for picture in (image, layers.reflectance, layers.shading)
    )
    inside = None if mask is None else shrink(mask * np.uint8(255), WORKING_SIDE) > 127
    if not 0.25 <= white_of(photo, inside) <= 1.25:
        photo = _exposed(photo, inside)
    panels = [_exposed(layer, inside) for layer in (reflectance, shading)]
    if inside is not None:
        panels = [panel * inside[..., None] for panel in panels]
    return np.hstack([np.broadcast_to(panel, photo.shape) for panel in (photo, *panels)])


def white_of(picture: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The value that 1 % of pixels exceed in some channel, or 1 if there is nothing to go by."""
    pixels = sample(picture if mask is None else picture[mask][None])
    white = float(np.percentile(pixels.max(axis=1), _WHITE_PERCENTILE)) if len(pixels) else 0
    return white if white > 0 else 1


def sample(picture: np.ndarray) -> np.ndarray:
    """Pixels enough for a statistic, (N, C), from the same places in any picture of this size."""
    height, width = picture.shape[:2]
    if height * width <= _SAMPLES:
        return picture.reshape(-1, picture.shape[2])
    rows, columns = np.random.default_rng(0).integers((height, width), size=(_SAMPLES, 2)).T
    return picture[rows, columns]


def _exposed(picture: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    return picture * (_SHOWN_WHITE / white_of(picture, mask))
