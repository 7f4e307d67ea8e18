"""Random shapes about a unit in radius, each a list of quad grids."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.patterns import log_uniform, noise, relief


@dataclass(frozen=True)
class Grid:
    points: np.ndarray
    """(rows, columns, 3)."""
    uv: np.ndarray
    """(rows, columns, 2): where each point falls on a pattern."""


Shape = list[Grid]


def placed(shape: Shape, scale: object = 1.0, turn: object = (0, 0, 0), at: object = (0, 0, 0)) -> Shape:
    """Scaled, turned about the axis `turn` by its length, then moved."""
    rotation = cv2.Rodrigues(np.asarray(turn, float))[0]
    return [replace(g, points=(g.points * np.asarray(scale)) @ rotation.T + np.asarray(at)) for g in shape]


def _unit_square(rows: int, columns: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))


def _heights(field: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return cv2.resize(field.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


def panel() -> Shape:
    """A flat square in the xy plane."""
    uv = _unit_square(2, 2)
    return [Grid(np.dstack([2 * uv - 1, np.zeros((2, 2))]), uv)]


def sheet(rng: Generator, detail: int, depth: float = 1.0) -> Shape:
    """A square of cloth, paper, plaster or relief in the xy plane."""
    uv = _unit_square(detail, detail)
    height = relief(rng) + rng.choice([0, 0.5]) * relief(rng).T
    return [Grid(np.dstack([2 * uv - 1, 2 * depth * _heights(height, detail, detail)]), uv)]


def box(rng: Generator, detail: int = 0) -> Shape:
    (face,) = placed(panel(), at=(0, 0, 1))
    turns = [(0, quarter * np.pi / 2, 0) for quarter in range(4)] + [(np.pi / 2, 0, 0), (-np.pi / 2, 0, 0)]
    return [replace(placed([face], turn=turn)[0], uv=face.uv + rng.random(2)) for turn in turns]


def _revolved(radius: np.ndarray, height: np.ndarray) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, radius.shape[1])
    radius = np.hstack([radius[:, :-1], radius[:, :1]])
    return np.dstack([radius * np.sin(angle), np.broadcast_to(height, radius.shape), -radius * np.cos(angle)])


def blob(rng: Generator, detail: int) -> Shape:
    """Anything from a cushion or a fruit to a rock."""
    latitude = np.linspace(0, np.pi, detail)[:, None]
    ball = _revolved(np.sin(latitude).repeat(2 * detail, 1), np.cos(latitude))
    squareness = rng.choice([2, 2, 2, 3, 5, 10])
    radius = (np.abs(ball) ** squareness).sum(2) ** (-1 / squareness)
    waves = np.sin(ball @ rng.normal(0, rng.uniform(1, 3), (3, 8)) + rng.uniform(0, 7, 8)).sum(2)
    radius *= np.exp(waves * rng.uniform(0, 0.09 if squareness < 4 else 0.015))
    if rng.random() < 0.65:
        carving = np.hstack([_heights(relief(rng), detail, detail)] * 2)
        carving[:, -1] = carving[:, 0]
        radius += 2.5 * np.sin(latitude) * carving
    points = ball * radius[..., None]
    return [Grid(points, points @ [[0.45, 0], [0, 0.45], [0.25, 0.2]])]


def vessel(rng: Generator, detail: int) -> Shape:
    """A cup, can, bottle or vase, with its inside."""
    height = np.linspace(-1, 1, detail)[:, None]
    profile = _heights(noise(rng, log_uniform(rng, 0.7, 3), falloff=6)[:, :1], detail, 1)
    radius = rng.uniform(0.4, 0.8) * np.exp(
        profile * rng.choice([0, 0.1, 0.25]) + height * rng.normal(0, 0.15)
    )
    radius = radius + rng.choice([0, 0, 2]) * _heights(relief(rng), detail, detail)
    outside, inside = _revolved(radius, height), _revolved(radius * 0.92, height)
    opening = rng.choice([0, 1])
    rim = np.stack([outside[-1], inside[-1] * [opening, 1, opening]])
    uv = _unit_square(detail, detail) * [2, 1]
    return [Grid(outside, uv), Grid(inside, uv * 0), Grid(rim, uv[:2] * 0)]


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
    return [Grid(points, _unit_square(detail, 16) * [0.3, 1])]


def figure(rng: Generator, detail: int) -> Shape:
    """A toy or a carving: a body with lumps and limbs, painted as one piece."""
    parts = placed(blob(rng, detail), rng.uniform(0.4, 0.75, 3), rng.normal(size=3))
    for _ in range(rng.integers(3, 9)):
        at = rng.normal(size=3)
        at *= rng.uniform(0.4, 0.75) / np.linalg.norm(at)
        parts += placed(blob(rng, detail // 2), rng.uniform(0.1, 0.42, 3), rng.normal(size=3), at)
    return [Grid(g.points, g.points @ [[0.45, 0], [0, 0.45], [0.25, 0.2]]) for g in parts]


def foliage(rng: Generator, detail: int) -> Shape:
    uv = _unit_square(7, 3)
    across, along = 2 * uv[..., 0] - 1, 2 * uv[..., 1] - 1
    leaf = [
        Grid(np.dstack([0.4 * across * (1.01 - along**2), along, 0.3 * (along**2 + across**2)]), uv * 0.3)
    ]
    size = rng.uniform(0.2, 0.5)
    leaves = [placed(leaf, size, rng.normal(0, 2, 3), rng.normal(0, 0.4, 3)) for _ in range(int(9 / size))]
    return [grid for (grid,) in leaves]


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
