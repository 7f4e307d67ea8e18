"""Writing a decomposition's two layers, in the forms that editors open."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unshade.files.writing import write_exr_layers, write_image
from unshade.image.levels import sample
from unshade.layers import Layers

# Of the 65,536 levels, the median shading keeps at least 512. Fewer would show as bands.
_MOST_ABOVE_MEDIAN = 128
_ROWS_AT_ONCE = 64


class Headroom(NamedTuple):
    """How the shading was made to fit 16 bits."""

    stops: int = 0
    """It is stored this much darker."""
    clipped: float = 0
    """The share of the pixels that are too bright even then."""


def write_layers(
    image: np.ndarray, layers: Layers, reflectance: Path, shading: Path | None = None
) -> Headroom:
    """Write linear files, in the format of their suffix, whose product is `image` when read back.

    Given one path, it writes one EXR that holds the image and both layers.
    """
    fit = Headroom()
    if shading is None:
        write_exr_layers(
            reflectance, {"": image, "reflectance": layers.reflectance, "shading": layers.shading}
        )
        return fit
    if reflectance.suffix != ".exr":
        layers = _within_white(layers)
        fit = _fit_16_bits(layers.shading)
    with ThreadPoolExecutor(1) as writer:
        other = writer.submit(write_image, shading, layers.shading, stops=fit.stops)
        write_image(reflectance, layers.reflectance)
        other.result()
    return fit


def _within_white(layers: Layers) -> Layers:
    """No paint is brighter than white, so what passes 1 in the reflectance moves to the shading."""
    reflectance, shading = np.empty_like(layers.reflectance), np.empty_like(layers.shading)
    for top in range(0, len(reflectance), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        excess = np.maximum(layers.reflectance[rows], 1)
        if shading.shape[2] == 1:
            excess = np.maximum.reduce(np.dsplit(excess, 3))
        reflectance[rows], shading[rows] = layers.reflectance[rows] / excess, layers.shading[rows] * excess
    return Layers(reflectance, shading)


def _fit_16_bits(shading: np.ndarray) -> Headroom:
    needed = math.ceil(math.log2(shading.max()))
    allowed = math.floor(math.log2(_MOST_ABOVE_MEDIAN * np.median(sample(shading))))
    stops = max(0, min(needed, allowed))
    return Headroom(stops, float((shading > 2**stops).any(axis=2).mean()) if needed > stops else 0)
