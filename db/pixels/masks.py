"""Masks, kept as compressed bits under their hash, so that they commit with the rows that name them."""

import hashlib
import zlib

import numpy as np

from db.connection import Connection


def mask_id(width: int, height: int, bits: bytes) -> str:
    return hashlib.sha256(f"{width}x{height}".encode() + bits).hexdigest()[:32]


def save_mask(connection: Connection, excluded: np.ndarray) -> str:
    height, width = excluded.shape
    bits = zlib.compress(np.packbits(excluded).tobytes())
    name = mask_id(width, height, bits)
    connection.execute("INSERT OR IGNORE INTO masks VALUES (?, ?, ?, ?)", [name, width, height, bits])
    return name


def load_mask(connection: Connection, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """True where a pixel is left out, at this height and width."""
    from db.pixels.geometry import resize_mask

    width, height, bits = connection.rows("SELECT width, height, bits FROM masks WHERE id = ?", [name])[0]
    flat = np.unpackbits(np.frombuffer(zlib.decompress(bits), np.uint8), count=width * height)
    return resize_mask(flat.reshape(height, width).view(bool), shape)
