"""From a sensor's mosaic to its own colours at every pixel, with white at 1 and no balance."""

from pathlib import Path

import numpy as np
import rawpy

from unshade.files.colour_spaces import LINEAR
from unshade.files.raster.decoding import any_channel, linear_at
from unshade.image.resize import shrink_mask, shrunk_size


def sensor_colours(
    raw: rawpy.RawPy, path: Path, long_side: int | None, ceiling: float
) -> tuple[np.ndarray, np.ndarray]:
    """float32 (H, W, colours), and where any site reached `ceiling`."""
    if long_side and 2 * long_side <= max(raw.sizes.width, raw.sizes.height) and _is_plain_bayer(raw, path):
        return _bin(raw, long_side, ceiling)
    return _demosaic(raw, long_side, ceiling)


def has_square_grid(raw: rawpy.RawPy) -> bool:
    """LibRaw resamples oblong pixels, and Fuji's diagonal grid, which it holds in an N by N - 1 array."""
    sizes = raw.sizes
    return sizes.pixel_aspect == 1 and sizes.height != sizes.width - 1


def _is_plain_bayer(raw: rawpy.RawPy, path: Path) -> bool:
    # Phase One's black level and flat field are applied only as LibRaw develops.
    if path.suffix.lower() in (".iiq", ".cap", ".tif") or raw.raw_type != rawpy.RawType.Flat:
        return False
    return raw.num_colors == 3 and has_square_grid(raw) and np.asarray(raw.raw_pattern).shape == (2, 2)


def develop(raw: rawpy.RawPy, space: rawpy.ColorSpace = rawpy.ColorSpace.raw) -> np.ndarray:
    return raw.postprocess(
        # The cleverer methods are not additive across lights.
        demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
        output_color=space,
        user_wb=[1, 1, 1, 1],
        user_flip=0,
        gamma=(1, 1),
        no_auto_bright=True,
        adjust_maximum_thr=0.0,
        highlight_mode=rawpy.HighlightMode.Clip,
        output_bps=16,
    )


def _demosaic(raw: rawpy.RawPy, long_side: int | None, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    import cv2

    developed = np.atleast_3d(develop(raw))
    clipped = any_channel(developed >= int(ceiling * 65535))
    # Interpolation hands a clipped value on to the neighbours.
    clipped = cv2.dilate(clipped.view(np.uint8), None).view(bool)
    return linear_at(developed, LINEAR, long_side), shrink_mask(clipped, long_side)


def _bin(raw: rawpy.RawPy, long_side: int, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    """At half size or less there is nothing to interpolate: average each colour's own sites."""
    mosaic, blacks = raw.raw_image_visible, raw.black_level_per_channel
    height, width = mosaic.shape
    size = shrunk_size(width, height, long_side)
    span = raw.white_level - min(blacks)
    planes: list[list[np.ndarray]] = [[], [], []]
    # One buffer serves all four: fresh memory costs more than the arithmetic.
    sites = np.empty((height // 2, width // 2), np.float32)
    for row, column in np.ndindex(2, 2):
        index = raw.raw_color(row + raw.sizes.top_margin, column + raw.sizes.left_margin)
        sites[:] = mosaic[row::2, column::2][: height // 2, : width // 2]
        plane = _average_sites(sites, (column, row), (width, height), size)
        planes[1 if index == 3 else index].append((plane - blacks[index]) / span)
    colours = np.dstack([sum(same) / len(same) for same in planes])
    level = int(min(blacks) + ceiling * span)
    if mosaic.max() < level:
        return colours, np.zeros(size[::-1], bool)
    return colours, shrink_mask(mosaic >= level, long_side)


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
