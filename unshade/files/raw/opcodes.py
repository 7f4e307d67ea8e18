"""A DNG's opcodes: the corrections that it asks of its reader, such as a phone's lens shading."""

import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unshade.errors import UnshadeError
from unshade.files.raw.mosaic import fill_in

_NAMES = (
    "WarpRectilinear", "WarpFisheye", "FixVignetteRadial", "FixBadPixelsConstant", "FixBadPixelsList",
    "TrimBounds", "MapTable", "MapPolynomial", "GainMap", "DeltaPerRow", "DeltaPerColumn", "ScalePerRow",
    "ScalePerColumn", "WarpRectilinear2",
)  # fmt: skip
_OPTIONAL = 1
_VIGNETTE_POINTS = 257

Size = tuple[int, int]


class Opcode(NamedTuple):
    name: str
    parameters: bytes

    @property
    def is_gain(self) -> bool:
        return self.name in ("GainMap", "FixVignetteRadial")

    @property
    def is_warp(self) -> bool:
        return self.name == "WarpRectilinear"

    def apply(self, image: np.ndarray, full: Size) -> None:
        """Change float32 (H, W, planes) in place. It may be a smaller copy of a picture of size `full`."""
        _CORRECTIONS[self.name](image, self.parameters, full)


def read_opcodes(listed: bytes, *, lenient: bool) -> list[Opcode]:
    """Those that can be applied. Any other is refused, unless it is optional or we are `lenient`."""
    opcodes, at = [], 4
    for _ in range(int.from_bytes(listed[:4])):
        code, _, flags, length = struct.unpack_from(">4I", listed, at)
        at += 16 + length
        name = _NAMES[code - 1] if 0 < code <= len(_NAMES) else f"number {code}"
        if name in _CORRECTIONS:
            opcodes.append(Opcode(name, listed[at - length : at]))
        elif not flags & _OPTIONAL and not lenient:
            raise UnshadeError(
                f"it needs the DNG opcode {name}, which unshade cannot apply. "
                "Export it from a RAW editor as a 16-bit TIFF."
            )
    return opcodes


def _area(image: np.ndarray, parameters: bytes, full: Size) -> tuple[slice, slice, slice]:
    """The rows, columns and planes that the first 32 bytes name."""
    top, left, bottom, right, plane, planes, row_step, column_step = struct.unpack_from(">8I", parameters)
    if bottom <= top or right <= left:
        bottom, right, top, left = full[1], full[0], 0, 0
    down, across = image.shape[0] / full[1], image.shape[1] / full[0]
    rows = slice(round(top * down), round(bottom * down), row_step)
    return rows, slice(round(left * across), round(right * across), column_step), slice(plane, plane + planes)


def _map_polynomial(image: np.ndarray, parameters: bytes, full: Size) -> None:
    values = image[_area(image, parameters, full)]
    coefficients = np.frombuffer(parameters, ">f8", offset=36).astype(np.float32)
    for rows in np.array_split(values, 1 + len(values) // 16):
        rows[:] = np.polyval(coefficients[::-1], np.ascontiguousarray(rows))


def _gain_map(image: np.ndarray, parameters: bytes, full: Size) -> None:
    area = _area(image, parameters, full)
    rows, columns, *spacing, top, left, planes = struct.unpack_from(">2I4dI", parameters, 32)
    gains = np.frombuffer(parameters, ">f4", rows * columns * planes, 76).reshape(rows, columns, planes)
    down = _interpolation(image.shape[0], rows, top, spacing[0])[area[0]]
    across = _interpolation(image.shape[1], columns, left, spacing[1])[area[1]]
    for index, plane in enumerate(range(image.shape[2])[area[2]]):
        image[(*area[:2], plane)] *= down @ gains[..., min(index, planes - 1)].astype(np.float32) @ across.T


def _interpolation(pixels: int, points: int, origin: float, spacing: float) -> np.ndarray:
    """(pixels, points): linear weights, for points whose places are shares of the picture's side."""
    places = (((np.arange(pixels) + 0.5) / pixels - origin) / (spacing or 1)).clip(0, points - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(points)), 0).astype(np.float32)


def _fix_vignette(image: np.ndarray, parameters: bytes, full: Size) -> None:
    *coefficients, x, y = struct.unpack_from(">7d", parameters)
    grid = np.linspace(0, 1, _VIGNETTE_POINTS)
    squared = ((grid - x) * full[0]) ** 2 + ((grid[:, None] - y) * full[1]) ** 2
    gains = np.polyval([*coefficients[::-1], 1], squared / squared.max()).astype(np.float32)
    down, across = (_interpolation(side, len(grid), 0, grid[1]) for side in image.shape[:2])
    image *= (down @ gains @ across.T)[..., None]


def _warp_rectilinear(image: np.ndarray, parameters: bytes, full: Size) -> None:
    """It is OpenCV's lens model, with one more factor. Each colour may have its own numbers."""
    import cv2

    numbers = np.frombuffer(parameters, ">f8", offset=4).astype(float)
    lenses, size = numbers[:-2].reshape(-1, 6), np.array(image.shape[1::-1])
    x, y = numbers[-2:] * size - 0.5
    radius = np.hypot(*np.maximum(numbers[-2:], 1 - numbers[-2:]) * size)
    for plane in range(image.shape[2]):
        scale, k1, k2, k3, p1, p2 = lenses[min(plane, len(lenses) - 1)]
        source, target = (np.array([[f, 0, x], [0, f, y], [0, 0, 1]]) for f in (radius * scale, radius))
        distortion = np.array([k1, k2, p1, p2, k3]) / scale
        places = cv2.initUndistortRectifyMap(source, distortion, None, target, size.tolist(), cv2.CV_32FC1)
        image[..., plane] = cv2.remap(
            image[..., plane], *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )


def _fix_constant(image: np.ndarray, parameters: bytes, full: Size) -> None:
    fill_in(image[..., 0], image[..., 0] == int.from_bytes(parameters[:4]))


def _fix_listed(image: np.ndarray, parameters: bytes, full: Size) -> None:
    _, count, _, *listed = np.frombuffer(parameters, ">u4").tolist()
    bad = np.zeros(image.shape[:2], bool)
    bad[listed[: 2 * count : 2], listed[1 : 2 * count : 2]] = True
    for top, left, bottom, right in np.reshape(listed[2 * count :], (-1, 4)):
        bad[top:bottom, left:right] = True
    fill_in(image[..., 0], bad)


_CORRECTIONS: dict[str, Callable[[np.ndarray, bytes, Size], None]] = {
    "WarpRectilinear": _warp_rectilinear,
    "FixVignetteRadial": _fix_vignette,
    "FixBadPixelsConstant": _fix_constant,
    "FixBadPixelsList": _fix_listed,
    "MapPolynomial": _map_polynomial,
    "GainMap": _gain_map,
}
