"""Opening OpenEXR files."""

from functools import partial
from pathlib import Path

import numpy as np

from unshade.errors import UnshadeError
from unshade.files import spaces
from unshade.files.photo import refuse_oversized
from unshade.files.raster import Raster


def open_exr(path: Path) -> Raster:
    import OpenEXR

    with path.open("rb") as file:
        header = OpenEXR.File(file, header_only=True).header()
    refuse_oversized(*_window_size(header["dataWindow"]))
    space = spaces.from_primaries(tuple(header.get("chromaticities", spaces.SRGB_PRIMARIES)))
    return Raster(*_window_size(header["displayWindow"]), None, partial(_load, path), tagged=space)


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
