"""RAW files, in proportion to the light that reached the sensor.

LibRaw is asked only for the sensor's own colours. White balance and the colour matrix are applied
here in float, because LibRaw would clip after them, and follow each frame's own tag.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rawpy

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.photo import Header, Photo, PhotoInfo, refuse_oversized
from unshade.files.raster import any_channel, to_srgb_primaries
from unshade.sizes import shrink, shrink_mask, shrunk_size

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_XYZ_FROM_SRGB = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
# Sensors level off a little below the white that they declare.
_CLIPPED = 0.99


def raw_header(path: Path) -> Header:
    with _opened(path) as raw:
        sizes = raw.sizes
        return Header((sizes.width, sizes.height), _ORIENTATION_OF_FLIP[sizes.flip], True, False)


def probe_raw(path: Path) -> PhotoInfo:
    with _opened(path) as raw:
        return _info(raw, path).turned(_ORIENTATION_OF_FLIP[raw.sizes.flip])


def read_raw(path: Path, long_side: int | None, balance: Sequence[float] | None) -> tuple[Photo, int]:
    """The photograph as stored, and the orientation that its file asks for."""
    with _opened(path) as raw:
        orientation = _ORIENTATION_OF_FLIP[raw.sizes.flip]
        info, matrix, ceiling = _info(raw, path), _srgb_from_camera(raw), _ceiling(raw)
        gains = np.array(balance or info.balance, np.float32)
        if len(gains) != raw.num_colors:
            raise UnshadeError("its sensor has other colours than the scene's. Keep one camera to a scene.")
        if long_side and 2 * long_side <= max(info.size) and _is_plain_bayer(raw, path):
            colours, clipped = _bin(raw, long_side, ceiling)
        else:
            colours, clipped = _demosaic(raw, long_side, ceiling)
    _whiten_highlights(colours, clipped, gains, ceiling)
    pixels = to_srgb_primaries(colours, matrix * gains)
    return Photo(pixels, clipped, np.ones_like(clipped), info), orientation


@contextmanager
def _opened(path: Path) -> Iterator[rawpy.RawPy]:
    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            refuse_oversized(raw.sizes.raw_width, raw.sizes.raw_height)
            yield raw
    except rawpy.LibRawError:
        advice = "Copy it again, or convert it to DNG."
        if path.suffix.lower() == ".nef":
            advice = "Copy it again. If it is High Efficiency RAW, set the camera to lossless compression."
        raise UnshadeError(f"it is damaged, cut short, or in no format that can be read. {advice}") from None


def _info(raw: rawpy.RawPy, path: Path) -> PhotoInfo:
    sizes, shot = raw.sizes, raw.other
    height, width = (sizes.height, sizes.width) if _has_square_grid(raw) else _develop(raw).shape[:2]
    settings = {
        "iso": exif.positive(shot.iso_speed),
        "aperture": exif.positive(shot.aperture),
        "shutter": exif.positive(shot.shutter_speed),
        "focal_length": exif.positive(shot.focal_length),
        "taken": shot.timestamp if shot.timestamp.year > 1970 else None,
    } | exif.settings(exif.read_tags(path))
    return PhotoInfo(width, height, raw=True, linear=True, balance=_as_shot(raw), **settings)


def _as_shot(raw: rawpy.RawPy) -> tuple[float, ...]:
    """Gains that leave green as it is."""
    for candidate in (raw.camera_whitebalance, raw.daylight_whitebalance):
        gains = candidate[: raw.num_colors]
        if all(gain > 0 for gain in gains):
            return tuple(gain / (gains[1] if len(gains) == 3 else min(gains)) for gain in gains)
    return (1.0,) * raw.num_colors


def _srgb_from_camera(raw: rawpy.RawPy) -> np.ndarray:
    """(3, colours), for balanced colours: the file's own matrix, or else LibRaw's for that camera."""
    colours = raw.num_colors
    if colours == 1:
        return np.ones((3, 1))
    if raw.color_matrix[0, 0] > 0.125:
        return raw.color_matrix[:, :colours]
    camera_from_srgb = raw.rgb_xyz_matrix[:colours] @ _XYZ_FROM_SRGB
    if not camera_from_srgb.any(axis=1).all():
        return np.eye(3, colours)
    return np.linalg.pinv(camera_from_srgb / camera_from_srgb.sum(axis=1, keepdims=True))


def _ceiling(raw: rawpy.RawPy) -> float:
    """The share of the full range from which a value counts as clipped."""
    black, white = min(raw.black_level_per_channel), raw.white_level
    stated = [level for level in raw.camera_white_level_per_channel or () if level > white / 2]
    return _CLIPPED * (min([white, *stated]) - black) / (white - black)


def _has_square_grid(raw: rawpy.RawPy) -> bool:
    """LibRaw resamples oblong pixels, and Fuji's diagonal grid, which it holds in an N by N - 1 array."""
    sizes = raw.sizes
    return sizes.pixel_aspect == 1 and sizes.height != sizes.width - 1


