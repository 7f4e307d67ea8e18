"""Pictures for looking at: a photograph and its layers side by side."""

import numpy as np

from unshade.image.levels import white_level
from unshade.image.resize import WORKING_SIDE, shrink
from unshade.layers import Layers

_SHOWN_WHITE = 0.9


def sheet(image: np.ndarray, layers: Layers, mask: np.ndarray | None = None) -> np.ndarray:
    """Input, reflectance and shading in a row, linear, each at the working size at most.

    Layers have no scale of their own, so each is exposed to fill the range inside `mask`. So is the input,
    if it is far from doing so.
    """
    photo, reflectance, shading = (
        shrink(picture, WORKING_SIDE) for picture in (image, layers.reflectance, layers.shading)
    )
    whole = np.ones(photo.shape[:2], bool)
    inside = whole if mask is None else shrink(mask * np.uint8(255), WORKING_SIDE) > 127
    if not 0.25 <= (white := white_level(photo, inside)) <= 1.25:
        photo = photo * (_SHOWN_WHITE / white)
    panels = photo, exposed(reflectance, inside), exposed(shading, inside)
    return np.hstack([np.broadcast_to(panel, photo.shape) for panel in panels])


def exposed(layer: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(H, W, C), scaled to fill the range inside `mask`, and black outside it."""
    return np.where(mask[..., None], layer * np.float32(_SHOWN_WHITE / white_level(layer, mask)), 0)
