"""Moving pixels and masks between a frame's coordinates and its scene's."""

import cv2
import numpy as np

from db.records import Frame


def rescaled(pose: np.ndarray, x_factor: float, y_factor: float) -> np.ndarray:
    """The same move on a picture that many times as wide and as high."""
    grow = np.array([[x_factor, 0, (x_factor - 1) / 2], [0, y_factor, (y_factor - 1) / 2], [0, 0, 1]])
    return grow @ pose @ np.linalg.inv(grow)


def to_reference_at(frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
    """The frame's `to_reference`, for a copy of it with this height and width."""
    return rescaled(np.array(frame.to_reference), shape[1] / frame.size[0], shape[0] / frame.size[1])


def warp_pixels(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Cubic, to stay as sharp as the other frames, and clamped so that it rings no dark halo."""
    size = pixels.shape[1::-1]
    warped = cv2.warpPerspective(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    darkest = cv2.erode(pixels, np.ones((3, 3), np.uint8))
    floor = cv2.warpPerspective(
        darkest, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    return np.maximum(warped, floor, out=warped)


def warp_valid(valid: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """True only where the warped pixel draws on valid pixels, and none from beyond the edge."""
    size = valid.shape[::-1]
    return cv2.warpPerspective(valid.astype(np.float32), matrix, size, flags=cv2.INTER_LINEAR) > 0.99


def resize_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """True wherever a True pixel of the mask has a share."""
    if mask.shape == shape[:2]:
        return mask
    return cv2.resize(mask.astype(np.uint8) * 255, shape[1::-1], interpolation=cv2.INTER_AREA) > 0
