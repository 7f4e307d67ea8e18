"""Decoding all the frames of a scene with one size, one way up and one white balance."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from capture.importing.layouts import FrameFile
from db import Decoding
from unshade.errors import UnshadeError
from unshade.files import Header, Photo, PhotoInfo, read_mask, read_photo
from unshade.files.photo import turn, turn_back
from unshade.image.colour import grey
from unshade.image.resize import WORKING_SIDE, shrink

_COMPARED_SIDE = 96


class Decoded(NamedTuple):
    file: FrameFile
    photo: Photo
    valid: np.ndarray | None
    """From its mask file."""


@dataclass(frozen=True)
class SceneFormat:
    """What all the frames of a scene must share."""

    size: tuple[int, int]
    decoding: Decoding
    pixels: np.ndarray
    """One of its frames, which shows which way is up."""


def most_typical_first(headers: dict[FrameFile, Header]) -> list[FrameFile]:
    """So that the odd one out never sets the scene's format, wherever its name sorts."""
    sizes = Counter(frozenset(header.stored_size) for header in headers.values())
    exact = Counter(headers.values())

    def votes(file: FrameFile) -> tuple[int, bool, int]:
        header = headers[file]
        return sizes[frozenset(header.stored_size)], header.raw, exact[header]

    return sorted(headers, key=votes, reverse=True)


def decode_first(file: FrameFile, encoding: str | None) -> tuple[Decoded, SceneFormat]:
    photo = read_photo(file.path, encoding, long_side=WORKING_SIDE)
    info = photo.info
    common = SceneFormat(info.size, Decoding(encoding, info.balance, info.orientation), photo.pixels)
    return Decoded(file, photo, read_valid(file, info.orientation, info)), common


def decode_like(common: SceneFormat, file: FrameFile) -> Decoded:
    photo = read_photo(
        file.path, long_side=WORKING_SIDE, **common.decoding._replace(orientation=None)._asdict()
    )
    turned = _turned_like(common, photo, file.path)
    return Decoded(file, turned, read_valid(file, photo.info.orientation, turned.info))


def read_valid(file: FrameFile, own_orientation: int, frame: PhotoInfo) -> np.ndarray | None:
    """Its mask, which was painted on the file as its own tag shows it, turned as the frame is."""
    if not file.mask:
        return None
    valid = read_mask(file.mask, frame.turned(own_orientation).size)
    return turn(turn_back(valid, own_orientation), frame.orientation)


def _turned_like(common: SceneFormat, photo: Photo, path: Path) -> Photo:
    """A camera that points straight down tags one view differently from shot to shot.

    But an editor may really have turned a file's pixels, so the frame's own tag is tried too.
    """
    options = [photo]
    if photo.info.orientation != common.decoding.orientation:
        by_scene = photo.turned(common.decoding.orientation)
        options = [by_scene] if photo.info.raw else [by_scene, photo]
    options = [option for option in options if option.info.size == common.size]
    if not options:
        raise UnshadeError(
            f"{path}: it is {photo.info.width} x {photo.info.height}, but the other frames are "
            f"{common.size[0]} x {common.size[1]}. Move it to the folder of its own scene."
        )
    if len(options) == 1:
        return options[0]
    edges = _edges(common.pixels)
    return max(options, key=lambda option: float(np.vdot(_edges(option.pixels), edges)))


def _edges(pixels: np.ndarray) -> np.ndarray:
    """Where the edges are, which a change of light leaves mostly alone."""
    brightness = np.maximum(shrink(grey(pixels), _COMPARED_SIDE), 0)
    logarithm = np.log(brightness + 0.05 * brightness.mean() + 1e-9)
    strength = np.sqrt(np.hypot(*np.gradient(logarithm)))
    return strength - strength.mean()
