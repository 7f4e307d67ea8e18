"""Smooths traced light along surfaces, never across a crease or an outline."""

import numpy as np

_PASSES = 5
_TAPS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]


class SurfaceFilter:
    """A 3x3 filter whose taps stand twice as far apart on each pass."""

    def __init__(self, position: np.ndarray, normals: np.ndarray, pixel: float) -> None:
        """`pixel` is about the width of one, in the units of `position`."""
        self.weights = []
        for step in (2**number for number in range(_PASSES)):
            turned = [((near - normals) ** 2).sum(2) for near in _neighbours(normals, step)]
            lifted = [((near - position) * normals).sum(2) for near in _neighbours(position, step)]
            apart = np.array(turned) * (60 / step) + (np.array(lifted) / (pixel * step)) ** 2
            weights = np.exp(-apart) * np.array([0.5 ** (abs(y) + abs(x)) for y, x in _TAPS])[:, None, None]
            self.weights.append((weights / weights.sum(0)).astype(np.float32)[..., None])

    def __call__(self, light: np.ndarray, passes: int) -> np.ndarray:
        for number, weights in enumerate(self.weights[:passes]):
            light = (weights * _neighbours(light, 2**number)).sum(0)
        return light


def _neighbours(image: np.ndarray, step: int) -> np.ndarray:
    height, width = image.shape[:2]
    padded = np.pad(image, ((step, step), (step, step), (0, 0)), "edge")
    return np.array([padded[(y + 1) * step :, (x + 1) * step :][:height, :width] for y, x in _TAPS])
