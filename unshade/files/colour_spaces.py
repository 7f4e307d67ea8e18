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
def linear_profile(primaries: Chromaticities = SRGB_PRIMARIES) -> bytes:
    red, green, blue, white = ([*primaries[at : at + 2], 1.0] for at in range(0, 8, 2))
    return _undated(imagecodecs.cms_profile("rgb", whitepoint=white, primaries=red + green + blue, gamma=1.0))


@cache
def srgb_profile() -> bytes:
    return _undated(imagecodecs.cms_profile("srgb"))


def _undated(profile: bytes) -> bytes:
    """Without the time of its making, so that equal pictures are equal files."""
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]


def from_primaries(primaries: Chromaticities, curve: Curve | None = None) -> Space:
    return Space(curve, from_profile(linear_profile(primaries)).matrix)


def power(exponent: float) -> Curve:
    return lambda stored: np.maximum(stored, 0) ** np.float32(exponent)


def from_code_points(primaries: int, transfer: int) -> Space:
    """From the numbers of ITU-T H.273, in a HEIC's `nclx` or a PNG's `cICP`.

    Unspecified values and the video curves count as sRGB, which is how viewers show stills.
    """
    curves = {4: power(2.2), 5: power(2.8), 8: None, 16: _undo_pq, 18: _undo_hlg}
    gamuts = {9: REC2020_PRIMARIES, 12: P3_PRIMARIES}
    return from_primaries(gamuts.get(primaries, SRGB_PRIMARIES), curves.get(transfer, srgb_to_linear))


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
    # A profile's numbers are rounded, so its primaries are never quite sRGB's.
    has_srgb_primaries = np.allclose(matrix, np.eye(3), atol=2e-3)
    white_at_one = matrix / matrix.sum(axis=1, keepdims=True)
    return Space(None if _is_straight(curve) else curve, None if has_srgb_primaries else white_at_one)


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
            "its colour profile is damaged. Say what it holds with --force-encoding linear or srgb."
        ) from None
