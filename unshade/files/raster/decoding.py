"""Every format but RAW, once its container is open: from stored numbers to linear light."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from PIL.ExifTags import Base

from unshade.errors import UnshadeError
from unshade.files import colour_spaces, exif
from unshade.files.colour_spaces import Space
from unshade.files.photo import Header, Photo, PhotoInfo
from unshade.image.resize import shrink_mask, shrunk_size

_NAMED = {"linear": colour_spaces.LINEAR, "srgb": colour_spaces.SRGB}
ENCODINGS = (*_NAMED, *(f"force-{name}" for name in _NAMED))
NEEDS_ENCODING = (
    "it is 16-bit and has no colour profile, so it may be linear or sRGB. "
    "Say which with --encoding linear or --encoding srgb."
)
# Compression leaves a burnt-out area a level short of white.
_CLIPPED = 0.995
_BAND_ROWS = 32


@dataclass(frozen=True)
class Raster:
    """A file whose header has been read."""

    width: int
    height: int
    """As stored."""
    bits: int | None
    """None for floating point."""
    load: Callable[[], np.ndarray]
    """Decodes (H, W) or (H, W, C): grey or RGB, then any alpha, as full-range uint8 or uint16, or float."""
    profile: bytes | None = None
    tagged: Space | None = None
    """What the format's own colour tags say. A profile comes first."""
    tags: exif.Tags = field(default_factory=dict)
    unknown_space: str | None = None
    """The name of a colour space that the file states, and that cannot be converted."""

    @property
    def orientation(self) -> int:
        return exif.orientation(self.tags)

    @property
    def header(self) -> Header:
        needs_encoding = not self.profile and not self._without_profile()
        return Header((self.width, self.height), self.orientation, False, needs_encoding)

    def space(self, encoding: str | None) -> Space:
        if encoding and encoding.startswith("force-"):
            return _NAMED[encoding.removeprefix("force-")]
        if self.unknown_space:
            raise UnshadeError(
                f"its colour space, {self.unknown_space!r}, cannot be converted. Save it as linear Rec. 709 "
                "or ACEScg, or say how to read it with --force-encoding linear or srgb."
            )
        if space := colour_spaces.from_profile(self.profile) if self.profile else self._without_profile():
            return space
        if not encoding:
            raise UnshadeError(NEEDS_ENCODING)
        return _NAMED[encoding]

    def _without_profile(self) -> Space | None:
        if self.tagged:
            return self.tagged
        if self.bits is None:
            return colour_spaces.LINEAR
        # Cameras mark Adobe RGB like this, and embed no profile.
        if self.tags.get(Base.InteropIndex) == "R03":
            return colour_spaces.from_primaries(colour_spaces.ADOBE_PRIMARIES, colour_spaces.power(563 / 256))
        return colour_spaces.SRGB if self.bits <= 8 or self.tags.get(Base.ColorSpace) == 1 else None

    def info(self, encoding: str | None) -> PhotoInfo:
        """Of the pixels as stored, not yet upright."""
        linear = self.space(encoding).curve is None
        return PhotoInfo(self.width, self.height, linear=linear, **exif.settings(self.tags))

    def photo(self, encoding: str | None, long_side: int | None) -> Photo:
        """As stored, not yet upright."""
        space = self.space(encoding)
        colour, invalid = split_alpha(_without_unused_alpha(self.load()))
        pixels = linear_at(colour, space, long_side)
        if space.matrix is not None:
            pixels = to_srgb_primaries(pixels, space.matrix)
        if stops := exif.stops_darker(self.tags):
            pixels *= 2**stops
        valid = ~shrink_mask(invalid, long_side)
        return Photo(pixels, shrink_mask(_clipped(colour), long_side), valid, self.info(encoding))


def white_of(stored: np.ndarray) -> int:
    return 1 if stored.dtype.kind == "f" else int(np.iinfo(stored.dtype).max)


def any_channel(flags: np.ndarray) -> np.ndarray:
    """`flags.any(axis=2)`, which is ten times slower."""
    merged = flags[..., 0].copy()
    for channel in range(1, flags.shape[2]):
        merged |= flags[..., channel]
    return merged


def _without_unused_alpha(stored: np.ndarray) -> np.ndarray:
    """Some programs write an alpha channel, and leave it at zero everywhere."""
    has_alpha = stored.shape[2:] in ((2,), (4,))
    return stored[..., :-1] if has_alpha and not (stored[..., -1] > 0).any() else stored


def to_full_range(stored: np.ndarray, bits: int) -> np.ndarray:
    """Whole numbers of any depth but 8 or 16 bits, as 16 bits."""
    if stored.dtype.kind == "f" or bits in (8, 16):
        return stored
    return np.rint(stored * (65535 / (2**bits - 1))).astype(np.uint16)


def split_alpha(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Finite RGB, and where the file is transparent or holds no number."""
    stored = np.atleast_3d(stored)
    channels = stored.shape[2]
    colour = stored[..., :3] if channels >= 3 else stored[..., :1].repeat(3, axis=2)
    invalid = np.zeros(stored.shape[:2], bool)
    if channels in (2, 4):
        invalid = stored[..., -1] < white_of(stored) / 2
    if colour.dtype.kind == "f" and not np.isfinite(colour).all():
        invalid |= any_channel(~np.isfinite(colour))
        colour = np.nan_to_num(colour, posinf=0, neginf=0)
    return colour, invalid


def to_srgb_primaries(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """In place, if there are three channels. Nothing is clipped above.

    A colour outside the gamut stops at zero, since layers are multiplied.
    """
    import cv2

    pixels = np.ascontiguousarray(pixels)
    mixed = cv2.transform(pixels, matrix, pixels if pixels.shape[2] == 3 else None)
    return np.maximum(mixed, 0, out=mixed)


def linear_at(stored: np.ndarray, space: Space, long_side: int | None) -> np.ndarray:
    """Undo the curve, then shrink. It goes by bands, so that no full-size float copy is ever made."""
    import cv2

    height, width, channels = stored.shape
    size = shrunk_size(width, height, long_side)
    narrowed = np.empty((height, size[0], channels), np.float32)
    for top in range(0, height, _BAND_ROWS):
        band = _linearise(stored[top : top + _BAND_ROWS], space)
        band = cv2.resize(band, (size[0], len(band)), interpolation=cv2.INTER_AREA)
        narrowed[top : top + _BAND_ROWS] = np.atleast_3d(band)
    if size[1] == height:
        return narrowed
    return np.atleast_3d(cv2.resize(narrowed, size, interpolation=cv2.INTER_AREA))


def _clipped(colour: np.ndarray) -> np.ndarray:
    import cv2

    if colour.dtype.kind == "f":
        return np.zeros(colour.shape[:2], bool)
    return cv2.inRange(colour, (0, 0, 0), (int(_CLIPPED * white_of(colour)),) * 3) == 0


def _linearise(colour: np.ndarray, space: Space) -> np.ndarray:
    import cv2

    if space.curve and space.per_channel and colour.dtype.kind == "u":
        return cv2.LUT(colour, _table(space.curve, white_of(colour)))
    scaled = np.divide(colour, white_of(colour), dtype=np.float32)
    return np.maximum(space.curve(scaled), 0) if space.curve else scaled


@lru_cache(maxsize=8)
def _table(curve: colour_spaces.Curve, white: int) -> np.ndarray:
    levels = np.linspace(0, 1, white + 1, dtype=np.float32)[None, :, None].repeat(3, axis=2)
    return np.maximum(curve(levels), 0, dtype=np.float32)
