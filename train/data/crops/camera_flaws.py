"""What a real camera does to an image, for rendered ones to suffer too."""

import cv2
import numpy as np
from numpy.random import Generator

from unshade.image.colour import srgb_to_linear, to_display
from unshade.render.patterns import log_uniform

_LEVELS = np.linspace(0, 1, 256)
_NOISE = np.random.default_rng(0).standard_normal(1 << 20, np.float32)  # slicing beats drawing


def photographed(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Noise, then for half the images clipping, a tone curve, sharpening and JPEG. White is near 1."""
    shot, read = log_uniform(rng, 0.001, 0.025), log_uniform(rng, 0.0001, 0.002)
    noise = _noise(image.size, rng).reshape(image.shape)
    if rng.random() < 0.5:  # demosaicing spreads the noise over neighbours
        noise = 2 * cv2.GaussianBlur(noise, (3, 3), 0.6)
    image = image + noise * np.sqrt(image * shot**2 + read**2)
    if rng.random() < 0.5:
        return image
    exposure = log_uniform(rng, 0.4, 1.4) if rng.random() < 0.82 else log_uniform(rng, 0.02, 0.3)
    contrast = rng.choice([0, rng.uniform(0, 0.06)])
    curve = np.rint(255 * (_LEVELS - contrast * np.sin(2 * np.pi * _LEVELS))).astype(np.uint8)
    shown = cv2.LUT(to_display(image * exposure), curve)
    if rng.random() < 0.3:
        amount = rng.uniform(0.2, 0.8)
        shown = cv2.addWeighted(shown, 1 + amount, cv2.GaussianBlur(shown, (5, 5), 1), -amount, 0)
    if rng.random() < 0.7:
        _, jpeg = cv2.imencode(
            ".jpg", shown[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 99))]
        )
        shown = cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)
    return cv2.LUT(shown, srgb_to_linear(_LEVELS) / exposure)


def _noise(count: int, rng: Generator) -> np.ndarray:
    if count >= len(_NOISE):
        return rng.standard_normal(count, np.float32)
    start = rng.integers(len(_NOISE) - count)
    return _NOISE[start : start + count]
