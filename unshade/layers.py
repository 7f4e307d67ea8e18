"""The result of a decomposition."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Layers:
    """Linear float32 layers whose product is the image."""

    reflectance: np.ndarray
    """(H, W, 3)."""
    shading: np.ndarray
    """(H, W, 1), or (H, W, 3) when coloured."""
    undivided: "Layers | None" = None
    """From a model of the paper recipe: its two predictions, whose product is only near the image."""
