"""A frame's pixels: as decoded, and as prepared for training and export."""

from typing import TYPE_CHECKING

import numpy as np

from db.connection import Connection
from db.pixels.cache import Cache
from db.pixels.masks import load_mask
from db.records import Frame, Working
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.files import Photo

# Raise this when decoding changes, so that older copies are not used.
DECODER = 1


class Pixels:
    def __init__(self, connection: Connection, side: int) -> None:
        self._connection = connection
        self._cache = Cache(connection.folder, connection.read_only)
        self.side = side

    def working(self, frame: Frame) -> Working:
        working = self._cache.get(self._key(frame)) or self.prime(frame, self.decode(frame))
        if not frame.imported_mask:
            return working
        return working._replace(
            valid=working.valid & ~load_mask(self._connection, frame.imported_mask, working.valid.shape)
        )

    def prime(self, frame: Frame, photo: "Photo") -> Working:
        working = Working(photo.pixels, photo.clipped, photo.valid)
        if max(working.valid.shape) == min(self.side, max(frame.size)):
            self._cache.put(self._key(frame), working)
        return working

    def excluded(self, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        name = frame.painted_mask or frame.found_mask
        return load_mask(self._connection, name, shape) if name else np.zeros(shape[:2], bool)

    def prepared(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        pixels, clipped, valid = self.working(frame)
        valid = valid & ~clipped & ~self.excluded(frame, valid.shape)
        if frame.registered:
            from db.pixels.geometry import to_reference_at, warp_pixels, warp_valid

            matrix = to_reference_at(frame, valid.shape)
            pixels, valid = warp_pixels(pixels, matrix), warp_valid(valid, matrix)
        if frame.ambient:
            ambient, ambient_valid = self.prepared(frame.ambient)
            pixels, valid = np.maximum(pixels - ambient, 0), valid & ambient_valid
        return pixels, valid

    def _key(self, frame: Frame) -> tuple[object, ...]:
        return DECODER, frame.sha256, *frame.decoding, min(self.side, max(frame.size))

    def decode(self, frame: Frame) -> "Photo":
        from unshade.files import read_photo

        path = self._connection.folder / frame.file
        if not path.is_file():
            raise UnshadeError(
                f"the original of {frame.name!r} is missing: keep {self._connection.folder.name} beside "
                f"{self._connection.path.name}, and run `curate verify`"
            )
        encoding, balance, orientation = frame.decoding
        return read_photo(path, encoding, long_side=self.side, balance=balance, orientation=orientation)
