"""Masks, kept as compressed bits under their hash, so that they commit with the rows that name them."""

import hashlib
import zlib

import numpy as np

from db.connection import Connection
from unshade.errors import UnshadeError


def mask_id(width: int, height: int, bits: bytes) -> str:
    return hashlib.sha256(f"{width}x{height}".encode() + bits).hexdigest()[:32]


def save_mask(connection: Connection, excluded: np.ndarray) -> str:
    height, width = excluded.shape
    bits = zlib.compress(np.packbits(excluded).tobytes())
    name = mask_id(width, height, bits)
    connection.execute("INSERT OR IGNORE INTO masks VALUES (?, ?, ?, ?)", [name, width, height, bits])
    return name


def load_mask(connection: Connection, name: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """True where a pixel is left out, at this height and width or else its own."""
    from db.pixels.geometry import resize_mask

    width, height, bits = connection.rows("SELECT width, height, bits FROM masks WHERE id = ?", [name])[0]
    if mask_id(width, height, bits) != name:
        raise UnshadeError(f"a mask in {connection.path.name} is damaged: restore that file from a backup")
    flat = np.unpackbits(np.frombuffer(zlib.decompress(bits), np.uint8), count=width * height)
    return resize_mask(flat.reshape(height, width).view(bool), shape or (height, width))


def covers(connection: Connection, mask: str | None, other: str | None) -> bool:
    """Whether the first mask leaves out every pixel that the other does."""
    if other is None or mask == other:
        return True
    needed = load_mask(connection, other)
    return not (needed & ~load_mask(connection, mask, needed.shape) if mask else needed).any()
