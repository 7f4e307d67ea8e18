"""Carry a scene's reflectance from the working size to the frames' own, one frame at a time.

The frames are blended into one picture, each pixel mostly from those that saw it well. That picture has
less noise than any frame, and fewer shadow edges and highlights. Its shading is known at the working size,
and dividing by that leaves the reflectance with all the picture's detail.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from unshade.image.colour import grey
from unshade.image.levels import surface_white
from unshade.image.rescale import enlarged_shading, shrunk_inside
from unshade.sets.frames import SetFrame, continued, feathered

# Where every frame is poor, this much blends them all, which leaves no seam around what is clipped.
_LEAST_WEIGHT = 0.002
# A masked pixel counts only where every frame is masked.
_MASKED_WEIGHT = 1e-20
# Log shading that varies this much between neighbouring pixels halves a frame's weight.
_ROUGH = 0.05
# Shading this many times the frame's usual brightest is a highlight, which hides the paint under it.
_HIGHLIGHT = 1.5
# Below this share of white, the picture is mostly noise, and the working size's reflectance takes over.
_BLACK = 0.001
# No reflectance is lower, so that a frame can always be divided by it.
_DARKEST_PAINT = 1e-4


def frame_weight(frame: SetFrame, reflectance: np.ndarray) -> np.ndarray:
    """(h, w): how well a frame at the working size shows the paint. It varies smoothly, so leaves no seams.

    Equal weights are best against photon noise, since a brighter frame then counts for more by itself.
    """
    brightness = np.maximum(grey(frame.pixels), 0) * frame.valid
    shading = np.log(
        (brightness / surface_white(brightness, frame.valid) + 0.01) / (grey(reflectance) + 0.01)
    )
    roughness = cv2.blur((shading - cv2.blur(shading, (3, 3))) ** 2, (3, 3))
    usual = np.percentile(shading[::4, ::4], 90) + np.log(_HIGHLIGHT)
    weight = frame.good * np.exp(4 * np.minimum(float(usual) - shading, 0)) / (1 + roughness / _ROUGH**2)
    return feathered(weight, 5) + _LEAST_WEIGHT


def merged_reflectance(
    reflectance: np.ndarray, frames: Iterable[SetFrame], weights: Iterable[np.ndarray]
) -> np.ndarray:
    """(H, W, 3), from the (h, w, 3) `reflectance` and each frame's `frame_weight`. Memory is flat."""
    picture, seen = _blended(frames, weights)
    small, inside = shrunk_inside(picture, None if seen.all() else seen, max(reflectance.shape[:2]))
    # The reflectance is zero where it is unknown, and also where the picture is black.
    inside &= grey(reflectance) > 0
    white = surface_white(small, inside)
    black_paint = _BLACK * surface_white(reflectance, inside)
    small = small + np.float32(_BLACK * white)
    picture += _BLACK * white
    log_shading = continued(np.log(small / (reflectance + black_paint)), inside)
    # Smooth shading goes first. Left in, it would make the guided filter take fine paint for shading.
    smooth = cv2.GaussianBlur(grey(log_shading), (0, 0), 1)[..., None]
    _divide(picture, cv2.resize(np.exp(smooth), picture.shape[1::-1]))
    picture /= enlarged_shading(log_shading - smooth, small / np.exp(smooth), inside, picture, 1)
    picture -= black_paint
    return np.maximum(picture, _DARKEST_PAINT, out=picture)


def _blended(frames: Iterable[SetFrame], weights: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of the frames, and where any of them is valid."""
    total = weight_sum = None
    for (pixels, _, valid), small in zip(frames, weights, strict=True):
        weight = cv2.resize(small, valid.shape[::-1])
        weight[~valid] = _MASKED_WEIGHT
        if total is None or weight_sum is None:
            total, weight_sum = np.zeros(pixels.shape, np.float32), np.zeros_like(weight)
        weight_sum += weight
        for rows in _bands(len(weight)):
            cv2.accumulateProduct(pixels[rows], cv2.cvtColor(weight[rows], cv2.COLOR_GRAY2RGB), total[rows])
    assert total is not None and weight_sum is not None
    _divide(total, weight_sum)
    return np.maximum(total, 0, out=total), weight_sum > _LEAST_WEIGHT / 2


def _divide(picture: np.ndarray, by: np.ndarray) -> None:
    for rows in _bands(len(picture)):
        picture[rows] /= cv2.cvtColor(by[rows], cv2.COLOR_GRAY2RGB)


def _bands(height: int) -> list[slice]:
    """A few rows stay in the processor's cache, which makes each step three times quicker."""
    return [slice(top, top + 16) for top in range(0, height, 16)]
