"""From a sensor's own colours to sRGB's: white balance, the colour matrix and burnt-out highlights."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from unshade.files.colour_spaces import XYZ_FROM_SRGB

# Cameras that are newer than LibRaw 0.22, by the model in their files: from XYZ under D65 to the sensor,
# in ten-thousandths. The numbers are those of LibRaw's development version.
_NEWER_CAMERAS = {
    "Canon EOS C50": (8309, -1786, -1095, -4851, 12736, 2353, -956, 1911, 5534),
    "Canon EOS R50 V": (9089, -1810, -1209, -4294, 12116, 2454, -498, 1862, 4923),
    "Canon EOS R6 Mark III": (8309, -1786, -1095, -4851, 12736, 2353, -956, 1911, 5534),
    "Canon PowerShot V1": (12600, -4747, -2027, -6110, 15868, -29, 110, 479, 6011),
    "DC-S1M2": (10730, -4442, -922, -4478, 12504, 2199, -380, 1198, 6039),
    "DC-S1M2ES": (11333, -4794, -1062, -3912, 12027, 2115, 42, 784, 5904),
    "DC-S1RM2": (9941, -4056, -871, -3745, 11604, 2433, -254, 1132, 5526),
    "DSC-RX1RM3": (9034, -3490, -777, -4004, 11841, 2448, -484, 1352, 5552),
    "GFX100RF": (12806, -5779, -1110, -3546, 11507, 2318, -177, 996, 5715),
    "ILCE-1M2": (10058, -4074, -932, -4777, 12731, 2274, -544, 1282, 6102),
    "ILCE-7M5": (9089, -3577, -787, -3563, 11326, 2557, -114, 928, 5904),
    "ILCE-7RM6": (11765, -5595, -1192, -3689, 11507, 2485, 51, 681, 5731),
    "NIKON Z50_2": (11640, -4829, -1079, -5107, 13006, 2325, -972, 1711, 7380),
    "NIKON Z5_2": (9874, -3784, -823, -4728, 12673, 2286, -648, 1513, 6375),
    "NIKON ZR": (11206, -4286, -941, -4879, 12847, 2251, -745, 1654, 7374),
    "OM-3": (9090, -3591, -756, -3252, 11396, 2109, -318, 1059, 5606),
    "OM-5MarkII": (12008, -5230, -1123, -2265, 10496, 2046, 69, 734, 4938),
    "X-E5": (11809, -5358, -1141, -4248, 12164, 2343, -514, 1097, 5848),
    "X-T30 III": (12836, -5909, -1032, -3087, 11132, 2236, -35, 872, 5330),
}
_HOLDS_THE_MODEL = 4096


def newer_camera_matrix(path: Path) -> np.ndarray | None:
    """rawpy does not tell the model, but every format has it as text near its start."""
    with path.open("rb") as file:
        texts = [text.rstrip() for text in file.read(_HOLDS_THE_MODEL).split(b"\0") if text]
    for model, matrix in _NEWER_CAMERAS.items():
        if any(text.endswith(model.encode()) for text in texts):
            return np.reshape(matrix, (3, 3)) / 10_000
    return None


def srgb_from_camera(camera_from_xyz: np.ndarray) -> np.ndarray:
    """(3, colours), for balanced colours."""
    camera_from_srgb = camera_from_xyz @ XYZ_FROM_SRGB
    return np.linalg.pinv(camera_from_srgb / camera_from_srgb.sum(axis=1, keepdims=True))


def as_balance(gains: Iterable[float]) -> tuple[float, ...]:
    """The same gains, scaled to leave green as it is."""
    each = [float(gain) for gain in gains]
    return tuple(gain / (each[1] if len(each) == 3 else min(each)) for gain in each)


def whiten_highlights(colours: np.ndarray, clipped: np.ndarray, gains: np.ndarray, ceiling: float) -> None:
    """Raise a clipped colour to the brightest after balance. Left alone, burnt-out white turns magenta."""
    burnt = colours[clipped]
    brightest = (burnt * gains).max(axis=1, keepdims=True)
    colours[clipped] = np.where(burnt >= ceiling, brightest / gains, burnt)
