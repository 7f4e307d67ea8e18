"""Opening OpenEXR files."""

import mmap
import re
import struct
from functools import partial
from pathlib import Path

import numpy as np

from unshade.errors import UnshadeError
from unshade.files import colour_spaces
from unshade.files.photo import refuse_oversized
from unshade.files.raster.decoding import Raster

_TILED, _MULTIPART = 0x200, 0x1000
# Its name, its type and the length of its value.
_ATTRIBUTE = re.compile(rb"[^\0]+\0[^\0]+\0(?P<length>.{4})", re.DOTALL)


def open_exr(path: Path) -> Raster:
    import OpenEXR

    with path.open("rb") as file:
        exr = OpenEXR.File(file, header_only=True)
        header = exr.header()
        refuse_oversized(*_window_size(header["dataWindow"]))
        # OpenEXR would complain aloud, on standard output too.
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if _is_cut(content, len(exr.parts)):
                raise EOFError
    space = colour_spaces.from_primaries(tuple(header.get("chromaticities", colour_spaces.SRGB_PRIMARIES)))
    return Raster(*_window_size(header["displayWindow"]), None, partial(_load, path), tagged=space)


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


def _load(path: Path) -> np.ndarray:
    import OpenEXR

    with path.open("rb") as file:
        exr = OpenEXR.File(file, separate_channels=True)
    channels = exr.channels()
    names = _picture_channels(list(channels))
    stored = np.stack([channels[name].pixels for name in names], axis=-1, dtype=np.float32)
    held, shown = (np.array(exr.header()[window]) for window in ("dataWindow", "displayWindow"))
    if np.array_equal(held, shown):
        return stored
    # A compositor saves only the box that has content, and a renderer may add a margin.
    picture = np.full((*_window_size(shown)[::-1], len(names)), np.nan, np.float32)
    first, last = np.maximum(held[0], shown[0]), np.minimum(held[1], shown[1])
    if (first <= last).all():
        picture[_box(first - shown[0], last - shown[0])] = stored[_box(first - held[0], last - held[0])]
    return picture


def _window_size(corners: np.ndarray) -> tuple[int, int]:
    (left, top), (right, bottom) = corners
    return int(right) - int(left) + 1, int(bottom) - int(top) + 1


def _box(first: np.ndarray, last: np.ndarray) -> tuple[slice, slice]:
    return slice(first[1], last[1] + 1), slice(first[0], last[0] + 1)


def _picture_channels(names: list[str]) -> list[str]:
    layers = sorted(name.removesuffix("R") for name in names if name.rpartition(".")[2] == "R")
    # Blender calls the finished picture Combined.
    layers = [layer for layer in layers if not layer] or [la for la in layers if "Combined" in la] or layers
    if len(layers) == 1 and {f"{layers[0]}G", f"{layers[0]}B"} <= set(names):
        return [name for letter in "RGBA" if (name := layers[0] + letter) in names]
    if len(names) == 1 or set(names) == {"Y", "A"}:
        return sorted(names, reverse=True)
    raise UnshadeError(f"it has no single picture among its {len(names)} channels. Save it as R, G and B.")
