"""How bright an image is, so that no method depends on the exposure."""

import numpy as np

WHITE_PERCENTILE = 99.5
DARK_FRACTION = 0.015
"""Below this share of an image's white, a logarithm would show mostly noise."""
_SAMPLES = 50_000
_LAMP = 4


def white_level(image: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The value that stands for white in (H, W) or (H, W, C), inside the mask. It is 1 for a black image."""
    inside = image.reshape(-1, *image.shape[2:]) if mask is None else image[mask]
    white = np.percentile(inside[:: len(inside) // _SAMPLES + 1], WHITE_PERCENTILE) if len(inside) else 0
    return float(white) if white > 0 else 1.0


def surface_white(image: np.ndarray, mask: np.ndarray) -> float:
    """The `white_level` without lamps and windows, which are small and far brighter than all the rest."""
    inside = image[mask]
    inside = inside[:: len(inside) // _SAMPLES + 1].ravel()
    limit = _LAMP * np.percentile(inside, 97) if len(inside) else 0
    return white_level(inside[inside <= limit] if limit > 0 else inside)


def floored(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The image in units of its white, with dark pixels raised to `DARK_FRACTION`."""
    return np.maximum(image / np.float32(surface_white(image, mask)), np.float32(DARK_FRACTION))


def sample(picture: np.ndarray) -> np.ndarray:
    """Enough pixels for a statistic, (N, C), from the same places in any picture of this size."""
    height, width = picture.shape[:2]
    if height * width <= _SAMPLES:
        return picture.reshape(-1, picture.shape[2])
    rows, columns = np.random.default_rng(0).integers((height, width), size=(_SAMPLES, 2)).T
    return picture[rows, columns]
