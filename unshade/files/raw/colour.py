"""What a RAW file says about its sensor's colours: balance, matrix and where they clip."""

import numpy as np
import rawpy

from unshade.files.raw.sensor import develop

_XYZ_FROM_SRGB = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
# Sensors level off a little below the white that they declare.
_CLIPPED = 0.99


def as_shot(raw: rawpy.RawPy) -> tuple[float, ...]:
    """Gains that leave green as it is."""
    for candidate in (raw.camera_whitebalance, raw.daylight_whitebalance):
        gains = candidate[: raw.num_colors]
        if all(gain > 0 for gain in gains):
            return tuple(gain / (gains[1] if len(gains) == 3 else min(gains)) for gain in gains)
    return (1.0,) * raw.num_colors


def srgb_from_camera(raw: rawpy.RawPy, is_dng: bool) -> np.ndarray:
    """(3, colours), for balanced colours: the file's own matrix, or else LibRaw's for that camera."""
    colours = raw.num_colors
    if colours == 1:
        return np.ones((3, 1))
    if raw.color_matrix[0, 0] > 0.125:
        return raw.color_matrix[:, :colours]
    camera_from_srgb = raw.rgb_xyz_matrix[:colours] @ _XYZ_FROM_SRGB
    if not camera_from_srgb.any(axis=1).all():
        return np.eye(3, colours) if is_dng else _observed_matrix(raw)
    return np.linalg.pinv(camera_from_srgb / camera_from_srgb.sum(axis=1, keepdims=True))


def _observed_matrix(raw: rawpy.RawPy) -> np.ndarray:
    """For some old cameras LibRaw has a matrix that it does not tell, so see what it does to the picture."""
    before = develop(raw)[::8, ::8].reshape(-1, raw.num_colors).astype(float)
    after = develop(raw, rawpy.ColorSpace.sRGB)[::8, ::8].reshape(-1, 3)
    unclipped = ((after > 0) & (after < 65535)).all(axis=1)
    change = np.linalg.lstsq(before[unclipped], (after - before[:, :3])[unclipped], rcond=1e-4)[0]
    return np.eye(3, before.shape[1]) + change.T


def clipping_level(raw: rawpy.RawPy) -> float:
    """The share of the full range from which a value counts as clipped."""
    black, white = min(raw.black_level_per_channel), raw.white_level
    stated = [level for level in raw.camera_white_level_per_channel or () if level > white / 2]
    return _CLIPPED * (min([white, *stated]) - black) / (white - black)


def whiten_highlights(colours: np.ndarray, clipped: np.ndarray, gains: np.ndarray, ceiling: float) -> None:
    """Raise a clipped colour to the brightest after balance. Left alone, burnt-out white turns magenta."""
    burnt = colours[clipped]
    brightest = (burnt * gains).max(axis=1, keepdims=True)
    colours[clipped] = np.where(burnt >= ceiling, brightest / gains, burnt)
