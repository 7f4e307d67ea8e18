"""Square fields from 0 to 1 that serve as ink and as relief alike.

Each appears in both roles, so that a network cannot tell paint from form by outline alone.
"""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 256
_Y, _X = np.indices((SIDE, SIDE), np.float32) / SIDE


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise(rng: Generator, cycles: float, *, stretch: float = 1.0, falloff: float = 4.0) -> np.ndarray:
    """Periodic noise of unit variance, with features about 1/`cycles` wide; low `falloff` is rough."""
    across, down = np.fft.rfftfreq(SIDE, 1 / SIDE), np.fft.fftfreq(SIDE, 1 / SIDE)[:, None]
    spectrum = (1 + (across**2 + (down * stretch) ** 2) / cycles**2) ** (-falloff / 2)
    spectrum[0, 0] = 0
    field = np.fft.irfft2(spectrum * np.exp(2j * np.pi * rng.random(spectrum.shape)))
    return (field / field.std()).astype(np.float32)


def _edge(field: np.ndarray, sharpness: float) -> np.ndarray:
    return np.clip(0.5 + field * sharpness, 0, 1)


def blotches(rng: Generator) -> np.ndarray:
    field = noise(rng, log_uniform(rng, 1.5, 25), falloff=rng.uniform(2, 6))
    return _edge(field - rng.uniform(0, 1.5), log_uniform(rng, 1, 30))


def stripes(rng: Generator) -> np.ndarray:
    wobble = noise(rng, 3) * rng.choice([0, 0, 0.01, 0.03])
    return _edge(np.sin(2 * np.pi * rng.integers(2, 20) * (_X + wobble)) - rng.uniform(0, 0.9), 8)


def tiles(rng: Generator) -> np.ndarray:
    """Checks, tiles and bricks, with or without joints."""
    down = _Y * rng.integers(3, 16)
    across = _X * rng.integers(3, 12) + rng.choice([0, 0.5]) * (down.astype(int) % 2)
    row, column = down.astype(int), across.astype(int)
    tones: list[np.ndarray] = [(row + column) % 2, rng.random((16, 16))[row, column], np.zeros_like(row)]
    style = rng.integers(3)
    joint = rng.uniform(0.04, 0.15) if style == 2 or rng.random() < 0.4 else 0
    return np.where((down % 1 < joint) | (across % 1 < joint), 1, tones[style]).astype(np.float32)


def wood(rng: Generator) -> np.ndarray:
    rings = (_X * rng.uniform(4, 20) + noise(rng, 3, stretch=3) * rng.uniform(0.2, 1.5)) % 1
    return np.clip(0.6 * rings**2 + 0.15 * noise(rng, 50, stretch=15) + 0.2, 0, 1)


def weave(rng: Generator) -> np.ndarray:
    threads = 2 * np.pi * rng.integers(16, 50)
    slubs = noise(rng, 60, stretch=10) + noise(rng, 60, stretch=10).T
    return np.clip(0.5 + 0.3 * np.sin(threads * _X) * np.sin(threads * _Y) + 0.12 * slubs, 0, 1)


def marble(rng: Generator) -> np.ndarray:
    return np.exp(-np.abs(noise(rng, rng.uniform(2, 8), falloff=2.2)) * rng.uniform(2, 12))


def writing(rng: Generator) -> np.ndarray:
    page, row = np.zeros((SIDE, SIDE), np.uint8), 0.0
    while row < SIDE:
        scale = log_uniform(rng, 0.3, 1.8)
        row += scale * rng.uniform(28, 50)
        words = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 40))
        corner, stroke = (int(rng.integers(-20, 90)), int(row)), int(rng.integers(1, int(2 + 2 * scale)))
        cv2.putText(page, words, corner, int(rng.integers(8)), scale, 255, stroke, cv2.LINE_AA)
    return page / np.float32(255)


def strokes(rng: Generator) -> np.ndarray:
    """Lines as of a pen or a brush."""
    page, width = np.zeros((SIDE, SIDE), np.uint8), log_uniform(rng, 1, 9)
    for _ in range(int(log_uniform(rng, 3, 30))):
        heading = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.1), 0.2, int(rng.integers(5, 60))))
        path = rng.uniform(0, SIDE, 2) + 4 * np.cumsum([np.cos(heading), np.sin(heading)], 1).T
        tone, stroke = int(rng.integers(190, 256)), max(1, round(width * rng.uniform(0.7, 1.3)))
        cv2.polylines(page, [(path * 16).astype(np.int32)], False, tone, stroke, cv2.LINE_AA, 4)
    return page / np.float32(255)


def cutouts(rng: Generator) -> np.ndarray:
    """Discs, panels and shards of every size, laid over each other."""
    page, solid = np.zeros((SIDE, SIDE), np.uint8), rng.random() < 0.5
    largest, shape = log_uniform(rng, 5, 90), rng.integers(3)
    for _ in range(int(log_uniform(rng, 4, 12) * 90 / largest)):
        centre, radius = rng.integers(0, SIDE, 2), largest * rng.uniform(0.2, 1, 2)
        tone = 255 if solid else int(rng.integers(256))
        outline = [
            cv2.ellipse2Poly(
                centre.tolist(), radius.astype(int).tolist(), int(rng.integers(180)), 0, 360, 10
            ),
            centre + radius * [[-1, -1], [1, -1], [1, 1], [-1, 1]],
            centre + radius * rng.normal(0, 0.8, (4, 2)),
        ][shape]
        cv2.fillPoly(page, [outline.astype(np.int32)], tone, cv2.LINE_AA)
    return page / np.float32(255)


_PATTERNS: list[Callable[[Generator], np.ndarray]] = [
    *(blotches, blotches, stripes, tiles, wood, weave, marble),
    *(writing, writing, strokes, strokes, cutouts, cutouts),
]


def pattern(rng: Generator) -> np.ndarray:
    return _PATTERNS[rng.integers(len(_PATTERNS))](rng).astype(np.float32)


def relief(rng: Generator) -> np.ndarray:
    """Heights for a surface one unit wide: folds, creases, carving, embossing or roughness."""
    style = rng.integers(6)
    if style == 0:
        cycles = log_uniform(rng, 3, 14)
        height = noise(rng, cycles, stretch=rng.uniform(2, 8), falloff=6)
    elif style == 1:
        height = _crumpled(rng)
    elif style == 2:
        height = np.abs(noise(rng, log_uniform(rng, 3, 25), stretch=rng.uniform(1, 4), falloff=6))
    elif style == 3:
        height = cv2.GaussianBlur(pattern(rng), (0, 0), rng.uniform(0.8, 2.5))
    else:
        height = noise(rng, log_uniform(rng, 2, 40), falloff=rng.uniform(2.2, 5))
    slope = SIDE * np.hypot(*np.gradient(height)).std() + 1e-3
    return (height - height.mean()) * rng.choice([-1, 1]) * log_uniform(rng, 0.06, 0.45) / slope


def _crumpled(rng: Generator) -> np.ndarray:
    height = np.zeros((SIDE, SIDE), np.float32)
    for _ in range(int(log_uniform(rng, 8, 70))):
        (x, y), angle, reach = rng.random(2).tolist(), rng.uniform(0, np.pi), log_uniform(rng, 0.08, 0.5)
        across = (_X - x) * float(np.cos(angle)) + (_Y - y) * float(np.sin(angle))
        along = (_Y - y) * float(np.cos(angle)) - (_X - x) * float(np.sin(angle))
        height += rng.normal() * np.maximum(reach - 1.6 * np.abs(across) - 0.6 * np.abs(along), 0)
    return height
