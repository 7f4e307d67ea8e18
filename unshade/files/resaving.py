"""Brightening and darkening parts of a photograph, and saving it as the same kind of file.

The gain is applied to the file's own numbers, so its primaries, its curve and its alpha never change,
and no floating-point copy of a large picture is made.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL.ExifTags import Base

from unshade.atomic import atomic_path
from unshade.files.colour_spaces import Space, srgb_profile
from unshade.files.exif import read_tags
from unshade.files.formats import format_of
from unshade.files.photo import Photo, turn, turn_back
from unshade.files.raster.decoding import Raster, white_of
from unshade.files.raster.repacking import PACKERS, Parts, pack_tiff
from unshade.files.reading import open_raster, read_photo
from unshade.files.writing import encode_image
from unshade.image.colour import grey, linear_to_srgb, to_16_bit
from unshade.image.resize import WORKING_SIDE

_BAND_ROWS = 48
_SAVED_AS_EXR = ("exr", "radiance")

Multiply = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From stored numbers and the square root of a gain, to new stored numbers."""


def resaved_suffix(path: Path) -> str:
    """The file's own suffix, unless its format cannot be written and it becomes a TIFF or an EXR."""
    with open_raster(path):
        name = format_of(path)
    return path.suffix if name in (*PACKERS, "exr") else ".exr" if name in _SAVED_AS_EXR else ".tif"


@dataclass(frozen=True)
class StoredPhoto:
    """A photograph in memory as its file holds it. A RAW file is held developed and upright."""

    path: Path
    raster: Raster
    encoding: str | None
    stored: np.ndarray
    """(H, W, C): grey or RGB, then any alpha."""

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "StoredPhoto":
        with open_raster(path, encoding) as raster:
            if raster:
                raster.space(encoding)  # An ambiguous file is refused before it is decoded.
                stored = np.atleast_3d(raster.load())
                dtype = np.float32 if stored.dtype.kind == "f" else None
                return cls(path, raster, encoding, np.require(stored, dtype, ["C", "W"]))
        photo = read_photo(path)
        # Not every RAW format has EXIF that can be read, but LibRaw knows how it was shot.
        info = photo.info
        known = {
            Base.Model: info.camera,
            Base.FocalLength: info.focal_length,
            Base.FNumber: info.aperture,
            Base.ExposureTime: info.shutter,
            Base.ISOSpeedRatings: info.iso and min(round(info.iso), 65535),
            Base.DateTimeOriginal: info.taken and f"{info.taken:%Y:%m:%d %H:%M:%S}",
        }
        tags = {tag: value for tag, value in known.items() if value} | read_tags(path) | {Base.Orientation: 1}
        return cls(path, Raster(*info.size, None, lambda: photo.pixels, tags=tags), None, photo.pixels)

    @property
    def upright(self) -> np.ndarray:
        return turn(self.stored, self.raster.orientation)

    def preview(self) -> Photo:
        """Upright, and shrunk by a whole factor to the working size or less."""
        scale = 1 / self._factor
        small = cv2.resize(self.stored, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return self._decoded(small).turned(self.raster.orientation)

    def save(self, destination: Path, gain: np.ndarray, inside: np.ndarray | None = None) -> None:
        """Multiply it in place, in linear light, by an RGB gain of the preview's size, and save it.

        Pixels outside `inside`, an upright mask at full size, are left as they are.
        """
        colour = self.stored[..., : 3 if self.stored.shape[2] >= 3 else 1]
        space, orientation = self.raster.space(self.encoding), self.raster.orientation
        if space.matrix is not None:
            gain = np.maximum(gain @ np.linalg.inv(space.matrix).T.astype(np.float32), gain / 4)
        gain = turn_back(gain if colour.shape[2] == 3 else grey(gain)[..., None], orientation)
        inside = None if inside is None else turn_back(inside, orientation)[..., None]
        multiply = (_by_interpolation if colour.dtype.kind == "f" else _by_tables)(space, colour)
        for rows, roots in _enlarged_bands(np.sqrt(gain), self._factor, colour.shape):
            changed = np.atleast_3d(multiply(colour[rows], roots))
            np.copyto(colour[rows], changed, where=True if inside is None else inside[rows])
        with atomic_path(destination, durable=False) as scratch, scratch.open("wb") as file:
            file.writelines(self._packed())

    @property
    def _factor(self) -> int:
        sides = self.stored.shape[:2]
        return min(math.ceil(max(sides) / WORKING_SIDE), *sides)

    def _decoded(self, stored: np.ndarray) -> Photo:
        return replace(self.raster, load=lambda: stored).photo(self.encoding, None)

    def _packed(self) -> Parts:
        name = format_of(self.path)
        if name in PACKERS:
            return PACKERS[name](self.path, self.raster, self.stored)
        linear = self._decoded(self.stored).pixels
        alpha = [self.stored[..., -1] / white_of(self.stored)] if self.stored.shape[2] in (2, 4) else []
        if name in _SAVED_AS_EXR:
            return [encode_image(np.dstack([linear, *alpha]), ".exr")]
        stored = to_16_bit(np.dstack([linear_to_srgb(linear), *alpha]))
        return pack_tiff(self.path, replace(self.raster, profile=srgb_profile()), stored)


def _enlarged_bands(
    small: np.ndarray, factor: int, shape: tuple[int, ...]
) -> Iterator[tuple[slice, np.ndarray]]:
    """Rows of a picture of this shape, and `small` enlarged to match. A band fits the CPU's cache."""
    padded = np.pad(small, ((1, 2), (1, 2), (0, 0)), mode="edge")
    step = math.ceil(_BAND_ROWS / factor)
    for top in range(0, shape[0], step * factor):
        count, first = min(step * factor, shape[0] - top), top // factor
        band = cv2.resize(padded[first : first + step + 2], None, fx=factor, fy=factor)
        yield np.s_[top : top + count], band[factor : factor + count, factor : factor + shape[1]]


def _by_tables(space: Space, colour: np.ndarray) -> Multiply:
    """For whole numbers. The tables hold square roots of linear light, which 16 bits resolve well enough."""
    levels, linear = _curve(space, colour, 1, white_of(colour) + 1)
    roots = np.sqrt(linear / linear.max()) * 65535
    back = [np.interp(np.arange(65536), root, levels * white_of(colour)) for root in roots.T]
    forward, backward = roots[None].astype(np.float32), np.rint(np.dstack(back)).astype(colour.dtype)
    if (backward == backward[..., :1]).all():  # One table for all channels is twice as fast.
        forward, backward = forward[..., 0].copy(), backward[..., 0].copy()
    return lambda stored, gain: cv2.LUT(
        cv2.multiply(cv2.LUT(stored, forward), gain, dtype=cv2.CV_16U), backward
    )


def _by_interpolation(space: Space, colour: np.ndarray) -> Multiply:
    """For floating point, which is nearly always linear."""
    if space.curve is None:
        return lambda stored, gain: stored * np.atleast_3d(gain) ** 2
    levels, linear = _curve(space, colour, 4 * max(float(np.nanmax(colour)), 1), 65536)
    return lambda stored, gain: np.interp(
        np.interp(stored, levels, linear[:, 0]) * np.atleast_3d(gain) ** 2, linear[:, 0], levels
    )


def _curve(space: Space, colour: np.ndarray, top: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Stored levels from 0 to `top`, and their linear values in each channel of `colour`."""
    levels = np.linspace(0, top, count, dtype=np.float32)
    greys = levels[None, :, None].repeat(3, axis=2)
    linear = np.maximum(space.curve(greys), 0) if space.curve else greys
    return levels, linear[0, :, : colour.shape[2]]
