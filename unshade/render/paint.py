"""Reflectance for a traced scene: each object gets a ground colour, two inks and a grain."""

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.patterns import SIDE, log_uniform, noise, pattern
from unshade.render.trace import Trace

_MOST_DESIGNS = 6


def paint(traced: Trace, rng: Generator, plain: float = 0.3) -> np.ndarray:
    """A new paint job, (H, W, 3), in which about the share `plain` of the objects carry no pattern."""
    reflectance = np.full((*traced.objects.shape, 3), 0.5, np.float32)
    numbers = np.unique(traced.objects[traced.objects > 0])
    designs = [_design(rng) for _ in range(min(len(numbers), _MOST_DESIGNS))]
    for turn, number in enumerate(numbers):
        here = traced.objects == number
        ground = _colour(rng)
        if rng.random() < plain * 0.5:
            reflectance[here] = ground
            continue
        first, second, grain = _sampled(designs[turn % len(designs)], traced.uv[here], rng)
        coat = ground * np.ones_like(first)
        if rng.random() > plain * 0.6:
            coat += first * (_ink(rng, ground) - coat)
            coat += second * rng.integers(2) * (_ink(rng, ground) - coat)
        reflectance[here] = coat * np.exp(grain * log_uniform(rng, 0.005, 0.15) * _tint(rng, 0.2))
    reflectance = cv2.resize(reflectance, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return reflectance.clip(0.01, 0.95)


def _design(rng: Generator) -> np.ndarray:
    """Two layers of ink and a grain. Ink often keeps to patches, as labels and markings do."""
    layers = [pattern(rng), pattern(rng).T]
    for layer in layers:
        if rng.random() < 0.35:
            layer *= np.clip(20 * noise(rng, 2, falloff=6), 0, 1)
    grain = noise(rng, log_uniform(rng, 6, 120), stretch=rng.choice([1, 1, 8]), falloff=rng.uniform(1, 3))
    return np.dstack([*layers, grain])


def _sampled(design: np.ndarray, uv: np.ndarray, rng: Generator) -> np.ndarray:
    """The design's three layers at each of `uv` (N, 2), as (3, N, 1)."""
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    # Sized by what is in view, so that a pattern is neither lost in a pixel nor wider than the frame.
    texels = np.sqrt(len(uv)) / (3.5 * uv.std(0).mean() + 0.05) * log_uniform(rng, 0.3, 1.1)
    turn = texels * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    at = ((uv @ turn + rng.uniform(0, SIDE, 2)) % (2 * SIDE)).astype(np.float32)
    rows = np.resize(at, (len(at) // SIDE + 1, SIDE, 2))  # remap takes no side longer than 32767
    found = cv2.remap(design, rows, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return found.reshape(-1, 3)[: len(uv)].T[..., None]


def _tint(rng: Generator, strength: float) -> np.ndarray:
    return np.exp(rng.normal(0, strength, 3)).astype(np.float32)


def _colour(rng: Generator) -> np.ndarray:
    """Mostly pale and often warm, as made things and natural ones are."""
    warmth = np.exp(np.array([1, 0, -1.3]) * rng.choice([0, rng.uniform(0, 0.7)]))
    colour = _tint(rng, rng.choice([0.02, 0.15, 0.4, 0.9])) * warmth
    return (colour / colour.max() * (0.05 + 0.85 * rng.random())).astype(np.float32)


def _ink(rng: Generator, ground: np.ndarray) -> np.ndarray:
    """Another colour, or a darker or lighter shade of the same, which only form can give away."""
    if rng.random() < 0.55:
        return _colour(rng) * rng.choice([0.3, 1, 1])
    shade = ground * _tint(rng, 0.08) * log_uniform(rng, 0.08, 2.5)
    return shade / max(1, shade.max() / 0.9)
