"""RAW files, in proportion to the light that reached the sensor.

White balance and the colour matrix are applied here in float, because LibRaw would clip after them,
and follow each frame's own tag.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import tifffile
from PIL.ExifTags import Base

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.photo import Header, Photo, PhotoInfo
from unshade.files.raster.decoding import to_srgb_primaries
from unshade.files.raw.colour import whiten_highlights
from unshade.files.raw.dng import DngSensor
from unshade.files.raw.libraw import LibRawSensor, open_libraw

Sensor = DngSensor | LibRawSensor


def raw_header(path: Path, legacy: bool) -> Header:
    with _opened(path, legacy) as sensor:
        return Header(sensor.size, sensor.orientation, True, False)


def probe_raw(path: Path, legacy: bool) -> PhotoInfo:
    with _opened(path, legacy) as sensor:
        return _info(sensor).turned(sensor.orientation)


def read_raw(
    path: Path, long_side: int | None, balance: Sequence[float] | None, legacy: bool
) -> tuple[Photo, int]:
    """The photograph as stored, and the orientation that its file asks for."""
    with _opened(path, legacy) as sensor:
        info = _info(sensor)
        gains = np.array(balance or info.balance, np.float32)
        if len(gains) != len(info.balance or ()):
            raise UnshadeError(
                "its sensor does not have the same colours as the scene's. Use one camera for a scene."
            )
        colours, clipped, ceiling, transparent = sensor.sense(long_side)
        matrix = sensor.matrix()
    whiten_highlights(colours, clipped, gains, ceiling)
    valid = np.ones_like(clipped) if transparent is None else ~transparent
    return Photo(to_srgb_primaries(colours, matrix * gains), clipped, valid, info), sensor.orientation


@contextmanager
def _opened(path: Path, legacy: bool) -> Iterator[Sensor]:
    with ExitStack() as handles:
        if Base.DNGVersion in exif.read_tags(path):
            yield DngSensor(path, handles.enter_context(tifffile.TiffFile(path)), legacy, handles)
        else:
            yield LibRawSensor(handles.enter_context(open_libraw(path)), path, legacy)


def _info(sensor: Sensor) -> PhotoInfo:
    settings = sensor.settings() | exif.settings(exif.read_tags(sensor.path))
    return PhotoInfo(*sensor.size, raw=True, linear=sensor.linear, balance=sensor.balance(), **settings)
