"""A frame's pixels: as decoded, and as prepared for training and export."""

from typing import TYPE_CHECKING

import numpy as np

from db.cache import Cache
from db.masks import Masks
from db.records import Frame, Working
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.files import Photo

# Raise this when decoding changes, so that older copies are not used.
DECODER = 1


class Pixels(Cache, Masks):
    def working(self, frame: Frame) -> Working:
        """The frame at the working size, unregistered. Decoded once, then read from the cache."""
        working = self._cached(self._key(frame)) or self.prime(frame, self.decode(frame))
        if not frame.imported_mask:
            return working
        return working._replace(valid=working.valid & ~self._mask(frame.imported_mask, working.valid.shape))

    def prime(self, frame: Frame, photo: "Photo") -> Working:
        """Cache a decode already made: `read_photo` with `frame.decoding`, at the working size."""
        working = Working(photo.pixels, photo.clipped, photo.valid)
        if max(working.valid.shape) == min(self.working_side, max(frame.size)):
            self._cache(self._key(frame), working)
        return working

    def excluded(self, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        """What a person, or else the check, has masked out, in the frame's own coordinates."""
        name = frame.painted_mask or frame.found_mask
        return self._mask(name, shape) if name else np.zeros(shape[:2], bool)

    def prepared(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        """Linear (H, W, 3) pixels in the scene's coordinates, and the (H, W) mask of those to trust.

        Masked, clipped and transparent pixels are not valid, nor those that registration brings in
        from beyond the edge. The lights-off frame is subtracted if the scene asks for that.
        """
        pixels, clipped, valid = self.working(frame)
        valid = valid & ~clipped & ~self.excluded(frame, valid.shape)
        if frame.registered:
            from db.geometry import to_reference_at, warp_pixels, warp_valid

            matrix = to_reference_at(frame, valid.shape)
            pixels, valid = warp_pixels(pixels, matrix), warp_valid(valid, matrix)
        if frame.ambient:
            ambient, ambient_valid = self.prepared(frame.ambient)
            pixels, valid = np.maximum(pixels - ambient, 0), valid & ambient_valid
        return pixels, valid

    def _key(self, frame: Frame) -> tuple[object, ...]:
        return DECODER, frame.sha256, *frame.decoding, min(self.working_side, max(frame.size))

    def decode(self, frame: Frame) -> "Photo":
        """From the original, at the working size, with what its file says."""
        from unshade.files import read_photo

        path = self.folder / frame.file
        if not path.is_file():
            raise UnshadeError(
                f"the original of {frame.name!r} is missing: keep {self.folder.name} beside "
                f"{self.path.name}, and run `curate verify`"
            )
        encoding, balance, orientation = frame.decoding
        return read_photo(
            path, encoding, long_side=self.working_side, balance=balance, orientation=orientation
        )
