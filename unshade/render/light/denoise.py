"""Smooths traced light along surfaces, never across a crease or an outline."""

from functools import reduce

import numpy as np

from unshade.render.scenery import dot

_PASSES = 5
_TAPS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


class SurfaceFilter:
    """A 3x3 filter whose taps stand twice as far apart on each pass.

    n passes cancel any sampling pattern that repeats every 2^n pixels.
    """

    def __init__(self, position: np.ndarray, normals: np.ndarray, pixel: np.ndarray) -> None:
        """Both are (3, H, W). `pixel` (H, W) is the width of each, in the units of `position`."""
        self.weights = []
        for step in (2**number for number in range(_PASSES)):
            turned = [dot(near - normals, near - normals) for near in _neighbours(normals, step)]
            lifted = [dot(near - position, normals) for near in _neighbours(position, step)]
            apart = np.array(turned) * (6 * step) + (np.array(lifted) / (pixel * (0.9 + 0.1 * step))) ** 2
            taps = np.array([0.5 ** (abs(y) + abs(x)) for y, x in _TAPS], np.float32)[:, None, None]
            weights = np.exp(-np.minimum(apart, 30)) * taps
            self.weights.append(weights / weights.sum(0))

    def __call__(self, light: np.ndarray, passes: int) -> np.ndarray:
        """`light` is (..., H, W)."""
        for number, weights in enumerate(self.weights[:passes]):
            light = reduce(np.add, map(np.multiply, weights, _neighbours(light, 2**number)))
        return light


def _neighbours(image: np.ndarray, step: int) -> list[np.ndarray]:
    height, width = image.shape[-2:]
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(step, step)] * 2, "reflect")
    return [padded[..., (y + 1) * step :, (x + 1) * step :][..., :height, :width] for y, x in _TAPS]
