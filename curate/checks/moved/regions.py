"""Small operations on boolean maps."""

from collections.abc import Iterator

import cv2
import numpy as np


def grow(region: np.ndarray, by: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1, 2 * by + 1))
    return cv2.dilate(region.view(np.uint8), disc).view(bool)


def shrink(region: np.ndarray, by: int) -> np.ndarray:
    return ~grow(~region, by)


def blobs(region: np.ndarray, least: float, most: int = 24) -> Iterator[np.ndarray]:
    """The largest connected parts that have `least` pixels or more."""
    if np.count_nonzero(region) < least:
        return
    _, labels, stats, _ = cv2.connectedComponentsWithStats(region.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    for index in np.argsort(-areas)[:most]:
        if areas[index] >= least:
            yield labels == index + 1


def touching(region: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """The seed, and the connected parts of the region that it touches."""
    _, labels = cv2.connectedComponents((region | seed).view(np.uint8))
    return np.isin(labels, labels[seed])


def filled(region: np.ndarray, *, convex: bool = False) -> np.ndarray:
    """Without its holes; if `convex`, without its bays too."""
    outlines, _ = cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    canvas = np.zeros(region.shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(canvas, [cv2.convexHull(outline) if convex else outline], 1)
    return canvas.view(bool)


def enlarged(cells: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    """A map made `factor` times finer, and continued to the border of `shape`."""
    offset = (1 / factor - 1) / 2
    matrix = np.array([[1 / factor, 0, offset], [0, 1 / factor, offset]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(cells.astype(np.float32), matrix, shape[1::-1], None, flags, cv2.BORDER_REPLICATE)
    return fine >= 0.5 if cells.dtype == bool else fine
