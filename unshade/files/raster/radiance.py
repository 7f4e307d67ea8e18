"""Opening Radiance `.hdr` files."""

import math
import re
from pathlib import Path

import imagecodecs
import numpy as np
from PIL.ExifTags import Base

from unshade.files import colour_spaces
from unshade.files.raster.decoding import Raster

_LONGEST_HEADER = 2**16
_RESOLUTION = re.compile(rb"\n([-+][XY]) +(\d+) +([-+][XY]) +(\d+)\r?\n")
# The directions of the rows and of the columns, in the order of EXIF's orientations.
_ORIENTATIONS = (b"-Y+X", b"-Y-X", b"+Y-X", b"+Y+X", b"+X-Y", b"-X-Y", b"-X+Y", b"+X+Y")


def open_radiance(path: Path) -> Raster:
    """imagecodecs decodes the pixels, but reads only the commonest header and none of its values."""
    with path.open("rb") as file:
        resolution = _RESOLUTION.search(file.read(_LONGEST_HEADER))
    if not resolution:
        raise EOFError
    header, height, width = resolution.string[: resolution.start()], int(resolution[2]), int(resolution[4])
    exposure = math.prod(float(value) or 1 for value in re.findall(rb"(?m)^EXPOSURE=(.*)", header))

    def load() -> np.ndarray:
        pixels = np.empty((height, width, 3), np.float32)
        imagecodecs.rgbe_decode(path.read_bytes()[resolution.end() :], header=False, rle=True, out=pixels)
        return np.divide(pixels, exposure, out=pixels)

    tags = {Base.Orientation.value: 1 + _ORIENTATIONS.index(resolution[1] + resolution[3])}
    return Raster(
        width, height, None, load, tagged=colour_spaces.from_primaries(_primaries(header)), tags=tags
    )


def _primaries(header: bytes) -> colour_spaces.Chromaticities:
    if b"FORMAT=32-bit_rle_xyze" in header:
        return colour_spaces.XYZ_PRIMARIES
    stated = re.search(rb"(?m)^PRIMARIES=(.*)", header)
    primaries = tuple(map(float, stated[1].split())) if stated else ()
    # Some programs write eight zeros.
    return primaries if any(primaries) else colour_spaces.SRGB_PRIMARIES
