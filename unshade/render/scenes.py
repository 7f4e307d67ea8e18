"""Where the objects, the camera and the lamps stand in each kind of scene. y is up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from unshade.render.patterns import log_uniform
from unshade.render.shapes import Shape, blob, box, panel, placed, sheet, thing

_FLOOR = (-np.pi / 2, 0, 0)


@dataclass(frozen=True)
class Lamp:
    """A glowing square."""

    position: np.ndarray
    target: np.ndarray
    softness: float
    """Its half-width over its distance from the target."""


@dataclass(frozen=True)
class Stage:
    objects: list[Shape]
    eye: np.ndarray
    target: np.ndarray
    field_of_view: float
    lamp: Callable[[Generator], Lamp]


def _direction(azimuth: float, elevation: float) -> np.ndarray:
    return np.array(
        [np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation)]
    )


def _lamp_around(spread: float, low: float, high: float) -> Callable[[Generator], Lamp]:
    def lamp(rng: Generator) -> Lamp:
        position = log_uniform(rng, 5, 16) * _direction(rng.uniform(-spread, spread), rng.uniform(low, high))
        return Lamp(position, np.zeros(3), log_uniform(rng, 0.008, 0.7))

    return lamp


def _surface(rng: Generator, flat: float, depth: float) -> Shape:
    return panel() if rng.random() < flat else sheet(rng, 200, depth)


def _standing(shape: Shape, x: float, y: float, z: float) -> Shape:
    return placed(shape, at=(x, y - min(grid.points[..., 1].min() for grid in shape), z))


def _clutter(rng: Generator, size: float, detail: int) -> Shape:
    turn = rng.normal(size=3) if rng.random() < 0.25 else (0, rng.normal(0, 0.8), 0)
    return placed(thing(rng, detail), size * rng.uniform(0.7, 1.3, 3), turn)


def single_object(rng: Generator) -> Stage:
    """One thing against black."""
    shape = placed(thing(rng, 110), rng.uniform(0.8, 1.2, 3), rng.normal(0, 0.35, 3))
    eye = 7 * _direction(0, rng.uniform(0, 0.4))
    return Stage([shape], eye, np.zeros(3), rng.uniform(12, 19), _lamp_around(1.1, -0.2, 1.1))


def close_up(rng: Generator) -> Stage:
    """Cloth, paper or relief that fills the frame, with little else."""
    objects = [placed(sheet(rng, 256, 1.3), 1.35, (0, 0, rng.uniform(0, 7)))]
    for _ in range(rng.integers(3)):
        objects.append(placed(_clutter(rng, 0.35, 64), at=(*rng.uniform(-1.2, 1.2, 2), 0.2)))
    eye = 5 * _direction(*rng.normal(0, 0.25, 2))
    return Stage(objects, eye, np.zeros(3), rng.uniform(18, 25), _lamp_around(1.3, -1.1, 1.2))


def tabletop(rng: Generator) -> Stage:
    objects = [
        placed(_surface(rng, 0.55, 0.25), 4.5, _FLOOR),
        placed(_surface(rng, 0.55, 0.5), (6, 4, 4), at=(0, 3, -3)),
    ]
    for _ in range(rng.integers(3, 12)):
        x, z = rng.uniform(-1.7, 1.7, 2)
        objects.append(_standing(_clutter(rng, log_uniform(rng, 0.25, 0.8), 56), x, -0.02, z))
    eye = 7 * _direction(rng.normal(0, 0.15), rng.uniform(0.25, 1.1))
    return Stage(objects, eye, np.array([0, 0.4, 0]), rng.uniform(16, 32), _lamp_around(1.3, 0.25, 1.3))


def room(rng: Generator) -> Stage:
    half = np.array([rng.uniform(1.6, 3), rng.uniform(1.2, 1.6), rng.uniform(2, 3.2)])
    shell = placed(box(rng), half, at=(0, half[1], 0))
    objects = [shell[:4], shell[4:5], shell[5:]]
    for _ in range(rng.integers(2, 6)):
        objects.append(_on_wall(rng, half))
    for _ in range(rng.integers(4, 9)):
        objects += _furniture(rng, rng.uniform(-0.85, 0.85) * half[0], rng.uniform(-0.9, 0.1) * half[2])

    def lamp(rng: Generator) -> Lamp:
        position = half * [rng.uniform(-0.7, 0.7), rng.uniform(0.9, 1.6), rng.uniform(0.3, 0.75)]
        target = half * [rng.uniform(-1, 1), rng.uniform(0, 1.2), -0.7]
        return Lamp(position, target, log_uniform(rng, 0.004, 0.15))

    eye = np.array([rng.uniform(-0.6, 0.6) * half[0], rng.uniform(1, 1.9), 0.6 * half[2]])
    target = half * [rng.uniform(-0.7, 0.7), rng.uniform(0.3, 0.7), -0.7]
    return Stage(objects, eye, target, rng.uniform(28, 65), lamp)


def _on_wall(rng: Generator, half: np.ndarray) -> Shape:
    """A picture, a cupboard or a curtain."""
    if rng.random() < 0.35:
        shape = placed(
            sheet(rng, 128, 1.5), (rng.uniform(0.4, 1), rng.uniform(0.6, 1.2), 0.8), at=(0, 0, 0.1)
        )
    else:
        shape = placed(box(rng), (*rng.uniform(0.15, 0.7, 2), log_uniform(rng, 0.01, 0.35)))
    side = rng.choice([-1, 0, 0, 1])
    distance, width = (half[0], half[2]) if side else (half[2], half[0])
    shape = placed(shape, at=(rng.uniform(-0.8, 0.8) * width, rng.uniform(0.8, 1.9), -distance))
    return placed(shape, turn=(0, side * np.pi / 2, 0))


def _furniture(rng: Generator, x: float, z: float) -> list[Shape]:
    """A cabinet, a table, shelves or a seat, with things on it."""
    width, depth, height = rng.uniform(0.25, 0.8), rng.uniform(0.2, 0.45), rng.uniform(0.35, 1.1)
    style, tops = rng.integers(4), [height]
    if style == 0:
        body = placed(box(rng), (width, height / 2, depth), at=(0, height / 2, 0))
    elif style == 1:
        body = placed(blob(rng, 56), (width, height / 2, depth), at=(0, height / 2, 0))
    else:
        tops = [height] if style == 2 else list(np.linspace(0.2, 1.8 * height, rng.integers(3, 6)))
        body = [g for top in tops for g in placed(box(rng), (width, 0.02, depth), at=(0, top - 0.02, 0))]
        for corner in np.array([[-1, 1, -1], [-1, 1, 1], [1, 1, -1], [1, 1, 1]]):
            at = corner * [0.9 * width, tops[-1] / 2 - 0.01, 0.9 * depth]
            body += placed(box(rng), (0.025, tops[-1] / 2 - 0.01, 0.025), at=at)
    pieces = [body]
    for _ in range(rng.integers(2 + len(tops))):
        small = _clutter(rng, rng.uniform(0.08, 0.22), 24)
        pieces.append(_standing(small, rng.uniform(-0.8, 0.8) * width, rng.choice(tops), 0))
    turn = (0, rng.choice([0, rng.uniform(0, 3)]), 0)
    return [placed(piece, turn=turn, at=(x, 0, z)) for piece in pieces]


KINDS: dict[str, Callable[[Generator], Stage]] = {
    "object": single_object,
    "tabletop": tabletop,
    "room": room,
    "close-up": close_up,
}
