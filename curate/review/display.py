"""Turning frames into pictures that make a fault easy to see. All take and give linear values."""

import cv2
import numpy as np

from unshade.image.colour import grey, to_display

# At 1, half a pixel gives only a pale fringe.
FRINGE_GAIN = 3
RED, BLUE, VIOLET = (1.0, 0.03, 0.08), (0.05, 0.25, 1.0), (0.3, 0.06, 0.9)
HISTOGRAM_BINS = 64


def exposed(pixels: np.ndarray) -> np.ndarray:
    """Bright enough to judge, though a very dark frame still looks dark."""
    return pixels * np.float32(0.9 / max(np.percentile(pixels[::4, ::4], 99.7), 0.05))


def even(pixels: np.ndarray) -> np.ndarray:
    """Fine detail at one contrast everywhere, so that two lightings look alike."""
    log = _log_grey(pixels)
    detail = log - _around(log, 13)
    detail /= np.sqrt(_around(detail * detail, 41) + 0.04**2)
    return (0.5 + 0.42 * np.tanh(0.6 * detail)) ** 2.2


def edges(pixels: np.ndarray) -> np.ndarray:
    """Edge strength from 0 to 1, whichever side is the brighter and however strong the light."""
    log = cv2.GaussianBlur(_log_grey(pixels), (0, 0), 0.7)
    strength = cv2.magnitude(*(cv2.Scharr(log, cv2.CV_32F, x, 1 - x, scale=1 / 32) for x in (0, 1)))
    return np.minimum(strength / (2.6 * np.sqrt(_around(strength * strength, 15) + 0.02**2)), 1)


def overlay(own: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """A frame's edges in orange on the others' in blue: white where they agree, fringed where not."""
    # A shadow's edge is in one frame only, and this mean gives such an edge little weight.
    shared = np.sqrt(others).mean(0) ** 2
    near_own, near_shared = _around(own, 9) + 0.02, _around(shared, 9) + 0.02
    # Matching local strength leaves position as the only cause of colour.
    both = np.sqrt(near_own * near_shared) * (
        1.25 - 0.6 * np.abs(near_own - near_shared) / (near_own + near_shared)
    )
    own, shared = (own * np.minimum(both / near_own, 1.8), shared * np.minimum(both / near_shared, 1.8))
    middle = (own + shared) / 2
    # Smooth shading gives faint "edges" that differ from light to light: those stay grey.
    fringe = FRINGE_GAIN * (own - shared) / 2 * np.minimum(2.5 * middle, 1)
    return np.clip(cv2.merge([middle + fringe, middle, middle - fringe]), 0, 1) ** 2


def tint(mask: np.ndarray, colour: tuple[float, float, float], opacity: float = 0.35) -> np.ndarray:
    """RGBA: a translucent colour over the mask, with a nearly solid outline."""
    inner = cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8))
    alpha = np.float32(0.9) * mask - np.float32(0.9 - opacity) * inner
    return cv2.merge([*(np.full_like(alpha, channel) for channel in colour), alpha])


def shadow_map(pixels: np.ndarray, shadow: np.ndarray) -> np.ndarray:
    """The picture in grey, with its shadows in violet."""
    brightness = grey(exposed(pixels))[..., None]
    return np.where(shadow[..., None], np.array(VIOLET, np.float32) * (0.4 + 3 * brightness), brightness)


def histogram(pixels: np.ndarray) -> list[list[int]]:
    """Counts for red, green and blue, along the sRGB curve as on a camera's screen."""
    bins = to_display(pixels[::2, ::2]).reshape(-1, 3) // (256 // HISTOGRAM_BINS)
    return [np.bincount(channel, minlength=HISTOGRAM_BINS).tolist() for channel in bins.T]


def sharpest_corner(edge_maps: list[np.ndarray]) -> tuple[float, float]:
    """Where a shift shows best: edges that the frames share, in two directions, near the middle."""
    # A black frame has no edges, and would leave none that are shared.
    least = max(edge_map.mean() for edge_map in edge_maps) / 4
    shared = np.minimum.reduce([edge_map for edge_map in edge_maps if edge_map.mean() >= least])
    corners = cv2.cornerMinEigenVal(shared, 11) + 1e-12
    height, width = corners.shape
    y, x = np.unravel_index(
        (corners * np.outer(np.hanning(height), np.hanning(width)) ** 0.5).argmax(), corners.shape
    )
    return float(x) + 0.5, float(y) + 0.5


def busiest_point(mask: np.ndarray, edge_map: np.ndarray) -> tuple[float, float]:
    """Where the masked part has the most edges."""
    x, y = cv2.minMaxLoc(_around((edge_map + 0.01) * mask, 21))[3]
    return x + 0.5, y + 0.5


def _log_grey(pixels: np.ndarray) -> np.ndarray:
    """The offset keeps the noise of deep shadows from passing for detail."""
    brightness = np.maximum(grey(pixels), 0)
    return np.log(brightness + np.float32(0.01 * np.percentile(brightness[::4, ::4], 99) + 1e-9))


def _around(image: np.ndarray, side: int) -> np.ndarray:
    return np.maximum(cv2.blur(cv2.blur(image, (side // 2 | 1,) * 2), (side // 2 | 1,) * 2), image.min())
