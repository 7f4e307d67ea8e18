"""A few of a large picture's pixels, for statistics that need not see them all."""

import numpy as np

_SAMPLES = 50_000


def sample(picture: np.ndarray) -> np.ndarray:
    """Pixels enough for a statistic, (N, C), from the same places in any picture of this size."""
    height, width = picture.shape[:2]
    if height * width <= _SAMPLES:
        return picture.reshape(-1, picture.shape[2])
    rows, columns = np.random.default_rng(0).integers((height, width), size=(_SAMPLES, 2)).T
    return picture[rows, columns]
