"""Two frames of one view, each under the other's light."""

import numpy as np

from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.image.levels import sample
from unshade.layers import Layers


def swap_lighting(first: Layers, second: Layers) -> tuple[np.ndarray, np.ndarray]:
    """For two frames of one view: the first under the second's light, and the second under the first's."""
    if first.reflectance.shape != second.reflectance.shape:
        sizes = " and ".join(_size(layers.reflectance) for layers in (first, second))
        raise UnshadeError(f"the frames are {sizes}. Give two frames of one view, at one size.")
    # Each decomposition has a scale of its own, which the reflectance that they share reveals.
    ones, others = (grey(sample(layers.reflectance)) for layers in (first, second))
    seen = (ones > 0) & (others > 0)
    gain = float(np.median(others[seen] / ones[seen])) if seen.any() else 1.0
    return first.reflectance * (second.shading * gain), second.reflectance * (first.shading / gain)


def _size(picture: np.ndarray) -> str:
    return f"{picture.shape[1]} x {picture.shape[0]}"
