"""What a DNG's tags say, with the specification's defaults."""

from typing import Any

import numpy as np
import tifffile

from unshade.errors import UnshadeError
from unshade.files.colour_spaces import XYZ_FROM_SRGB
from unshade.files.formats import runs_past_end, sensor_pages
from unshade.files.photo import refuse_oversized
from unshade.files.raw.colour import as_balance, srgb_from_camera
from unshade.files.raw.mosaic import Box

_TRANSPARENCY_MASK = 4
_NEWEST_VERSION = [1, 7, 1, 0]
# By EXIF's numbers for light sources, the nearest to D65 first.
_DAYLIGHTS = (21, 20, 22, 23, 1, 9, 10, 4)
# tifffile does not know these by name.
_CODES = {
    "ColumnInterleaveFactor": 52547,
    "ColorMatrix3": 52531,
    "CalibrationIlluminant3": 52529,
    "CameraCalibration3": 52530,
}


class DngTags:
    def __init__(self, tiff: tifffile.TiffFile):
        self.first = tiff.pages.first
        version = self.numbers("DNGBackwardVersion", 1, page=self.first).astype(int).tolist()
        if version > _NEWEST_VERSION:
            raise UnshadeError(
                f"it needs a reader of DNG {version[0]}.{version[1]}, and unshade reads up to 1.7. "
                "Convert it to an earlier version of DNG."
            )
        # Previews and denoised copies may be sensor data too. The original is of type 0.
        self.page = min(sensor_pages(tiff), key=lambda page: page.subfiletype)
        refuse_oversized(self.page.imagewidth, self.page.imagelength)
        if runs_past_end(self.page):
            raise EOFError
        masks = (page for page in self.first.pages or () if page.aspage().subfiletype == _TRANSPARENCY_MASK)
        self.transparency = next(masks, None)

    def has(self, name: str) -> bool:
        return _CODES.get(name, name) in self.page.tags

    def stored(self, name: str, page: Any = None) -> bytes:
        """A tag's bytes, from the sensor's page or else the first. tifffile cuts long lists of fractions."""
        if not (tag := self._tag(name, page)):
            return b""
        file = self.first.parent.filehandle
        file.seek(tag.valueoffset)
        return file.read(tag.valuebytecount)

    def numbers(self, name: str, default: Any = (), page: Any = None) -> np.ndarray:
        if not (tag := self._tag(name, page)):
            return np.array(default, float).ravel()
        count, kind = tag.dataformat
        values = np.frombuffer(self.stored(name, page), self.first.parent.byteorder + kind).astype(float)
        return values[::2] / np.where(values[1::2], values[1::2], 1) if count == "2" else values

    def whole(self, name: str, default: Any = ()) -> list[int]:
        return np.rint(self.numbers(name, default)).astype(int).tolist()

    def _tag(self, name: str, page: Any) -> Any:
        key = _CODES.get(name, name)
        return (page or self.page).tags.get(key) or self.first.tags.get(key)

    @property
    def active_area(self) -> Box:
        top, left, bottom, right = self.whole(
            "ActiveArea", (0, 0, self.page.imagelength, self.page.imagewidth)
        )
        return Box(left, top, right - left, bottom - top)

    @property
    def crop(self) -> Box:
        """What an editor shows at first, among all the sensor's sites."""
        area = self.active_area
        size = self.numbers("DefaultCropSize", area.size)
        top, left, bottom, right = self.numbers("DefaultUserCrop", (0, 0, 1, 1))
        corner = self.numbers("DefaultCropOrigin", (0, 0)) + size * (left, top) + area[:2]
        crop = Box(*np.rint([*corner, *size * (right - left, bottom - top)]).astype(int).tolist())
        return crop if min(crop.within(area).size) > 0 else area

    @property
    def pattern(self) -> np.ndarray | None:
        """Which colour each site has, from the corner of the active area. None if each has them all."""
        if self.page.photometric != tifffile.PHOTOMETRIC.CFA:
            return None
        planes = self.whole("CFAPlaneColor", (0, 1, 2))
        colours = [planes.index(colour) for colour in self.whole("CFAPattern")]
        return np.array(colours, np.uint8).reshape(self.whole("CFARepeatPatternDim", (2, 2)))

    @property
    def colours(self) -> int:
        return self.page.samplesperpixel if self.pattern is None else int(self.pattern.max()) + 1

    @property
    def calibrations(self) -> dict[int, int]:
        """The light under which each of its colour matrices was measured, by their numbers."""
        held = [n for n in (3, 2, 1) if self.numbers(f"ColorMatrix{n}").any()]
        return {n: self.whole(f"CalibrationIlluminant{n}", 0)[0] for n in held}

    def balance(self) -> tuple[float, ...]:
        neutral = self.numbers("AsShotNeutral")
        if len(neutral) != self.colours or not (neutral > 0).all():
            x, y = self.numbers("AsShotWhiteXY", (0.3127, 0.3290))
            neutral = self._camera_from_xyz() @ (x, y, 1 - x - y)
        return as_balance(1 / neutral)

    def matrix(self) -> np.ndarray:
        return np.ones((3, 1)) if self.colours == 1 else srgb_from_camera(self._camera_from_xyz())

    def _camera_from_xyz(self) -> np.ndarray:
        """The calibration that is nearest to daylight, as LibRaw takes for other RAW files."""
        colours, light_of = self.colours, self.calibrations
        if not light_of or colours == 1:
            return np.eye(3)[np.arange(colours) % 3] @ np.linalg.inv(XYZ_FROM_SRGB)
        best = min(light_of, key=lambda n: (*_DAYLIGHTS, light_of[n]).index(light_of[n]))
        calibration = self.numbers(f"CameraCalibration{best}", np.eye(colours)).reshape(colours, colours)
        analogue = np.diag(self.numbers("AnalogBalance", np.ones(colours)))
        return analogue @ calibration @ self.numbers(f"ColorMatrix{best}").reshape(colours, 3)
