"""Pictures of what `train tappen` learnt, and from what."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from train.tappen.images import Labelled
from unshade.files import write_image
from unshade.image.colour import srgb_to_linear
from unshade.tappen.filters import kernel
from unshade.tappen.model import Slides, Stump

_TILE, _TAPS, _ACROSS = 126, 21, 8


def draw_filters(slides: Slides, path: Path) -> None:
    """AdaBoost's filters in the order chosen, each with its rule."""
    bands = []
    for direction, stumps in (("along", slides.along), ("across", slides.across)):
        bands.append(
            _caption(f"Filters on x derivatives that run {direction} the light", _ACROSS * (_TILE + 8))
        )
        tiles = [_tile(stump) for stump in stumps]
        bands += [np.hstack(tiles[first : first + _ACROSS]) for first in range(0, len(tiles), _ACROSS)]
    write_image(path, srgb_to_linear(np.vstack(bands) / 255)[..., None], "srgb")


def draw_examples(pure: Sequence[Labelled], mixed: Sequence[Labelled], path: Path) -> None:
    """Three rows of training images: shading alone, paint alone, and both."""
    rows = [np.hstack([_image(way) for way in ways[::4][:_ACROSS]]) for ways in (pure, pure[2:], mixed)]
    write_image(path, np.vstack(rows), "srgb")


def _image(way: Labelled) -> np.ndarray:
    return np.moveaxis(3 * way.view.colour**2 * np.exp(way.view.log_grey), 0, 2)


def _tile(stump: Stump) -> np.ndarray:
    taps = np.pad(kernel(stump.cascade), _TAPS)
    start = (len(taps) - _TAPS) // 2
    shown = 127.5 * (1 + taps[start : start + _TAPS, start : start + _TAPS] / np.abs(taps).max())
    picture = shown.astype(np.uint8).repeat(_TILE // _TAPS, axis=0).repeat(_TILE // _TAPS, axis=1)
    rule = f"paint {'>' if stump.vote > 0 else '<'} {stump.threshold:.2g} ({abs(stump.vote):.2f})"
    tile = np.vstack([picture, _caption(" * ".join(stump.cascade), _TILE), _caption(rule, _TILE)])
    return np.pad(tile, 4, constant_values=255)


def _caption(text: str, width: int) -> np.ndarray:
    strip = np.full((18, width), 255, np.uint8)
    return cv2.putText(strip, text, (2, 13), cv2.FONT_HERSHEY_SIMPLEX, 0.36, 0, 1, cv2.LINE_AA)
