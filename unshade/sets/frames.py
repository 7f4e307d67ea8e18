"""The frames of a set, and how to fill in what one lacks from the others.

Merely leaving pixels out would leave a seam in the frames' mean, which a network takes for an edge of
paint. Clipping is the worst case: it removes the lit frames and leaves those that were in shadow.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from unshade.image.levels import surface_white

# In pixels: how gently a frame fades out towards what it lacks.
_FEATHER = 9
_DARK = 0.002

T = TypeVar("T")


class SetFrame(NamedTuple):
    """One registered frame of a scene."""

    pixels: np.ndarray
    """(H, W, 3), linear float32."""
    clipped: np.ndarray
    """(H, W) bool."""
    valid: np.ndarray
    """(H, W) bool: False where it is masked out."""

    @property
    def good(self) -> np.ndarray:
        return self.valid & ~self.clipped


def spread(frames: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced from the first to the last."""
    return [frames[round(place)] for place in np.linspace(0, len(frames) - 1, min(most, len(frames)))]


def filled(frames: Sequence[SetFrame]) -> np.ndarray:
    """(N, h, w, 3), with a white near 1. It is zero only where no frame is valid."""
    seen = np.any([frame.valid for frame in frames], 0)
    pixels = np.array([frame.pixels * frame.valid[..., None] for frame in frames])
    pixels /= surface_white(pixels.mean(0), seen)
    holes = [seen & ~frame.good for frame in frames]
    if not any(hole.any() for hole in holes):
        return pixels
    weights = np.array([feathered((~hole).astype(np.float32), _FEATHER) + 0.02 for hole in holes])
    weights *= [frame.valid for frame in frames]
    blend = np.einsum("nyx,nyxc->yxc", weights / (weights.sum(0) + 1e-9), pixels).clip(0) + _DARK
    for image, frame, hole in zip(pixels, frames, holes, strict=True):
        if hole.any():
            # Its light is continued into the hole, and the paint comes from the other frames.
            light = continued(np.log((image.clip(0) + _DARK) / blend), frame.good)
            image[hole] = np.maximum(image[hole], blend[hole] * np.exp(light[hole]) - _DARK)
    return pixels


def feathered(weight: np.ndarray, side: int) -> np.ndarray:
    """A weight that falls gently towards its low places, and does not rise within them."""
    return cv2.blur(cv2.erode(weight, np.ones((side, side), np.uint8)), (side, side))


def continued(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(h, w, C), with what is not `known` interpolated smoothly from what is, however far away."""
    if known.all() or not known.any():
        return values
    weight = known.astype(np.float32)
    half = [(side + 1) // 2 for side in known.shape[::-1]]
    share, total = (
        cv2.resize(x, half, interpolation=cv2.INTER_AREA) for x in (weight, values * weight[..., None])
    )
    coarse = continued(total / np.maximum(share, 1e-9)[..., None], share > 0)
    return np.where(known[..., None], values, cv2.resize(coarse, known.shape[::-1]))