def _is_plain_bayer(raw: rawpy.RawPy, path: Path) -> bool:
    # Phase One's black level and flat field are applied only as LibRaw develops.
    if path.suffix.lower() in (".iiq", ".cap", ".eip", ".tif") or raw.raw_type != rawpy.RawType.Flat:
        return False
    return raw.num_colors == 3 and _has_square_grid(raw) and raw.raw_pattern.shape == (2, 2)


def _develop(raw: rawpy.RawPy) -> np.ndarray:
    return raw.postprocess(
        # The cleverer methods are not additive across lights.
        demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
        output_color=rawpy.ColorSpace.raw,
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

    developed = np.atleast_3d(_develop(raw))
    clipped = any_channel(developed >= int(ceiling * 65535))
    # Interpolation hands a clipped value on to the neighbours.
    clipped = cv2.dilate(clipped.view(np.uint8), None).view(bool)
    return shrink(np.divide(developed, 65535, dtype=np.float32), long_side), shrink_mask(clipped, long_side)


def _bin(raw: rawpy.RawPy, long_side: int, ceiling: float) -> tuple[np.ndarray, np.ndarray]:
    """At half size or less there is nothing to interpolate: average each colour's own sites."""
    import cv2

    mosaic, blacks = raw.raw_image_visible, raw.black_level_per_channel
    height, width = mosaic.shape
    size = shrunk_size(width, height, long_side)
    span = raw.white_level - min(blacks)
    planes: list[list[np.ndarray]] = [[], [], []]
    for row, column in np.ndindex(2, 2):
        sites = mosaic[row::2, column::2].astype(np.float32)
        plane = cv2.resize(sites, size, interpolation=cv2.INTER_AREA)
        # Each colour's sites lie half a pixel off the centre of their cell: move them back.
        to_plane = np.zeros((2, 3))
        for axis, (phase, full, count) in enumerate(
            zip((column, row), (width, height), sites.shape[::-1], strict=True)
        ):
            scale = full / (2 * count)
            to_plane[axis, axis] = scale
            to_plane[axis, 2] = (scale - 1) / 2 + (0.5 - phase) * size[axis] / (2 * count)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        plane = cv2.warpAffine(plane, to_plane, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        index = raw.raw_color(row + raw.sizes.top_margin, column + raw.sizes.left_margin)
        planes[1 if index == 3 else index].append((plane - blacks[index]) / span)
    colours = cv2.merge([sum(same) / len(same) for same in planes])
    return colours, shrink_mask(mosaic >= int(min(blacks) + ceiling * span), long_side)


def _whiten_highlights(colours: np.ndarray, clipped: np.ndarray, gains: np.ndarray, ceiling: float) -> None:
    """Raise a clipped colour to the brightest after balance. Left alone, burnt-out white turns magenta."""
    burnt = colours[clipped]
    brightest = (burnt * gains).max(axis=1, keepdims=True)
    colours[clipped] = np.where(burnt >= ceiling, brightest / gains, burnt)
