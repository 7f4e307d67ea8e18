"""A frame's pixels: as decoded, and as prepared for training and export."""

from typing import TYPE_CHECKING

import numpy as np

from db import originals
from db.connection import Connection
from db.pixels.cache import Cache
from db.pixels.masks import load_mask
from db.records import Frame, Working
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.files import Photo


class Pixels:
    def __init__(self, connection: Connection, side: int) -> None:
        self._connection = connection
        self.cache = Cache(connection.folder, connection.read_only)
        self.side = side

    def decode(self, frame: Frame, full_size: bool) -> "Photo":
        from unshade.files import read_photo

        folder = self._connection.folder
        if fault := originals.fault(folder, frame):
            cure = (
                "import the photograph again, or merge a backup of the store"
                if folder.is_dir()
                else f"keep {folder.name} beside {self._connection.path.name}"
            )
            raise UnshadeError(
                f"the original of {frame.name!r} {fault}: {cure}; `curate verify` lists such files"
            )
        side = None if full_size else self.side
        return read_photo(folder / frame.file, long_side=side, **frame.decoding._asdict())

    def prime(self, frame: Frame, photo: "Photo") -> Working:
        working = Working(photo.pixels, photo.clipped, photo.valid)
        if max(working.valid.shape) == min(self.side, max(frame.size)):
            self.cache.put(frame, self.side, working)
        return working

    def working(self, frame: Frame, full_size: bool = False) -> Working:
        if full_size:
            photo = self.decode(frame, full_size=True)
            working = Working(photo.pixels, photo.clipped, photo.valid)
        else:
            working = self.cache.get(frame, self.side) or self.prime(
                frame, self.decode(frame, full_size=False)
            )
        if not frame.imported_mask:
            return working
        imported = load_mask(self._connection, frame.imported_mask, working.valid.shape)
        return working._replace(valid=working.valid & ~imported)

    def excluded(self, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        name = frame.painted_mask or frame.found_mask
        return load_mask(self._connection, name, shape) if name else np.zeros(shape[:2], bool)

    def aligned(self, frame: Frame, full_size: bool) -> Working:
        pixels, clipped, valid = self.working(frame, full_size)
        valid = valid & ~self.excluded(frame, valid.shape)
        if frame.registered:
            from db.pixels.geometry import to_reference_at, warp_pixels, warp_valid

            matrix = to_reference_at(frame, valid.shape)
            pixels, valid = warp_pixels(pixels, matrix), warp_valid(valid, matrix)
            if clipped.any():
                clipped = valid & ~warp_valid(~clipped, matrix)
        if frame.ambient:
            ambient = self.aligned(frame.ambient, full_size)
            pixels -= ambient.pixels
            np.maximum(pixels, 0, out=pixels)
            clipped, valid = clipped | ambient.clipped, valid & ambient.valid
        return Working(pixels, clipped, valid)
