"""What a scene's lamps have not reached, and the side from which the next one should shine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import cv2
import numpy as np

from unshade import decompose
from unshade.image.colour import grey
from unshade.image.resize import shrink

if TYPE_CHECKING:
    from unshade.models.model import Model

Side = Literal["left", "right", "front"]

LONG_SIDE = 512
# A shadow has less than these shares of the well-lit parts' shading, and of their brightness.
SHADOW_SHADING, SHADOW_BRIGHTNESS = 0.35, 0.2
# A frame is not brightened beyond this share of the brightest, so that a black one lights nothing.
DIMMEST_FRAME = 0.05
# A region this dark, and with this share of the picture, is a black backdrop, which no lamp will help.
BACKDROP_BRIGHTNESS, BACKDROP_AREA = 0.04, 0.15
# The slope of log brightness across the picture's long side. Steeper than this is an edge.
GENTLE_SLOPE = 15
# Lamps that lean sideways by less than this, on average, count as balanced.
BALANCED = 0.03


@dataclass(frozen=True)
class Coverage:
    brightest: np.ndarray
    """(H, W, 3): each pixel from the frame that lights it best."""
    shadow: np.ndarray
    """(H, W) bool: in shadow in every frame."""
    next_lamp: Side
    """As seen from the camera. A lamp in front casts its shadows out of sight."""


def light_coverage(frames: Sequence[np.ndarray], model: "Model | None" = None) -> Coverage:
    """From linear (H, W, 3) frames of one scene."""
    stack = np.array([np.maximum(shrink(frame, LONG_SIDE), 0) for frame in frames])
    levels = np.array([_well_lit(grey(frame)) for frame in stack], np.float32)
    stack /= np.maximum(levels, DIMMEST_FRAME * levels.max())[:, None, None, None]
    greys = grey(stack)
    brightest = np.take_along_axis(stack, greys.argmax(0)[None, ..., None], 0)[0]
    return Coverage(brightest, _shadow(brightest, model), next_lamp(greys))


def _shadow(picture: np.ndarray, model: "Model | None") -> np.ndarray:
    brightness = grey(picture)
    brightness /= _well_lit(brightness)
    _, regions = cv2.connectedComponents((brightness < BACKDROP_BRIGHTNESS).astype(np.uint8))
    subject = (regions == 0) | (np.bincount(regions.ravel())[regions] < BACKDROP_AREA * regions.size)
    if not subject.any():
        return subject
    # Brightness alone would take dark paint for shadow.
    shading = grey(decompose(picture, model=model, mask=subject).shading)
    dim = (
        subject & (shading < SHADOW_SHADING * _well_lit(shading[subject])) & (brightness < SHADOW_BRIGHTNESS)
    )
    return cv2.morphologyEx(dim.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def next_lamp(greys: np.ndarray) -> Side:
    """The side opposite to the lamps of these (N, H, W) frames, whose well-lit parts are near 1."""
    lean = np.mean([_lean(frame) for frame in greys])
    return "front" if abs(lean) < BALANCED else "left" if lean > 0 else "right"


def _lean(brightness: np.ndarray) -> float:
    """From -1 (a lamp on the left) to 1. Rounded things and pools of light brighten towards their lamp."""
    log, scale = np.log(brightness + np.float32(0.02)), max(brightness.shape) / GENTLE_SLOPE / 32
    dx, dy = (cv2.Scharr(log, cv2.CV_32F, x, 1 - x, scale=scale) for x in (1, 0))
    slope = cv2.magnitude(dx, dy)
    weight = np.minimum(brightness, 1) / (1 + slope * slope)
    return float((weight * dx).sum() / ((weight * slope).sum() + 1e-9))


def _well_lit(picture: np.ndarray) -> float:
    return float(np.percentile(picture, 95)) + 1e-9
