"""Random shapes about a unit in radius, for the things in a scene."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.meshes import Material, Shape, grid, joined, placed, unit_square
from unshade.render.patterns import log_uniform, noise, relief

Span = tuple[float, float]
_WRAP = np.array([[0.45, 0], [0, 0.45], [0.25, 0.2]])
"""Projects a pattern through a lump, so that it has no seam."""


def _heights(field: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return cv2.resize(field.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


def panel() -> Shape:
    """A flat square in the xy plane."""
    uv = unit_square(2, 2)
    return [grid(np.dstack([2 * uv - 1, np.zeros((2, 2))]), uv)]


def sheet(rng: Generator, detail: int, depth: float = 1.0) -> Shape:
    """A square of cloth, paper, plaster or relief in the xy plane."""
    uv = unit_square(detail, detail)
    height = relief(rng) + rng.choice([0, 0.5]) * relief(rng).T
    return [grid(np.dstack([2 * uv - 1, 2 * depth * _heights(height, detail, detail)]), uv)]


_TURNS = [(0, quarter * np.pi / 2, 0) for quarter in range(4)] + [(np.pi / 2, 0, 0), (-np.pi / 2, 0, 0)]
_CUBE = joined([placed(placed(panel(), at=(0, 0, 1)), turn=turn)[0] for turn in _TURNS])


def box(rng: Generator) -> Shape:
    """A cube with another part of the pattern on each side."""
    return [replace(_CUBE, uv=_CUBE.uv + rng.random((6, 2)).repeat(4, 0))]


def slab(material: Material, x: Span, y: Span, z: Span) -> Shape:
    """The box that reaches from the first to the second number along each axis."""
    low, high = np.array([x, y, z], np.float32).T
    return [replace(_CUBE, points=low + (_CUBE.points + 1) / 2 * (high - low), material=material)]


def revolved(radius: np.ndarray, height: np.ndarray) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, radius.shape[1])
    radius = np.hstack([radius[:, :-1], radius[:, :1]])
    return np.dstack([radius * np.sin(angle), np.broadcast_to(height, radius.shape), -radius * np.cos(angle)])


def blob(rng: Generator, detail: int) -> Shape:
    """Anything from a cushion or a fruit to a rock."""
    latitude = np.linspace(0, np.pi, detail)[:, None]
    ball = revolved(np.sin(latitude).repeat(2 * detail, 1), np.cos(latitude))
    squareness = rng.choice([2, 2, 2, 3, 5, 10])
    radius = (np.abs(ball) ** squareness).sum(2) ** (-1 / squareness)
    waves = np.sin(ball @ rng.normal(0, rng.uniform(1, 3), (3, 8)) + rng.uniform(0, 7, 8)).sum(2)
    radius *= np.exp(waves * rng.uniform(0, 0.09 if squareness < 4 else 0.015))
    if rng.random() < 0.65:
        carving = np.hstack([_heights(relief(rng), detail, detail)] * 2)
        carving[:, -1] = carving[:, 0]
        radius += 2.5 * np.sin(latitude) * carving
    points = ball * radius[..., None]
    return [grid(points, points @ _WRAP)]


def vessel(rng: Generator, detail: int) -> Shape:
    """A cup, can, bottle or vase, with its inside."""
    height = np.linspace(-1, 1, detail)[:, None]
    profile = _heights(noise(rng, log_uniform(rng, 0.7, 3), falloff=6)[:, :1], detail, 1)
    radius = rng.uniform(0.4, 0.8) * np.exp(
        profile * rng.choice([0, 0.1, 0.25]) + height * rng.normal(0, 0.15)
    )
    radius = radius + rng.choice([0, 0, 2]) * _heights(relief(rng), detail, detail)
    outside, inside = revolved(radius, height), revolved(radius * 0.92, height)
    opening = rng.choice([0, 1])
    rim = np.stack([outside[-1], inside[-1] * [opening, 1, opening]])
    uv = unit_square(detail, detail) * [2, 1]
    return [grid(outside, uv), grid(inside, uv * 0), grid(rim, uv[:2] * 0)]


def cord(rng: Generator, detail: int) -> Shape:
    """A cable, handle, stem or limb."""
    along = np.linspace(0, 1, detail)[:, None]
    phases = along * rng.uniform(1, 9, (3, 1, 3)) + rng.uniform(0, 7, (3, 1, 3))
    path = 0.45 * np.sin(phases).sum(0)
    heading = np.gradient(path, axis=0)
    side = np.cross(heading, rng.normal(size=3))
    frame = np.stack([side, np.cross(heading, side)], 1)
    frame /= np.linalg.norm(frame, axis=2, keepdims=True)
    angle = np.linspace(0, 2 * np.pi, 16)
    radius = log_uniform(rng, 0.03, 0.25) * np.sin(np.pi * along).clip(1e-4) ** 0.3
    points = path[:, None] + radius[..., None] * (np.stack([np.cos(angle), np.sin(angle)], 1) @ frame)
    return [grid(points, unit_square(detail, 16) * [0.3, 1])]


def figure(rng: Generator, detail: int) -> Shape:
    """A toy or a carving: a body with lumps and limbs, painted as one piece."""
    parts = placed(blob(rng, detail), rng.uniform(0.4, 0.75, 3), rng.normal(size=3))
    for _ in range(rng.integers(3, 9)):
        at = rng.normal(size=3)
        at *= rng.uniform(0.4, 0.75) / np.linalg.norm(at)
        parts += placed(blob(rng, detail // 2), rng.uniform(0.1, 0.42, 3), rng.normal(size=3), at)
    return [replace(part, uv=part.points @ _WRAP) for part in parts]


def foliage(rng: Generator, detail: int) -> Shape:
    uv = unit_square(7, 3)
    across, along = 2 * uv[..., 0] - 1, 2 * uv[..., 1] - 1
    leaf = [
        grid(np.dstack([0.4 * across * (1.01 - along**2), along, 0.3 * (along**2 + across**2)]), uv * 0.3)
    ]
    size = rng.uniform(0.2, 0.5)
    leaves = [placed(leaf, size, rng.normal(0, 2, 3), rng.normal(0, 0.4, 3)) for _ in range(int(9 / size))]
    return [joined([leaf for (leaf,) in leaves])]


def _tilted_sheet(rng: Generator, detail: int) -> Shape:
    return placed(sheet(rng, 2 * detail, 1.5), 1, rng.normal(0, 0.4, 3))


def _carton(rng: Generator, detail: int) -> Shape:
    return placed(box(rng), rng.uniform(0.2, 0.9, 3))


_THINGS: list[Callable[[Generator, int], Shape]] = [
    *(blob, blob, figure, figure, figure, vessel, vessel),
    *(_carton, _carton, _tilted_sheet, _tilted_sheet, cord, foliage),
]


def thing(rng: Generator, detail: int) -> Shape:
    """Any one object; `detail` is about the number of vertices across it."""
    return _THINGS[rng.integers(len(_THINGS))](rng, detail)
