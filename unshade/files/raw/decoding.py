"""RAW files, in proportion to the light that reached the sensor.

LibRaw is asked only for the sensor's own colours. White balance and the colour matrix are applied
here in float, because LibRaw would clip after them, and follow each frame's own tag.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rawpy
from PIL.ExifTags import Base

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.formats import is_cut_raw
from unshade.files.photo import Header, Photo, PhotoInfo, refuse_oversized
from unshade.files.raster.decoding import to_srgb_primaries
from unshade.files.raw.colour import as_shot, clipping_level, srgb_from_camera, whiten_highlights
from unshade.files.raw.sensor import develop, has_square_grid, sensor_colours

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


def raw_header(path: Path) -> Header:
    with _opened(path) as raw:
        sizes = raw.sizes
        return Header((sizes.width, sizes.height), _ORIENTATION_OF_FLIP[sizes.flip], True, False)


def probe_raw(path: Path) -> PhotoInfo:
    with _opened(path) as raw:
        return _info(raw, path).turned(_ORIENTATION_OF_FLIP[raw.sizes.flip])


def read_raw(path: Path, long_side: int | None, balance: Sequence[float] | None) -> tuple[Photo, int]:
    """The photograph as stored, and the orientation that its file asks for."""
    with _opened(path) as raw:
        orientation = _ORIENTATION_OF_FLIP[raw.sizes.flip]
        info, ceiling = _info(raw, path), clipping_level(raw)
        gains = np.array(balance or info.balance, np.float32)
        if len(gains) != raw.num_colors:
            raise UnshadeError("its sensor has other colours than the scene's. Keep one camera to a scene.")
        colours, clipped = sensor_colours(raw, path, long_side, ceiling)
        matrix = srgb_from_camera(raw, is_dng=Base.DNGVersion in exif.read_tags(path))
    whiten_highlights(colours, clipped, gains, ceiling)
    pixels = to_srgb_primaries(colours, matrix * gains)
    return Photo(pixels, clipped, np.ones_like(clipped), info), orientation


@contextmanager
def _opened(path: Path) -> Iterator[rawpy.RawPy]:
    try:
        # Given a name, LibRaw reads only what it needs, but it takes no name that is not UTF-8.
        with path.open("rb") as file, rawpy.imread(str(path) if str(path).isprintable() else file) as raw:
            refuse_oversized(raw.sizes.raw_width, raw.sizes.raw_height)
            # LibRaw would complain aloud, or fill the rest in.
            if is_cut_raw(path):
                raise rawpy.LibRawDataError
            yield raw
    except rawpy.LibRawError:
        advice = "Copy it again, or convert it to DNG."
        if path.suffix.lower() == ".nef":
            advice = "Copy it again. If it is High Efficiency RAW, set the camera to lossless compression."
        raise UnshadeError(f"it is damaged, cut short, or in no format that can be read. {advice}") from None


def _info(raw: rawpy.RawPy, path: Path) -> PhotoInfo:
    sizes, shot = raw.sizes, raw.other
    height, width = (sizes.height, sizes.width) if has_square_grid(raw) else _resampled_shape(path)
    settings: dict[str, Any] = {
        "iso": exif.positive(shot.iso_speed),
        "aperture": exif.positive(shot.aperture),
        "shutter": exif.positive(shot.shutter_speed),
        "focal_length": exif.positive(shot.focal_length),
        "taken": shot.timestamp if shot.timestamp.year > 1970 else None,
    } | exif.settings(exif.read_tags(path))
    return PhotoInfo(width, height, raw=True, linear=True, balance=as_shot(raw), **settings)


def _resampled_shape(path: Path) -> tuple[int, ...]:
    """On a handle of its own, because developing overwrites a handle's sizes and orientation."""
    with _opened(path) as raw:
        return develop(raw).shape[:2]
