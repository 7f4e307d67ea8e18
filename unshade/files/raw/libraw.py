"""A RAW file as LibRaw reads it. It is asked only for the sensor's own colours."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rawpy

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.colour_spaces import LINEAR
from unshade.files.formats import is_cut_raw, why_not_raw
from unshade.files.photo import refuse_oversized
from unshade.files.raster.decoding import linear_at
from unshade.files.raw import mosaic
from unshade.files.raw.colour import as_balance, newer_camera_matrix, srgb_from_camera
from unshade.files.raw.mosaic import Box, Sensed

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_ZERO_MARKS_DEAD_SITES = (".rw2", ".rwl")
# LibRaw numbers the second green 3.
_COLOUR_OF_INDEX = np.array([0, 1, 2, 1], np.uint8)


@contextmanager
def open_libraw(path: Path) -> Iterator[rawpy.RawPy]:
    try:
        # Given a name, LibRaw reads only what it needs, but it takes no name that is not UTF-8.
        with path.open("rb") as file, rawpy.imread(str(path) if str(path).isprintable() else file) as raw:
            refuse_oversized(raw.sizes.raw_width, raw.sizes.raw_height)
            # LibRaw would complain aloud, or fill the rest in.
            if is_cut_raw(path):
                raise rawpy.LibRawDataError
            yield raw
    except rawpy.LibRawError:
        raise UnshadeError(why_not_raw(path)) from None


def visible_area(raw: rawpy.RawPy) -> Box:
    sizes = raw.sizes
    return Box(sizes.left_margin, sizes.top_margin, sizes.width, sizes.height)


@dataclass
class LibRawSensor:
    """Ask for `sense` and `matrix` last: developing overwrites the sizes and the orientation in `raw`."""

    raw: rawpy.RawPy
    path: Path
    legacy: bool
    crop: Box | None = None
    """Among all the sensor's sites, in place of the maker's own crop."""
    linear = True

    def __post_init__(self) -> None:
        sizes, area = self.raw.sizes, visible_area(self.raw)
        self.orientation = _ORIENTATION_OF_FLIP[sizes.flip]
        self.box = area.within(area)
        crop = self.crop or Box(
            sizes.crop_left_margin, sizes.crop_top_margin, sizes.crop_width, sizes.crop_height
        )
        crop = crop.within(area)
        # A crop that LibRaw does not know is empty, and now and then it is a preview's.
        is_known = self.crop or (2 * crop.width > area.width and 2 * crop.height > area.height)
        # LibRaw holds Fuji's diagonal grid in an N by N - 1 array, and turns it by 45 degrees.
        is_diagonal = sizes.height == sizes.width - 1
        if is_known and not is_diagonal and not self.legacy:
            self.box = crop
        self.is_resampled = is_diagonal or sizes.pixel_aspect != 1
        if self.is_resampled:
            with open_libraw(self.path) as other:
                height, width = _develop(other).shape[:2]
            self.box = self.box.scaled(width / area.width, height / area.height)

    @property
    def size(self) -> tuple[int, int]:
        return self.box.size

    def settings(self) -> dict[str, Any]:
        shot = self.raw.other
        return {
            "iso": exif.positive(shot.iso_speed),
            "aperture": exif.positive(shot.aperture),
            "shutter": exif.positive(shot.shutter_speed),
            "focal_length": exif.positive(shot.focal_length),
            "taken": shot.timestamp if shot.timestamp.year > 1970 else None,
        }

    def balance(self) -> tuple[float, ...]:
        for candidate in (self.raw.camera_whitebalance, self.raw.daylight_whitebalance):
            gains = candidate[: self.raw.num_colors]
            if all(gain > 0 for gain in gains):
                return as_balance(gains)
        return (1.0,) * self.raw.num_colors

    def matrix(self) -> np.ndarray:
        """(3, colours), for balanced colours: the file's own matrix, or else that of its camera."""
        raw, colours = self.raw, self.raw.num_colors
        if colours == 1:
            return np.ones((3, 1))
        if (newer := newer_camera_matrix(self.path)) is not None:
            return srgb_from_camera(newer)
        if raw.color_matrix[0, 0] > 0.125:
            return raw.color_matrix[:, :colours]
        if raw.rgb_xyz_matrix[:colours].any(axis=1).all():
            return srgb_from_camera(raw.rgb_xyz_matrix[:colours])
        matrix = _observed_matrix(raw)
        if np.allclose(matrix, np.eye(3, colours), atol=0.01) and not self.legacy:
            camera = exif.settings(exif.read_tags(self.path)).get("camera", "its camera")
            raise UnshadeError(
                f"LibRaw has no colour matrix for {camera}, so its colours would be wrong. "
                "Upgrade rawpy, or convert the file to DNG."
            )
        return matrix

    def sense(self, long_side: int | None) -> Sensed:
        raw, box = self.raw, self.box
        black, white = min(raw.black_level_per_channel), raw.white_level
        stated = min(
            [white, *(level for level in raw.camera_white_level_per_channel or () if level > white / 2)]
        )
        ceiling = mosaic.clipping_level(
            raw.raw_image_visible, black, white, (stated - black) / (white - black)
        )
        if (indices := self._bayer_indices()) is not None:
            sites, blacks = raw.raw_image_visible[box.slices], np.take(raw.black_level_per_channel, indices)
            if self.path.suffix.lower() in _ZERO_MARKS_DEAD_SITES:
                mosaic.fill_in(sites, sites == 0)
            clipped = mosaic.clipped_sites(sites, int(black + ceiling * (white - black)))
            colours, clipped = mosaic.to_colours(sites, _COLOUR_OF_INDEX[indices], clipped, long_side, blacks)
            colours /= white - black
            return Sensed(colours, clipped, ceiling)
        developed = np.atleast_3d(_develop(raw))[box.slices]
        clipped = mosaic.after_demosaicing(mosaic.clipped_sites(developed, int(ceiling * 65535)), long_side)
        return Sensed(linear_at(developed, LINEAR, long_side), clipped, ceiling)

    def _bayer_indices(self) -> np.ndarray | None:
        """LibRaw's numbers for the first four sites of an ordinary mosaic, which we develop in less time."""
        raw = self.raw
        # Phase One's black level and flat field are applied only as LibRaw develops.
        if self.path.suffix.lower() in (".iiq", ".cap", ".tif") or raw.raw_type != rawpy.RawType.Flat:
            return None
        pattern = np.asarray(raw.raw_pattern)
        if raw.num_colors != 3 or self.is_resampled or pattern.shape != (2, 2):
            return None
        return mosaic.pattern_at(mosaic.pattern_at(pattern, visible_area(raw)), self.box)


def _develop(raw: rawpy.RawPy, space: rawpy.ColorSpace = rawpy.ColorSpace.raw) -> np.ndarray:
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


def _observed_matrix(raw: rawpy.RawPy) -> np.ndarray:
    """For some old cameras LibRaw has a matrix that it does not tell, so see what it does to the picture."""
    before = _develop(raw)[::8, ::8].reshape(-1, raw.num_colors).astype(float)
    after = _develop(raw, rawpy.ColorSpace.sRGB)[::8, ::8].reshape(-1, 3)
    unclipped = ((after > 0) & (after < 65535)).all(axis=1)
    change = np.linalg.lstsq(before[unclipped], (after - before[:, :3])[unclipped], rcond=1e-4)[0]
    return np.eye(3, before.shape[1]) + change.T
