"""Opening OpenEXR files."""

import mmap
import re
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unshade.errors import UnshadeError
from unshade.files import colour_spaces
from unshade.files.photo import refuse_oversized
from unshade.files.raster.decoding import Raster

_TILED, _MULTIPART = 0x200, 0x1000
# Its name, its type and the length of its value.
_ATTRIBUTE = re.compile(rb"[^\0]+\0[^\0]+\0(?P<length>.{4})", re.DOTALL)
# What renderers and compositors call the finished picture, or a stereo pair's main view, best first.
_FINISHED = (
    "",
    "rgba",
    "rgb",
    "beauty",
    "composite",
    "combined",
    "final",
    "finalimage",
    "main",
    "c",
    "image",
    "left",
)


class _Picture(NamedTuple):
    part: int
    name: str
    channels: list[str]
    """R, G and B; or Y, RY and BY; or one grey. Then any alpha."""


def open_exr(path: Path, *, legacy: bool = False) -> Raster:
    """With `legacy`, only the first part counts, and no colour space is refused."""
    import OpenEXR

    with path.open("rb") as file:
        exr = OpenEXR.File(file, header_only=True)
        headers = [part.header for part in exr.parts]
        picture = _main_picture(headers[:1] if legacy else headers)
        for header in headers:
            refuse_oversized(*_window_size(header["dataWindow"]))
            if header.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile):
                raise UnshadeError("it is a deep EXR. Flatten it first.")
        # OpenEXR would complain aloud, on standard output too.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if _is_cut(content, len(headers)):
                raise EOFError
    header = headers[0] | headers[picture.part]
    primaries = tuple(header.get("chromaticities", colour_spaces.SRGB_PRIMARIES))
    named = header.get("colorInteropID", "")
    space = colour_spaces.from_interop_id(named)
    if not space and (legacy or named in ("", "data", "unknown")):
        space = colour_spaces.from_primaries(primaries)
    load = partial(_load, path, picture, primaries)
    size = _window_size(header["displayWindow"])
    return Raster(*size, None, load, tagged=space, unknown_space=None if space else named)


def _main_picture(headers: list[dict[str, Any]]) -> _Picture:
    """The finished picture among a renderer's passes, by its name, or else the only one in colour."""
    pictures = [
        picture
        for part, header in enumerate(headers)
        for picture in _pictures(part, header, len(headers) > 1)
    ]
    coloured = [picture for picture in pictures if len(picture.channels) >= 3]
    for finished in _FINISHED:
        for picture in coloured:
            if finished in picture.name.lower().split("."):
                return picture
    if len(candidates := coloured or pictures) == 1:
        return candidates[0]
    held = ", ".join(picture.name for picture in pictures) or "no red, green and blue channels"
    raise UnshadeError(
        f"it holds {held}, and nothing marks the finished picture. Save that by itself, as R, G and B."
    )


def _pictures(part: int, header: dict[str, Any], is_named: bool) -> Iterator[_Picture]:
    names = [channel.name for channel in header["channels"]]
    part_name = header.get("name", "") if is_named else ""
    for layer in sorted({name[: name.rfind(".") + 1] for name in names}):
        for letters in (("R", "G", "B"), ("red", "green", "blue"), ("Y", "RY", "BY"), ("Y",)):
            if all(layer + letter in names for letter in letters):
                channels = [layer + letter for letter in (*letters, "A", "alpha") if layer + letter in names]
                yield _Picture(part, layer.rstrip(".") or part_name, channels)
                break
    if len(names) == 1 and not names[0].endswith("Y"):
        yield _Picture(part, part_name or names[0], names)


def _is_cut(content: mmap.mmap, parts: int) -> bool:
    """Whether the table of chunks is unfinished, or the last chunk runs past the end."""
    (flags,) = struct.unpack_from("<I", content, 4)
    multipart = bool(flags & _MULTIPART)
    at, first, last = _after_headers(content, parts) + multipart, len(content), 0
    while at < first:
        (offset,) = struct.unpack_from("<Q", content, at)
        at, first, last = at + 8, min(first, offset), max(last, offset)
    # A chunk is its part's number, its place in the picture, its length and its pixels.
    length_at = last + 4 * multipart + (16 if flags & _TILED else 4)
    return not first or length_at + 4 + struct.unpack_from("<I", content, length_at)[0] > len(content)


def _after_headers(content: mmap.mmap, parts: int) -> int:
    at = 8
    for _ in range(parts):
        while attribute := _ATTRIBUTE.match(content, at):
            at = attribute.end() + int.from_bytes(attribute["length"], "little")
        at += 1
    return at


def _load(path: Path, picture: _Picture, primaries: colour_spaces.Chromaticities) -> np.ndarray:
    import OpenEXR

    with path.open("rb") as file:
        exr = OpenEXR.File(file, separate_channels=True)
    part = exr.parts[picture.part]
    planes = [part.channels[name].pixels for name in picture.channels]
    if any(name.endswith("RY") for name in picture.channels[1:]):
        planes[:3] = _rgb_from_chroma(planes[:3], colour_spaces.luminance_weights(primaries))
    stored = np.stack(planes, axis=-1, dtype=np.float32)
    held, shown = (np.array(part.header[window]) for window in ("dataWindow", "displayWindow"))
    if np.array_equal(held, shown):
        return stored
    # A compositor saves only the box that has content, and a renderer may add a margin.
    placed = np.full((*_window_size(shown)[::-1], len(planes)), np.nan, np.float32)
    first, last = np.maximum(held[0], shown[0]), np.minimum(held[1], shown[1])
    if (first <= last).all():
        placed[_box(first - shown[0], last - shown[0])] = stored[_box(first - held[0], last - held[0])]
    return placed


def _rgb_from_chroma(planes: list[np.ndarray], weights: np.ndarray) -> list[np.ndarray]:
    """RY is R / Y - 1, and BY is B / Y - 1. Both are usually stored for every second pixel."""
    import cv2

    luminance, red, blue = planes
    height, width = luminance.shape
    step = np.array([[red.shape[1] / width, 0, 0], [0, red.shape[0] / height, 0]])
    options = {"flags": cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    red, blue = (
        (cv2.warpAffine(chroma.astype(np.float32), step, (width, height), **options) + 1) * luminance
        for chroma in (red, blue)
    )
    return [red, (luminance - weights[0] * red - weights[2] * blue) / weights[1], blue]


def _window_size(corners: np.ndarray) -> tuple[int, int]:
    (left, top), (right, bottom) = corners
    return int(right) - int(left) + 1, int(bottom) - int(top) + 1


def _box(first: np.ndarray, last: np.ndarray) -> tuple[slice, slice]:
    return slice(first[1], last[1] + 1), slice(first[0], last[0] + 1)
