"""The review page's pictures of a frame, as shot or registered."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from curate.review import display
from curate.review.payload import comparison_frames, pixel_key
from db import Frame, Scene, Store
from db.pixels.geometry import to_reference_at, warp_pixels, warp_valid
from unshade.errors import UnshadeError
from unshade.files import encode_image


@dataclass(frozen=True)
class Shown:
    """A frame, equal to any other record of it that has the same pixels."""

    looks: str
    registered: bool
    frame: Frame = field(compare=False)

    @classmethod
    def of(cls, frame: Frame, registered: bool) -> "Shown":
        return cls(repr(pixel_key(frame)), registered and frame.registered, frame)


class Pictures:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._edges = lru_cache(maxsize=32)(lambda shown: display.edges(self._pixels(shown)))

    def encoded(self, scene: Scene, frame: Frame, kind: str, registered: bool) -> tuple[bytes, str]:
        """A picture's bytes and media type."""
        shown = Shown.of(frame, registered)
        match kind:
            case "photo":
                return _jpeg(display.exposed(self._pixels(shown)))
            case "even":
                return _jpeg(display.even(self._pixels(shown)))
            case "edges":
                return _jpeg(display.overlay(self._edges(shown), self._other_edges(scene, frame)))
            case "mask":
                shape = self.store.working(frame).valid.shape
                return _png(
                    display.tint(_placed(self.store.excluded(frame, shape), shown), display.MASK_COLOUR)
                )
            case "ignored":
                _, clipped, valid = self.store.working(frame)
                return _png(display.tint(_placed(clipped | ~valid, shown), display.IGNORED_COLOUR))
        raise UnshadeError(f"there is no picture called {kind!r}: reload the page")

    def focus(self, scene: Scene, frame: Frame) -> tuple[float, float]:
        """Where the loupe starts: on what moved, or else on a corner."""
        own = self._edges(Shown.of(frame, registered=True))
        moved = self.store.excluded(frame, own.shape)
        if moved.any():
            return display.busiest_point(moved, own)
        return display.sharpest_corner([own, *self._other_edges(scene, frame)])

    def _other_edges(self, scene: Scene, frame: Frame) -> list[np.ndarray]:
        return [self._edges(Shown.of(other, registered=True)) for other in comparison_frames(scene, frame)]

    def _pixels(self, shown: Shown) -> np.ndarray:
        pixels = self.store.working(shown.frame).pixels
        return warp_pixels(pixels, to_reference_at(shown.frame, pixels.shape)) if shown.registered else pixels


def _placed(mask: np.ndarray, shown: Shown) -> np.ndarray:
    return ~warp_valid(~mask, to_reference_at(shown.frame, mask.shape)) if shown.registered else mask


def _jpeg(linear: np.ndarray) -> tuple[bytes, str]:
    return encode_image(linear, ".jpg"), "image/jpeg"


def _png(linear: np.ndarray) -> tuple[bytes, str]:
    return encode_image(linear, ".png", "srgb"), "image/png"
