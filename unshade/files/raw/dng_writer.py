"""Writing a Bayer DNG, as a camera would: for the virtual camera, tests and benchmarks."""

from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

_BLACK, _WHITE = 512, 65535
# The sensor's colours are sRGB's.
_CAMERA_FROM_XYZ = (
    3.240479,
    -1.537150,
    -0.498535,
    -0.969256,
    1.875992,
    0.041556,
    0.055648,
    -0.204043,
    1.057311,
)


def write_dng(
    path: str | Path,
    linear_rgb: np.ndarray,
    *,
    balance: Sequence[float] = (1, 1, 1),
    orientation: int = 1,
    iso: float | None = None,
    aperture: float | None = None,
    shutter: float | None = None,
    focal_length: float | None = None,
    taken: datetime | None = None,
    camera: str = "unshade virtual",
) -> None:
    """Save (H, W, 3), with sides of 22 or more, so that `read_image` gives it back.

    The sensor records `linear_rgb / balance` and clips at 1. `orientation` is only a tag. Files of
    one shape, camera and set of tags are of equal length.
    """
    import tifffile

    mosaic = np.empty(linear_rgb.shape[:2], np.uint16)
    for (row, column), colour in zip(np.ndindex(2, 2), (0, 1, 1, 2), strict=True):
        light = np.clip(linear_rgb[row::2, column::2, colour] / balance[colour], 0, 1)
        mosaic[row::2, column::2] = np.rint(_BLACK + light * (_WHITE - _BLACK))
    tags: list[Any] = [
        (271, "s", 0, camera.partition(" ")[0]),  # Make
        (272, "s", 0, camera),  # Model
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),  # CFARepeatPatternDim
        (33422, "B", 4, (0, 1, 1, 2)),  # CFAPattern
        (50706, "B", 4, (1, 4, 0, 0)),  # DNGVersion
        (50708, "s", 0, camera),  # UniqueCameraModel
        (50714, "H", 1, _BLACK),
        (50717, "H", 1, _WHITE),
        (50721, "2i", 9, _rationals(_CAMERA_FROM_XYZ)),  # ColorMatrix1
        (50728, "2I", 3, _rationals([1 / gain for gain in balance])),  # AsShotNeutral
        (50778, "H", 1, 21),  # CalibrationIlluminant1: D65
    ]
    settings = {33434: shutter, 33437: aperture, 37386: focal_length}
    tags += [(code, "2I", 1, _rationals([value])) for code, value in settings.items() if value]
    if iso:
        tags.append((34855, "I", 1, round(iso)))
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, datetime=taken, metadata=None)


def _rationals(values: Sequence[float]) -> list[int]:
    fractions = (Fraction(float(value)).limit_denominator(10**6) for value in values)
    return [part for fraction in fractions for part in fraction.as_integer_ratio()]
