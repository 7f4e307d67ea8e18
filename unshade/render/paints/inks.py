"""Colours, and abstract patterns in two inks with a grain."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.patterns import SIDE, log_uniform, noise, pattern

_DESIGNS = 400


def inked(uv: np.ndarray, rng: Generator, plain: float, texels: float | None = None) -> np.ndarray:
    """Reflectance (N, 3) at `uv` (N, 2), or one colour. About the share `plain` carry no pattern.

    `texels` is how many of the pattern's pixels make one unit of `uv`.
    """
    ground = colour(rng)
    if rng.random() < plain * 0.5:
        return ground
    # Sized by what is in view, so that a pattern is neither lost in a pixel nor wider than the frame.
    fitting = np.sqrt(len(uv)) / (3.5 * uv[:: len(uv) // 500 + 1].std(0).mean() + 0.05)
    texels = min(texels, 1.5 * fitting) if texels else fitting * log_uniform(rng, 0.3, 1.1)
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    layers = sampled(design(int(rng.integers(_DESIGNS))), turned(uv, angle, texels) + rng.integers(SIDE))
    first, second, grain = layers.T[..., None]
    coat = ground
    if rng.random() > plain * 0.6:
        coat = coat + first * (_ink(rng, ground) - coat)
        if rng.random() < 0.5:
            coat += second * (_ink(rng, ground) - coat)
    return coat * np.exp(grain * (log_uniform(rng, 0.005, 0.15) * tint(rng, 0.2)))


@lru_cache(maxsize=_DESIGNS)
def design(number: int) -> np.ndarray:
    """Two layers of ink and a grain. Ink often keeps to patches, as labels and markings do."""
    rng = np.random.default_rng([number, 4])
    layers = [pattern(rng), pattern(rng).T]
    for layer in layers:
        if rng.random() < 0.35:
            layer *= np.clip(20 * noise(rng, 2, falloff=6), 0, 1)
    grain = noise(rng, log_uniform(rng, 6, 120), stretch=rng.choice([1, 1, 8]), falloff=rng.uniform(1, 3))
    return np.dstack([*layers, grain])


def grain(xy: np.ndarray, rng: Generator, strength: float, texels: float = 250) -> np.ndarray:
    """(N, 1): a factor near 1, for surfaces that are not quite even."""
    layers = sampled(design(int(rng.integers(_DESIGNS // 8))), xy * np.float32(texels))
    return np.exp(layers[:, 2:] * np.float32(strength))


def turned(uv: np.ndarray, angle: float, scale: float = 1) -> np.ndarray:
    cosine, sine = scale * np.cos(angle), scale * np.sin(angle)
    return uv @ np.array([[cosine, sine], [-sine, cosine]], np.float32)


def sampled(texture: np.ndarray, at: np.ndarray, border: int = cv2.BORDER_REFLECT) -> np.ndarray:
    """A texture (H, W, C) at the pixel coordinates `at` (N, 2), repeated without end."""
    rows = np.zeros((len(at) // SIDE + 1, SIDE, 2), np.float32)  # remap takes no side longer than 32767
    rows.reshape(-1, 2)[: len(at)] = at
    period = 2 * np.tile(texture.shape[1::-1], (SIDE, 1)).astype(np.float32)
    rows -= period * np.floor(rows / period)
    found = cv2.remap(texture, rows, None, cv2.INTER_LINEAR, borderMode=border)
    return found.reshape(-1, texture.shape[2])[: len(at)]


def tint(rng: Generator, strength: float) -> np.ndarray:
    return np.exp(rng.normal(0, strength, 3)).astype(np.float32)


def colour(rng: Generator, lightness: float | None = None, vivid: float | None = None) -> np.ndarray:
    """Mostly pale and often warm, as made things and natural ones are."""
    vivid = vivid or rng.choice([0.02, 0.15, 0.4, 0.9])
    warmth = np.exp(np.array([1, 0, -1.3]) * rng.choice([0, rng.uniform(0, min(0.7, 3 * vivid))]))
    hue = tint(rng, vivid) * warmth
    return (hue / hue.max() * (lightness or 0.05 + 0.85 * rng.random())).astype(np.float32)


def _ink(rng: Generator, ground: np.ndarray) -> np.ndarray:
    """Another colour, or a darker or lighter shade of the same, which only form can give away."""
    if rng.random() < 0.55:
        return colour(rng) * np.float32(rng.choice([0.3, 1, 1]))
    shade = ground * tint(rng, 0.08) * log_uniform(rng, 0.08, 2.5)
    return shade / max(1, shade.max() / 0.9)
