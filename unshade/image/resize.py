"""The working size, and how an image gets there."""

import numpy as np

WORKING_SIDE = 1024


def shrunk_size(width: int, height: int, long_side: int | None) -> tuple[int, int]:
    """The (width, height) that `shrink` gives."""
    scale = min(1.0, long_side / max(width, height)) if long_side else 1.0
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrink(image: np.ndarray, long_side: int | None) -> np.ndarray:
    """Average (H, W) or (H, W, C) by area down to `long_side`. A smaller image is returned as it is.

    The outer edges stay put, so pixel x of the result is centred on (x + 0.5) * W / w - 0.5.
    """
    height, width = image.shape[:2]
    size = shrunk_size(width, height, long_side)
    if size == (width, height):
        return image
    import cv2

    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).reshape(*size[::-1], *image.shape[2:])


def shrink_mask(mask: np.ndarray, long_side: int | None) -> np.ndarray:
    """Shrink a boolean (H, W): true wherever a true pixel is part of the average."""
    if not mask.any():
        return np.zeros(shrunk_size(mask.shape[1], mask.shape[0], long_side)[::-1], bool)
    return shrink(mask * np.uint8(255), long_side) > 0
