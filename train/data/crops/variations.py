"""Paint and relief that are added to a render each time that it is drawn, so that it never looks the same."""

import cv2
import numpy as np
from numpy.random import Generator

from train.data.crops.windows import gains, tinted, white_of
from unshade.render.patterns import log_uniform


def swell(like: np.ndarray, rng: Generator, knots: int = 3) -> np.ndarray:
    """A smooth field (H, W) of about unit size, like a lamp's falloff."""
    values = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(values, like.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def two_toned(reflectance: np.ndarray, rng: Generator) -> np.ndarray:
    """Broad patches of darker paint, crisp, brushed or blended, as on toys, signs and packaging."""
    field = swell(reflectance, rng, round(log_uniform(rng, 2, 10))) - rng.uniform(-0.6, 0.6)
    field += swell(reflectance, rng, int(rng.integers(10, 60))) * rng.choice([0, 0, 0.03, 0.15])
    cover = np.clip(field * log_uniform(rng, 2.5, 70), 0, 1)[..., None]
    ink = gains(rng, log_uniform(rng, 0.08, 0.5)) * log_uniform(rng, 0.08, 0.7)
    return reflectance + cover * tinted(reflectance, ink - 1)


def dyed(reflectance: np.ndarray, rng: Generator) -> np.ndarray:
    """An uneven coat of pigment, as on fruit, wood or a glaze, which darkens as it colours."""
    field = swell(reflectance, rng, round(log_uniform(rng, 2, 8))) + rng.uniform(-0.5, 0.8)
    field += swell(reflectance, rng, round(log_uniform(rng, 12, 100))) * log_uniform(rng, 0.01, 0.25)
    thickness = 1 + np.tanh(field * log_uniform(rng, 1, 15))
    absorbed = log_uniform(rng, 0.2, 1.1) / gains(rng, log_uniform(rng, 0.08, 0.35))
    return reflectance * np.exp(cv2.transform(thickness, -absorbed[:, None]))


def fine_relief(shading: np.ndarray, rng: Generator) -> np.ndarray:
    """The factor from bumps too small for the renderer's meshes, which grazing light brings out."""
    height = swell(shading, rng, round(len(shading) * log_uniform(rng, 0.3, 1)))
    across, down = rng.normal(0, log_uniform(rng, 0.04, 0.25), 2).tolist()
    slope = cv2.filter2D(height, -1, np.array([[0, -down, 0], [-across, 0, across], [0, down, 0]]))
    lit = np.minimum(shading[..., 1] / white_of(shading), 1)
    patchy = np.exp(0.4 * swell(shading, rng, 4))
    return np.exp(np.tanh(slope * patchy * (1.2 - lit) * lit / (lit + 0.05)))[..., None]
