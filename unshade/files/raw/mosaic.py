"""From a sensor's sites to its own colours at every pixel, with white at 1 and no balance."""

from typing import NamedTuple

import numpy as np

from unshade.files.raster.decoding import any_channel
from unshade.image.resize import shrink, shrink_mask, shrunk_size

# Sensors level off a little below the value at which they saturate.
_CLIPPED = 0.99
_BINS, _LOWEST_SATURATION, _NEAR_WHITE = 2048, 0.75, 0.95
_BAND_ROWS = 48


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def within(self, area: "Box") -> "Box":
        """The part of it that lies in `area`, counted from that area's corner."""
        left, top = max(self.left - area.left, 0), max(self.top - area.top, 0)
        right = min(self.left + self.width - area.left, area.width)
        return Box(left, top, right - left, min(self.top + self.height - area.top, area.height) - top)

    def scaled(self, across: float, down: float) -> "Box":
        left, top = round(self.left * across), round(self.top * down)
        right, bottom = round((self.left + self.width) * across), round((self.top + self.height) * down)
        return Box(left, top, max(1, right - left), max(1, bottom - top))


class Sensed(NamedTuple):
    colours: np.ndarray
    """float32 (H, W, colours)."""
    clipped: np.ndarray
    """bool (H, W): where any site reached `ceiling`."""
    ceiling: float
    transparent: np.ndarray | None = None


def clipping_level(sites: np.ndarray, black: float, white: float, stated: float) -> float:
    """The share of the range from which a value counts as clipped.

    Many sensors saturate below the share that their file has `stated`. That shows as a spike in the
    histogram, far narrower than the noise of any real light.
    """
    import cv2

    rows = sites[::7].reshape(-1, sites[0].size)
    counts = cv2.calcHist([rows], [0], None, [_BINS], [float(black), float(white)]).ravel()
    # Only the bins in use are compared, because a compressed RAW has few distinct values.
    used = np.flatnonzero(counts)
    levels, counts = used / _BINS, counts[used]
    is_near = np.pad(levels[3:] - levels[:-3] < 0.03, 3)
    has_rim, has_more = is_near[: len(used)], is_near[3 : 3 + len(used)]
    around = np.maximum(np.roll(counts, 3) * has_rim, np.roll(counts, -3) * has_more)
    spikes = counts > 8 * np.maximum(around, 2)
    # A saturated area has a rim that is almost as bright. A flat patch in a render has none.
    saturated = spikes & (levels >= np.where(has_rim, _LOWEST_SATURATION, _NEAR_WHITE))
    return _CLIPPED * min(stated, levels[saturated].min(initial=1))


def pattern_at(pattern: np.ndarray, box: Box) -> np.ndarray:
    """A repeating pattern, as it starts at the corner of `box`."""
    return np.roll(pattern, (-box.top, -box.left), axis=(0, 1))


