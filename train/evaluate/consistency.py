"""How steady a method's reflectance is over the lightings of a scene, measured one way everywhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshade.decomposition import decompose
from unshade.metrics import Consistency, consistency


def scene_consistency(frames: Sequence[np.ndarray], valid: np.ndarray, **method: Any) -> Consistency:
    """Each frame is split by itself, inside its mask of `valid` (N, H, W). `method` goes to `decompose`."""
    found = [decompose(frame, mask=mask, **method) for frame, mask in zip(frames, valid, strict=True)]
    return consistency([(layers.undivided or layers).reflectance for layers in found], frames, valid)
