"""The camera's settings, from EXIF."""

import re
import struct
import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

Tags = dict[int, Any]

DARKENED = "unshade stored this picture {} stops darker than it is"
"""The description of a 16-bit file that holds values past 1."""

# Odd EXIF is common, and says nothing about the pixels.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


def read_tags(source: bytes | Path | None) -> Tags:
    """The tags of an EXIF block or of a TIFF-like file, as far as they can be read."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, TypeError, OSError, struct.error):
        if isinstance(source, Path):
            with source.open("rb") as file:
                exif.load_from_fp(file)
                return _flatten(exif)
        if source:
            exif.load(source)
            return _flatten(exif)
    return {}


def _flatten(exif: Image.Exif) -> Tags:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    if IFD.Interop in tags:
        tags[Base.InteropIndex] = exif.get_ifd(IFD.Interop).get(Base.InteropIndex)
    if IFD.GPSInfo in tags:
        tags[IFD.GPSInfo] = exif.get_ifd(IFD.GPSInfo)
    return tags


def orientation(tags: Tags) -> int:
    code = tags.get(Base.Orientation, 1)
    return int(code) if code in range(1, 9) else 1


def stops_darker(tags: Tags) -> int:
    match = re.fullmatch(DARKENED.format(r"(\d\d?)"), _text(tags.get(Base.ImageDescription)))
    return int(match[1]) if match else 0


def settings(tags: Tags) -> dict[str, Any]:
    """The fields of PhotoInfo that the tags give."""
    found = {
        "iso": positive(tags.get(Base.ISOSpeedRatings)),
        "aperture": positive(tags.get(Base.FNumber)),
        "shutter": positive(tags.get(Base.ExposureTime)),
        "focal_length": positive(tags.get(Base.FocalLength)),
        "taken": _taken(tags),
        "camera": _camera(_text(tags.get(Base.Make)), _text(tags.get(Base.Model))),
    }
    return {name: value for name, value in found.items() if value}


def positive(value: Any) -> float | None:
    """A setting to six digits. Cameras write 0 or 0/0 for one that they do not know."""
    with suppress(TypeError, ValueError, IndexError):
        number = float(value[0] if isinstance(value, tuple) else value)
        if number > 0:
            return float(f"{number:.6g}")
    return None


def _text(value: Any) -> str:
    return value.partition("\0")[0].strip() if isinstance(value, str) else ""


def _camera(make: str, model: str) -> str:
    repeats_make = make.lower().partition(" ")[0] in model.lower()
    return model if repeats_make else f"{make} {model}".strip()


def _taken(tags: Tags) -> datetime | None:
    written = _text(tags.get(Base.DateTimeOriginal) or tags.get(Base.DateTime))
    fraction = positive("0." + _text(tags.get(Base.SubsecTimeOriginal))) or 0
    with suppress(ValueError):
        return datetime.strptime(written, "%Y:%m:%d %H:%M:%S") + timedelta(seconds=fraction)
    return None
