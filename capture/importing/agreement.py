"""One size, one way up and one white balance for all the frames of a scene."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from capture.importing.layouts import Shot
from db.records import Decoding
from unshade.errors import UnshadeError
from unshade.files import Header, Photo, read_mask, read_photo
from unshade.files.photo import turn, turn_back
from unshade.image.colour import grey
from unshade.image.resize import shrink

_COMPARED_SIDE = 96
_MASK_SHAPE_TOLERANCE = 0.02


class Decoded(NamedTuple):
    shot: Shot
    photo: Photo
    valid: np.ndarray | None
    """From its mask file."""


@dataclass(frozen=True)
class Standard:
    """What every frame of a scene is held to."""

    size: tuple[int, int]
    decoding: Decoding
    pixels: np.ndarray
    """One of its frames."""


def most_typical_first(headers: dict[Shot, Header]) -> list[Shot]:
    """So that the odd one out never sets the standard, wherever its name sorts."""
    sizes = Counter(frozenset(header.stored_size) for header in headers.values())
    exact = Counter(headers.values())

    def votes(shot: Shot) -> tuple[int, bool, int]:
        header = headers[shot]
        return sizes[frozenset(header.stored_size)], header.raw, exact[header]

    return sorted(headers, key=votes, reverse=True)


def decode_first(shot: Shot, encoding: str | None, long_side: int) -> tuple[Decoded, Standard]:
    photo = read_photo(shot.path, encoding, long_side=long_side)
    decoding = Decoding(encoding, photo.info.balance, photo.info.orientation)
    return Decoded(shot, photo, _read_valid(shot, photo)), Standard(photo.info.size, decoding, photo.pixels)


def decode_to(standard: Standard, long_side: int, shot: Shot) -> Decoded:
    encoding, balance, _, legacy = standard.decoding
    photo = read_photo(shot.path, encoding, long_side=long_side, balance=balance, legacy=legacy)
    valid = _read_valid(shot, photo)
    turned = _turned_like(standard, photo, shot)
    if valid is not None:
        valid = turn(turn_back(valid, photo.info.orientation), turned.info.orientation)
    return Decoded(shot, turned, valid)


def _turned_like(standard: Standard, photo: Photo, shot: Shot) -> Photo:
    """A camera that points straight down tags one view differently from shot to shot.

    But an editor may really have turned a file's pixels, so the frame's own tag gets a hearing too.
    """
    options = [photo]
    if photo.info.orientation != standard.decoding.orientation:
        by_scene = photo.turned(standard.decoding.orientation)
        options = [by_scene] if photo.info.raw else [by_scene, photo]
    options = [option for option in options if option.info.size == standard.size]
    if not options:
        raise UnshadeError(
            f"{shot.path}: it is {photo.info.width} x {photo.info.height}, and its scene is "
            f"{standard.size[0]} x {standard.size[1]}. Move it to a folder with its own scene."
        )
    if len(options) == 1:
        return options[0]
    edges = _edges(standard.pixels)
    return max(options, key=lambda option: float(np.vdot(_edges(option.pixels), edges)))


def _edges(pixels: np.ndarray) -> np.ndarray:
    """Where the edges are, which a change of light leaves mostly alone."""
    brightness = np.maximum(shrink(grey(pixels), _COMPARED_SIDE), 0)
    logarithm = np.log(brightness + 0.05 * brightness.mean() + 1e-9)
    strength = np.sqrt(np.hypot(*np.gradient(logarithm)))
    return strength - strength.mean()


def _read_valid(shot: Shot, photo: Photo) -> np.ndarray | None:
    if not shot.mask:
        return None
    valid = read_mask(shot.mask)
    height, width = valid.shape
    if abs(width * photo.info.height / (height * photo.info.width) - 1) > _MASK_SHAPE_TOLERANCE:
        raise UnshadeError(
            f"{shot.mask}: it is not the shape of {shot.path.name}. Correct or remove the mask."
        )
    return valid
