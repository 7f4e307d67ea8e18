"""Finding the mask that belongs to a photograph, and reading it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unshade.errors import UnshadeError
from unshade.files.photo import turn
from unshade.files.raster.decoding import any_channel, split_alpha
from unshade.files.reading import open_raster

_SHARED, _ENDING = "mask.png", "_mask.png"
_SHAPE_TOLERANCE = 0.02


def pair_masks(files: Sequence[Path]) -> dict[Path, Path | None]:
    """The photographs among one folder's pictures, in order, each with `NAME_mask.png` or else `mask.png`."""
    by_name = {file.name.lower(): file for file in files}
    own = {file: by_name.get(file.stem.lower() + _ENDING) for file in files}
    masks = {*own.values(), by_name.get(_SHARED)}
    return {file: own[file] or by_name.get(_SHARED) for file in files if file not in masks}


def read_mask(path: str | Path, size: tuple[int, int] | None = None) -> np.ndarray:
    """Upright bool (H, W): true where the picture is light and opaque, whatever its white is.

    Given its photograph's (width, height), a mask of that shape is scaled to it, and any other is refused.
    """
    with open_raster(Path(path)) as raster:
        if not raster:
            raise UnshadeError("a RAW file cannot be a mask. Save the mask as a black and white PNG.")
        colour, transparent = split_alpha(raster.load())
        # A shape cut out of nothing is a mask too, whatever it was painted with.
        light = any_channel(colour > colour.max() / 2) if colour.any() else np.bool(transparent.any())
        mask = np.ascontiguousarray(turn(light & ~transparent, raster.orientation))
        return _scaled(mask, size) if size and size != mask.shape[::-1] else mask


def _scaled(mask: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    import cv2

    height, width = mask.shape
    if abs(width * size[1] / (height * size[0]) - 1) > _SHAPE_TOLERANCE:
        raise UnshadeError(
            f"this mask is {width} x {height}, but its photograph is {size[0]} x {size[1]}, "
            "which is another shape. Correct or remove the mask."
        )
    # A pixel that is partly left out is left out.
    return cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) == 255
