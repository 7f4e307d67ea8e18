"""Single objects, close-ups and tabletops, lit by lamps that stand around them."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from unshade.render.assets import Assets
from unshade.render.meshes import Shape, bounds, fitted, made_of, placed
from unshade.render.patterns import log_uniform
from unshade.render.scenery import Lamp, Scenery, Viewpoint, direction, softbox
from unshade.render.scenes.props import SMALL, material
from unshade.render.scenes.shapes import panel, sheet, thing

_FLOOR = (-np.pi / 2, 0, 0)


def single_object(rng: Generator, assets: Assets) -> Scenery:
    """One thing against black."""
    shape = placed(_thing(rng, assets, 110, 0.25), rng.uniform(0.8, 1.2, 3), rng.normal(0, 0.35, 3))
    camera = Viewpoint(7 * direction(0, rng.uniform(0, 0.4)), np.zeros(3), rng.uniform(19, 30))
    return Scenery(shape, lambda _: camera, _lamp_around(1.1, -0.2, 1.1))


def close_up(rng: Generator, assets: Assets) -> Scenery:
    """Cloth, paper or relief that fills the frame, with little else."""
    objects = _coated(rng, placed(sheet(rng, 256, 1.3), 1.35, (0, 0, rng.uniform(0, 7))))
    for _ in range(rng.integers(3)):
        objects += placed(_clutter(rng, assets, 0.35, 64), at=(*rng.uniform(-1.2, 1.2, 2), 0.2))
    camera = Viewpoint(5 * direction(*rng.normal(0, 0.25, 2)), np.zeros(3), rng.uniform(18, 25))
    return Scenery(objects, lambda _: camera, _lamp_around(1.3, -1.1, 1.2))


def tabletop(rng: Generator, assets: Assets) -> Scenery:
    objects = placed(_surface(rng, assets, 0.25, "furniture"), 4.5, _FLOOR)
    objects += placed(_surface(rng, assets, 0.5, "wall"), (6, 4, 4), at=(0, 3, -3))
    for _ in range(rng.integers(3, 12)):
        shape, (x, z) = _clutter(rng, assets, log_uniform(rng, 0.25, 0.8), 56), rng.uniform(-1.7, 1.7, 2)
        objects += placed(shape, at=(x, -0.02 - bounds(shape)[0][1], z))
    eye = 7 * direction(rng.normal(0, 0.15), rng.uniform(0.25, 1.1))
    camera = Viewpoint(eye, np.array([0, 0.4, 0]), rng.uniform(18, 34))
    return Scenery(objects, lambda _: camera, _lamp_around(1.3, 0.25, 1.3))


def _lamp_around(spread: float, low: float, high: float) -> Callable[[Generator, Viewpoint, int], Lamp]:
    def lamp(rng: Generator, camera: Viewpoint, number: int) -> Lamp:
        distance = log_uniform(rng, 5, 16)
        position = distance * direction(rng.uniform(-spread, spread), rng.uniform(low, high))
        emitter = softbox(position, np.zeros(3), distance * log_uniform(rng, 0.008, 0.7))
        return Lamp([emitter], sky=log_uniform(rng, 0.002, 0.15))

    return lamp


def _coated(rng: Generator, shape: Shape, finish: str = "object") -> Shape:
    return made_of(shape, material(rng, finish, 0.5, 0.25))


def _surface(rng: Generator, assets: Assets, depth: float, finish: str) -> Shape:
    """A table or a backdrop, flat or of cloth."""
    shape = panel() if rng.random() < 0.55 else sheet(rng, 200, depth)
    return _coated(rng, shape, finish if assets.models and rng.random() < 0.6 else "object")


def _thing(rng: Generator, assets: Assets, detail: int, modelled: float) -> Shape:
    """About a unit in radius. It comes from the assets with the probability `modelled`."""
    if assets.models and rng.random() < modelled and (found := assets.model(rng, SMALL, 0.05, 0.9)):
        shape = fitted(found[0], 2.2)
        return placed(shape, at=(0, -bounds(shape)[1][1] / 2, 0))
    return _coated(rng, thing(rng, detail))


def _clutter(rng: Generator, assets: Assets, size: float, detail: int) -> Shape:
    turn = rng.normal(size=3) if rng.random() < 0.25 else (0, rng.normal(0, 0.8), 0)
    return placed(_thing(rng, assets, detail, 0.6), size * rng.uniform(0.7, 1.3, 3), turn)