def to_colours(
    sites: np.ndarray,
    pattern: np.ndarray,
    clipped: np.ndarray,
    long_side: int | None,
    blacks: np.ndarray | int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """A mosaic (H, W), less the black level of each site in `pattern`, as colours, and where they clip."""
    blacks = np.broadcast_to(blacks, pattern.shape).astype(np.float32)
    # At half size or less, a Bayer sensor has nothing to interpolate.
    if long_side and 2 * long_side <= max(sites.shape) and sorted(pattern.flat) == [0, 1, 1, 2]:
        return _bin_bayer(sites, pattern, blacks, long_side), shrink_mask(clipped, long_side)
    return shrink(_demosaic(sites, pattern, blacks), long_side), after_demosaicing(clipped, long_side)


def _bin_bayer(sites: np.ndarray, pattern: np.ndarray, blacks: np.ndarray, long_side: int) -> np.ndarray:
    """Shrink by averaging each colour's own sites."""
    height, width = sites.shape
    size = shrunk_size(width, height, long_side)
    planes: list[list[np.ndarray]] = [[], [], []]
    # One buffer serves all four: fresh memory costs more than the arithmetic.
    own = np.empty((height // 2, width // 2), np.float32)
    for (row, column), colour in np.ndenumerate(pattern):
        own[:] = sites[row::2, column::2][: height // 2, : width // 2]
        plane = _average_sites(own, (column, row), (width, height), size)
        planes[colour].append(plane - blacks[row, column])
    return np.dstack([sum(same) / len(same) for same in planes])


def _demosaic(sites: np.ndarray, pattern: np.ndarray, blacks: np.ndarray) -> np.ndarray:
    """Bilinear, for any pattern. The cleverer methods are not additive across lights."""
    import cv2

    def blur(plane: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(plane, -1, (1, 2, 1), (1, 2, 1))

    height, width = sites.shape
    colours = np.empty((height, width, pattern.max() + 1), np.float32)
    layout = None
    for top in range(0, height, _BAND_ROWS):
        first = max(top - 1, 0)
        band = sites[first : top + _BAND_ROWS + 1]
        # Nearly all bands have the same layout, so what follows from it is worked out once.
        if layout != (first % len(pattern), len(band)):
            layout = first % len(pattern), len(band)
            owners, black = (tiled(np.roll(each, -first, axis=0), band.shape) for each in (pattern, blacks))
            owned = [(owners == colour).view(np.uint8) for colour in range(colours.shape[2])]
            weights = [1 / np.maximum(blur(own.astype(np.float32)), 1) for own in owned]
        band = band - black
        planes = [
            cv2.copyTo(band, own, blur(band * own) * weight)
            for own, weight in zip(owned, weights, strict=True)
        ]
        colours[top : top + _BAND_ROWS] = np.atleast_3d(cv2.merge(planes))[top - first :][:_BAND_ROWS]
    return colours


def tiled(pattern: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A pattern (rows, columns, ...) repeated over a picture's height and width."""
    repeats = (-(-shape[0] // pattern.shape[0]), -(-shape[1] // pattern.shape[1]))
    return np.tile(pattern, repeats + (1,) * (pattern.ndim - 2))[: shape[0], : shape[1]]


def fill_in(sites: np.ndarray, bad: np.ndarray) -> None:
    """Give each bad site the mean of the good ones two steps away, which have its colour."""
    rows, columns = np.nonzero(bad)
    near_rows, near_columns = rows[:, None] + (-2, 2, 0, 0), columns[:, None] + (0, 0, -2, 2)
    good = np.pad(~bad, 2)[near_rows + 2, near_columns + 2]
    near = sites[near_rows % bad.shape[0], near_columns % bad.shape[1]]
    sites[rows, columns] = (near * good).sum(axis=1) / np.maximum(good.sum(axis=1), 1)


def clipped_sites(sites: np.ndarray, level: float) -> np.ndarray:
    """bool (H, W), from (H, W) or (H, W, C)."""
    if sites.max() < level:
        return np.zeros(sites.shape[:2], bool)
    return any_channel(np.atleast_3d(sites >= level))


def after_demosaicing(clipped: np.ndarray, long_side: int | None) -> np.ndarray:
    """Interpolation hands a clipped value on to the neighbours."""
    import cv2

    return shrink_mask(cv2.dilate(clipped.view(np.uint8), None).view(bool), long_side)


def _average_sites(
    sites: np.ndarray, first: tuple[int, int], full: tuple[int, int], size: tuple[int, int]
) -> np.ndarray:
    """Shrink every second pixel of a `full` picture, from (x, y) `first`, as if it were the whole."""
    import cv2

    covered = 2 * np.array(sites.shape[::-1])
    scale = full / covered
    # A colour's sites lie half a pixel off the centres of their cells, which would fringe edges.
    offset = (scale - 1) / 2 + (0.5 - np.array(first)) * size / covered
    return cv2.warpAffine(
        cv2.resize(sites, size, interpolation=cv2.INTER_AREA),
        np.column_stack([np.diag(scale), offset]),
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
