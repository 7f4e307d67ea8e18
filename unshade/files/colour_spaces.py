"""Colour spaces: from a file's profile or tags to linear light with sRGB primaries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import imagecodecs
import numpy as np

from unshade.errors import UnshadeError
from unshade.image.colour import srgb_to_linear

# x and y of red, green, blue and white.
Chromaticities = tuple[float, ...]
SRGB_PRIMARIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290)
ADOBE_PRIMARIES = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290)
P3_PRIMARIES = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.3127, 0.3290)
REC2020_PRIMARIES = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)
ACES_AP0_PRIMARIES = (0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.0770, 0.32168, 0.33767)
ACES_AP1_PRIMARIES = (0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767)
XYZ_PRIMARIES = (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3)

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def _xyz_from_rgb(primaries: Chromaticities) -> np.ndarray:
    x, y = np.reshape(primaries, (4, 2)).T
    colours = np.array([x, y, 1 - x - y])
    return colours[:, :3] * np.linalg.solve(colours[:, :3], colours[:, 3] / y[3])


XYZ_FROM_SRGB = _xyz_from_rgb(SRGB_PRIMARIES)

Curve = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Space:
    curve: Curve | None = None
    """Stored RGB (H, W, 3), with white at 1, to linear. None where it is linear already."""
    matrix: np.ndarray | None = None
    """Then to sRGB primaries. None where it has them already."""
    per_channel: bool = True
    """Whether the curve treats each channel by itself, so that a table can stand for it."""


LINEAR = Space()
SRGB = Space(srgb_to_linear)


@cache
def linear_profile() -> bytes:
    red, green, blue, white = ([*SRGB_PRIMARIES[at : at + 2], 1.0] for at in range(0, 8, 2))
    return _undated(imagecodecs.cms_profile("rgb", whitepoint=white, primaries=red + green + blue, gamma=1.0))


@cache
def srgb_profile() -> bytes:
    return _undated(imagecodecs.cms_profile("srgb"))


def _undated(profile: bytes) -> bytes:
    """Without the time of its making, so that equal pictures are equal files."""
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def from_primaries(primaries: Chromaticities, curve: Curve | None = None) -> Space:
    """The white of `primaries` becomes sRGB's, as in a relative colorimetric conversion."""
    source = _xyz_from_rgb(primaries)
    # XYZ itself has no white to adapt: its numbers are the colours as measured.
    if not np.allclose(primaries, XYZ_PRIMARIES, atol=1e-3):
        cones = (_BRADFORD @ XYZ_FROM_SRGB.sum(axis=1)) / (_BRADFORD @ source.sum(axis=1))
        source = np.linalg.solve(_BRADFORD, cones[:, None] * _BRADFORD @ source)
    matrix = np.linalg.solve(XYZ_FROM_SRGB, source)
    return Space(curve, None if _is_identity(matrix) else matrix)


def luminance_weights(primaries: Chromaticities) -> np.ndarray:
    return _xyz_from_rgb(primaries)[1]


def _is_identity(matrix: np.ndarray) -> bool:
    """A file's numbers are rounded, so its primaries are never quite sRGB's."""
    return bool(np.allclose(matrix, np.eye(3), atol=2e-3))


def power(exponent: float) -> Curve:
    return lambda stored: np.maximum(stored, 0) ** np.float32(exponent)


def from_code_points(primaries: int, transfer: int) -> Space:
    """From the numbers of ITU-T H.273, as HEIC, AVIF, JPEG XL and PNG files give them.

    Unspecified values and the video curves count as sRGB, which is how viewers show stills.
    """
    curves = {4: power(2.2), 5: power(2.8), 8: None, 16: _undo_pq, 17: power(2.6), 18: _undo_hlg}
    gamuts = {
        9: REC2020_PRIMARIES,
        10: XYZ_PRIMARIES,
        11: (*P3_PRIMARIES[:6], 0.314, 0.351),
        12: P3_PRIMARIES,
    }
    return from_primaries(gamuts.get(primaries, SRGB_PRIMARIES), curves.get(transfer, srgb_to_linear))


def from_interop_id(name: str) -> Space | None:
    """From a name of the Color Interop Forum, such as lin_ap1_scene. None if it is not one of those here."""
    curves: dict[str, Curve | None] = {"lin": None, "srgb": srgb_to_linear, "pq": _undo_pq, "hlg": _undo_hlg}
    curves |= {f"g{tenths}": power(tenths / 10) for tenths in (18, 22, 24, 26)}
    gamuts = {
        "rec709": SRGB_PRIMARIES,
        "ap0": ACES_AP0_PRIMARIES,
        "ap1": ACES_AP1_PRIMARIES,
        "p3d65": P3_PRIMARIES,
        "rec2020": REC2020_PRIMARIES,
        "adobergb": ADOBE_PRIMARIES,
        "ciexyzd65": XYZ_PRIMARIES,
        "xyzd65": XYZ_PRIMARIES,
    }
    curve, gamut, *_ = *name.rpartition(":")[2].split("_"), ""
    return from_primaries(gamuts[gamut], curves[curve]) if curve in curves and gamut in gamuts else None


def _undo_pq(stored: np.ndarray) -> np.ndarray:
    """With diffuse white, 203 cd/m², at 1."""
    root = np.maximum(stored, 0) ** (32 / 2523)
    return (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305) * 10000 / 203


def _undo_hlg(stored: np.ndarray) -> np.ndarray:
    """With diffuse white, a signal of 0.75, at 1."""
    bright = (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(stored <= 0.5, stored**2 / 3, bright) / 0.26496256


@lru_cache(maxsize=32)
def from_profile(profile: bytes) -> Space:
    """From an ICC profile.

    Nearly every profile is three curves and a matrix. Measuring those with Little CMS on a few
    colours, rather than sending it every pixel, is many times faster and lets shrinking come first.
    """
    convert = partial(_convert, profile)
    if profile[16:20] == b"GRAY":
        return Space(None if _is_straight(convert) else convert)
    matrix = convert(np.eye(3, dtype=np.float32)[None])[0].T
    inverse = np.linalg.pinv(matrix)

    def curve(stored: np.ndarray) -> np.ndarray:
        return convert(stored) @ inverse.T

    colours = np.random.default_rng(0).random((1, 32, 3), np.float32)
    as_greys = np.stack([curve(colours[..., [c, c, c]])[..., c] for c in range(3)], axis=-1)
    if not np.allclose(curve(colours), as_greys, atol=1e-3):
        return Space(convert, per_channel=False)
    white_at_one = matrix / matrix.sum(axis=1, keepdims=True)
    return Space(None if _is_straight(curve) else curve, None if _is_identity(matrix) else white_at_one)


def _is_straight(curve: Curve) -> bool:
    ramp = np.linspace(0, 1, 17, dtype=np.float32)[None, :, None].repeat(3, axis=2)
    return bool(np.allclose(curve(ramp), ramp, atol=1e-3))


def _convert(profile: bytes, stored: np.ndarray) -> np.ndarray:
    is_grey = profile[16:20] == b"GRAY"
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(stored[..., 0] if is_grey else stored, np.float32),
            profile,
            linear_profile(),
            colorspace="gray" if is_grey else "rgb",
            outcolorspace="rgb",
            intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        )
    except imagecodecs.CmsError:
        raise UnshadeError(
            "its colour profile is damaged. Say how to read it with --force-encoding linear or srgb."
        ) from None
