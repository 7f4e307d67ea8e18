"""Between linear light and what a display expects."""

from functools import cache

import numpy as np


def srgb_to_linear(encoded: np.ndarray) -> np.ndarray:
    """Undo the sRGB curve on values whose white is 1. Returns float32."""
    encoded = np.asarray(encoded, np.float32)
    curved = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curved)


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    """Apply the sRGB curve, without clipping. Returns float32."""
    linear = np.asarray(linear, np.float32)
    curved = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curved)


def grey(image: np.ndarray) -> np.ndarray:
    """The mean of the channels: (..., C) to (...)."""
    # A product, because numpy reduces a short last axis ten times more slowly.
    return image @ np.full(image.shape[-1], 1 / image.shape[-1], np.result_type(image, np.float32))


def to_16_bit(values: np.ndarray) -> np.ndarray:
    """0..1 as uint16. What lies outside is clipped, and NaN is 0."""
    scaled = np.fmax(values, 0, dtype=np.float32)
    np.minimum(scaled, 1, out=scaled)
    scaled *= 65535
    return np.rint(scaled, out=scaled).astype(np.uint16)


def to_display(linear: np.ndarray) -> np.ndarray:
    """Linear values as 8-bit sRGB, clipped to white."""
    return _display_table()[to_16_bit(linear)]


@cache
def _display_table() -> np.ndarray:
    return np.rint(255 * linear_to_srgb(np.linspace(0, 1, 65536))).astype(np.uint8)
