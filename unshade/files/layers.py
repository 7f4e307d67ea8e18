"""Writing a decomposition's files."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unshade.files.writing import write_image
from unshade.image.levels import sample
from unshade.layers import Layers

_LEVELS = 65535
_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class Squeeze:
    """What 16 bits cost, as shares of the pixels."""

    clipped: float = 0
    """The photograph itself lies outside 0 to 1 there."""
    moved: float = 0
    """One layer would pass 1 there, so the other took the excess."""


def save_layers(image: np.ndarray, layers: Layers, reflectance: Path, shading: Path) -> Squeeze:
    """Write linear files, in the format of their suffix, whose product is `image` when read back."""
    squeeze = Squeeze()
    if reflectance.suffix != ".exr":
        layers, squeeze = fit_16_bits(image, layers)
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_image, (reflectance, shading), (layers.reflectance, layers.shading)))
    return squeeze


def fit_16_bits(image: np.ndarray, layers: Layers) -> tuple[Layers, Squeeze]:
    """Layers within 0 to 1 whose product is still the image, after rounding too."""
    gain, squeeze = _best_gain(image, layers)
    reflectance, shading = np.empty_like(layers.reflectance), np.empty_like(layers.shading)
    for top in range(0, len(image), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        pixels = image[rows].clip(0, 1)
        least = pixels if shading.shape[2] == 3 else np.maximum.reduce(np.dsplit(pixels, 3))
        # Rounded first, and upwards, so that the division makes up for it and stays below 1.
        levels = np.ceil(np.maximum(layers.shading[rows] * gain, least) * _LEVELS)
        shading[rows] = levels.clip(1, _LEVELS) / _LEVELS
        reflectance[rows] = pixels / shading[rows]
    return Layers(reflectance, shading), squeeze


def _best_gain(image: np.ndarray, layers: Layers) -> tuple[float, Squeeze]:
    """The factor, on shading and off reflectance, that leaves the least of either above 1."""
    pixels = sample(image)
    least, most = (
        np.log(sample(layer).max(axis=1).clip(1e-6)) * sign
        for layer, sign in ((layers.reflectance, 1), (layers.shading, -1))
    )
    # Each pixel allows a range of log gains, and the median of their ends is nearest to all the ranges.
    log_gain = np.median(np.concatenate([least, most]))
    clipped = ((pixels < -1 / _LEVELS) | (pixels > 1 + 1 / _LEVELS)).any(axis=1)
    moved = (least > log_gain + 0.01) | (most < log_gain - 0.01)
    return float(np.exp(log_gain)), Squeeze(float(clipped.mean()), float(moved.mean()))
