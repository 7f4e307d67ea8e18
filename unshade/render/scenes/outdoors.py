"""A yard or a street, under the sun or a clouded sky."""

import numpy as np
from numpy.random import Generator

from unshade.render.assets import Assets
from unshade.render.meshes import Material, Shape, fitted, made_of, placed
from unshade.render.patterns import log_uniform
from unshade.render.scenery import Lamp, Scenery, Viewpoint, direction, sun
from unshade.render.scenes import props
from unshade.render.scenes.props import material
from unshade.render.scenes.shapes import blob, foliage, sheet, slab

_TREES = "exterior.*(tree|pine|maple|beech|poplar|acacia|bush|hedge|ficus|cypress|blossom|bamboo)"
_THINGS = "^(exterior|vehicles|characters)(?!.*(arrow|slot|crossing|pool))|street|lamppost|fence"


def outdoors(rng: Generator, assets: Assets) -> Scenery:
    reach = log_uniform(rng, 3, 16)
    ground = placed(sheet(rng, 90, rng.choice([0.005, 0.06])), 3.5 * reach, (-np.pi / 2, 0, 0))
    objects = made_of(ground, material(rng, "ground", 0.1, 0.7))
    for _ in range(rng.integers(3)):
        path = slab(
            material(rng, "ground", 0.1, 0.5),
            (-3 * reach, 3 * reach),
            (-1, rng.uniform(0.02, 0.15)),
            (0, rng.uniform(1, 4)),
        )
        objects += placed(path, turn=(0, rng.uniform(0, 3), 0), at=(0, 0, rng.uniform(-0.7, 0.3) * reach))
    turn = rng.normal(0, 0.5)
    for azimuth in np.pi + rng.uniform(-1.5, 1.5, rng.integers(1, 6)):
        objects += placed(
            _building(rng), turn=(0, turn, 0), at=direction(azimuth, 0) * reach * rng.uniform(0.8, 2)
        )
    for _ in range(rng.integers(6, 16)):
        tree = rng.random() < 0.4
        found = assets.model(rng, _TREES if tree else _THINGS, 0.15 * reach, 1.3 * reach)
        shape = found[0] if found else _stand_in(rng, tree, reach * rng.uniform(0.1, 0.4))
        x, z = rng.uniform(-1, 1, 2) * reach * (1 if tree else 0.7)
        objects += placed(shape, turn=(0, rng.uniform(0, 7), 0), at=(x, 0, z))

    def camera(rng: Generator) -> Viewpoint:
        eye = np.array([0, rng.choice([1.6, reach * rng.uniform(0.3, 1)]), 1.2 * reach])
        return Viewpoint(eye, np.array([0, rng.uniform(0, 0.15) * reach, 0]), rng.uniform(35, 70))

    def lamp(rng: Generator, camera: Viewpoint, number: int) -> Lamp:
        towards = direction(rng.normal(0, 1.4), rng.uniform(0.2, 1.2))
        if number == 0 or rng.random() < 0.15:
            return Lamp([sun(towards + np.array([0, 1, 0]), 0.5)], "sun", sky=rng.uniform(1, 3))
        return Lamp([sun(towards, rng.choice([0.005, 0.005, 0.04]))], "sun", sky=log_uniform(rng, 0.02, 0.25))

    return Scenery(objects, camera, lamp, clearance=0.3 * reach)


def _building(rng: Generator) -> Shape:
    """Its front faces along z, with rows of windows set into it."""
    columns, floors, bay = rng.integers(2, 7), rng.integers(1, 5), rng.uniform(1.8, 3)
    masonry, trim = material(rng, "masonry", 0, 0.5), material(rng, "trim", 0.3, 0)
    glass, pier = Material("modelled", 0.08, colour=(0.04, 0.05, 0.06)), rng.uniform(0.25, 0.7)
    half, height = columns * bay / 2, 3.0 * floors
    shape = slab(masonry, (-half, half), (-1, height), (-7, -0.2))
    shape += slab(
        material(rng, "ground", 0, 0.6), (-half - 0.5, half + 0.5), (height, height + 0.3), (-7.4, 0.5)
    )
    for x in np.linspace(-half, half, columns + 1):
        shape += slab(masonry, (max(x - pier, -half), min(x + pier, half)), (-1, height), (-0.2, 0))
    for y in np.arange(0, height, 3):
        shape += slab(masonry, (-half, half), (y - 0.5, y + 0.9), (-0.2, -0.002))
        shape += slab(glass, (-half + 0.1, half - 0.1), (y + 0.9, y + 2.5), (-0.2, -0.18))
        for x in np.arange(-half, half - 1, bay):
            shape += props.frame(trim, (x + pier, x + bay - pier), (y + 0.9, y + 2.5), (-0.2, -0.1), 0.08)
    return shape


def _stand_in(rng: Generator, tree: bool, size: float) -> Shape:
    if not tree:
        return made_of(fitted(blob(rng, 40), size / 2), material(rng, "ground", 0.2, 0.8))
    crown = [mesh for _ in range(8) for mesh in placed(foliage(rng, 0), 0.5, at=rng.normal(0, 0.4, 3))]
    trunk = slab(material(rng, "wood", 0, 1), (-0.1, 0.1), (0, size), (-0.1, 0.1))
    return trunk + placed(made_of(fitted(crown, 1.5 * size), material(rng, "leaf")), at=(0, size / 2, 0))
