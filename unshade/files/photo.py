"""A decoded photograph, and what its file says about it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from unshade.errors import UnshadeError

MAX_PIXELS = 250_000_000
"""The largest sensors have 200 million."""

# For each EXIF orientation: transpose, then the step along rows and along columns.
_TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class Header(NamedTuple):
    """What can be learnt of any file at once."""

    stored_size: tuple[int, int]
    """Width and height before it is turned upright."""
    orientation: int
    raw: bool
    needs_encoding: bool


@dataclass(frozen=True)
class PhotoInfo:
    """None stands for what the file does not say."""

    width: int
    height: int
    """Upright and at full size."""
    orientation: int = 1
    """The EXIF code, 1 to 8, that makes the stored pixels upright."""
    raw: bool = False
    linear: bool = False
    """Stored in proportion to light. Undoing a display curve does not undo a camera's tone mapping."""
    balance: tuple[float, ...] | None = None
    """A RAW file's as-shot gain for each colour of its sensor."""
    iso: float | None = None
    aperture: float | None = None
    shutter: float | None = None
    """Seconds."""
    focal_length: float | None = None
    """Millimetres."""
    taken: datetime | None = None
    """By the camera's clock."""
    camera: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def settings(self) -> dict[str, float | str]:
        """What is known of how it was shot, as plain JSON values."""
        exposure = {"iso": self.iso, "aperture": self.aperture, "shutter": self.shutter}
        shot = {"focal_length": self.focal_length, "camera": self.camera}
        taken = self.taken.isoformat() if self.taken else None
        every: dict[str, float | str | None] = {**exposure, **shot, "taken": taken}
        return {name: value for name, value in every.items() if value}

    def turned(self, orientation: int | None) -> "PhotoInfo":
        """The same file, were `orientation` its tag."""
        if orientation not in _TURNS:
            return self
        swapped = _TURNS[orientation][0] != _TURNS[self.orientation][0]
        width, height = self.size[::-1] if swapped else self.size
        return replace(self, width=width, height=height, orientation=orientation)


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray
    """float32 (H, W, 3): linear, with sRGB primaries."""
    clipped: np.ndarray
    """bool (H, W): where the sensor or the file ran out of range."""
    valid: np.ndarray
    """bool (H, W): false where the file is transparent or holds no number."""
    info: PhotoInfo

    def turned(self, orientation: int | None) -> "Photo":
        """The same photograph, were `orientation` its tag."""
        info = self.info.turned(orientation)
        pixels, clipped, valid = (
            np.ascontiguousarray(turn(turn_back(layer, self.info.orientation), info.orientation))
            for layer in (self.pixels, self.clipped, self.valid)
        )
        return Photo(pixels, clipped, valid, info)


def turn(stored: np.ndarray, orientation: int) -> np.ndarray:
    """An upright view of pixels that are stored with this EXIF orientation."""
    transpose, rows, columns = _TURNS[orientation]
    return (stored.swapaxes(0, 1) if transpose else stored)[::rows, ::columns]


def turn_back(upright: np.ndarray, orientation: int) -> np.ndarray:
    return turn(upright, {6: 8, 8: 6}.get(orientation, orientation))


def refuse_oversized(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnshadeError(
            f"{width} x {height} is past the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down first."
        )
