"""Things that stand in a scene: a model from the assets where one suits, or else a procedural stand-in.

Each stands on the origin and faces along z.
"""

import itertools
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.assets import Assets
from unshade.render.meshes import Material, Shape, bounds, fitted, grid, made_of, placed, unit_square
from unshade.render.patterns import log_uniform, relief
from unshade.render.scenes.shapes import Span, blob, box, foliage, revolved, slab, thing, vessel

SMALL = "^(?!lights|ext|veh|doors)(?!.*(plug|switch|socket|bill))"
PLANT = "plant|bamboo|yucca|ficus|lily|tulip|orchid|flowers|spath|cactus|bonsai"


def material(rng: Generator, finish: str, glossy: float = 0.5, bumpy: float = 0.15) -> Material:
    """A new material that has a coat, and relief, with these probabilities."""
    roughness = log_uniform(rng, 0.07, 0.45) * (rng.random() < glossy)
    return Material(finish, roughness, log_uniform(rng, 0.03, 0.3) * (rng.random() < bumpy))


def clutter(rng: Generator, assets: Assets, size: float, detail: int = 20) -> Shape:
    """Any small thing, up to `size` long."""
    if rng.random() < 0.7 and (found := assets.model(rng, SMALL, 0.35 * size, 1.2 * size)):
        return found[0]
    shape = placed(thing(rng, detail), rng.uniform(0.7, 1.3, 3))
    return made_of(fitted(shape, size * rng.uniform(0.4, 0.9)), material(rng, "object"))


def plant(rng: Generator, assets: Assets, height: float) -> Shape:
    if found := assets.model(rng, PLANT, 0.5 * height, 1.4 * height):
        return found[0]
    pot = made_of(fitted(vessel(rng, 20), [0.3 * height] * 3), material(rng, "furniture"))
    leaves = fitted(foliage(rng, 0) + foliage(rng, 0), np.array([0.6, 0.8, 0.6]) * height)
    return pot + placed(made_of(leaves, material(rng, "leaf")), at=(0, 0.22 * height, 0))


def cushion(rng: Generator, size: tuple[float, float, float], cloth: Material) -> Shape:
    return made_of(fitted(blob(rng, 28), size), cloth)


def table(rng: Generator, size: tuple[float, float, float]) -> Shape:
    (x, height, z), wood = np.multiply(size, [0.5, 1, 0.5]), material(rng, "furniture", 0.7, 0)
    legs, leg = rng.choice(np.array([wood, material(rng, "metal", 1, 0)])), rng.uniform(0.012, 0.035)
    shape = slab(wood, (-x, x), (height - rng.uniform(0.02, 0.06), height), (-z, z))
    for a, b in np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * [x - 0.05, z - 0.05]:
        shape += slab(legs, (a - leg, a + leg), (0, height - 0.01), (b - leg, b + leg))
    return shape


def seat(rng: Generator, width: float) -> Shape:
    """A chair, or from a metre wide a sofa."""
    if width < 1:
        shape = table(rng, (0.45, 0.45, 0.45))
        for x in np.linspace(-0.2, 0.2, rng.integers(2, 7)):
            shape += slab(shape[-1].material, (x - 0.015, x + 0.015), (0.45, 0.9), (-0.22, -0.2))
        return shape + slab(
            shape[0].material, (-0.22, 0.22), (rng.uniform(0.65, 0.85), 0.92), (-0.225, -0.195)
        )
    cloth = material(rng, "cloth", 0.1, 0.6)
    shape = slab(cloth, (-width / 2, width / 2), (0.05, 0.3), (-0.4, 0.35))
    for x in (-0.25 * width, 0.25 * width):
        shape += placed(cushion(rng, (0.55 * width, 0.25, 0.8), cloth), at=(x, 0.22, 0))
        shape += placed(cushion(rng, (0.55 * width, 0.65, 0.25), cloth), at=(x, 0.3, -0.3))
        shape += placed(cushion(rng, (0.2, 0.6, 0.85), cloth), at=(2 * x, 0.05, 0))
    return shape


def panelled(wood: Material, x: Span, y: Span, z: float, border: float) -> Shape:
    """A door or a drawer's front at depth `z`: flat, or a frame of width `border` round a raised panel."""
    (left, right), (low, high) = x, y
    if min(right - left, high - low) < 3.5 * border or not border:
        return slab(wood, x, y, (z, z + 0.02))
    shape = frame(wood, x, y, (z, z + 0.02), border) + slab(wood, x, y, (z, z + 0.006))
    inset = 1.4 * border
    return shape + slab(wood, (left + inset, right - inset), (low + inset, high - inset), (z, z + 0.014))


def frame(wood: Material, x: Span, y: Span, z: Span, width: float) -> Shape:
    """Four bars just inside a rectangle."""
    (left, right), (low, high) = x, y
    sides = [slab(wood, span, y, z) for span in ((left, left + width), (right - width, right))]
    rails = [
        slab(wood, (left + width, right - width), span, z)
        for span in ((low, low + width), (high - width, high))
    ]
    return [mesh for bar in sides + rails for mesh in bar]


def cabinet(rng: Generator, size: tuple[float, float, float], wood: Material | None = None) -> Shape:
    """Doors or drawers with handles, and often a worktop."""
    (x, height, z), wood = np.multiply(size, [0.5, 1, 0.5]), wood or material(rng, "furniture", 0.7, 0)
    metal, border, grip = material(rng, "metal", 1, 0), rng.choice([0, 0.06]), rng.choice([0, 0.015, 0.07])
    shape = slab(wood, (-x, x), (0.08, height - 0.01), (-z, z - 0.02)) + slab(
        wood, (-x, x), (0, 0.08), (-z, z - 0.07)
    )
    top = material(rng, "furniture", 0.8, 0) if rng.random() < 0.6 else wood
    shape += slab(top, (-x - 0.01, x + 0.01), (height - rng.uniform(0.02, 0.06), height), (-z, z + 0.02))
    gap = log_uniform(rng, 0.002, 0.01)
    edges = np.linspace(-x, x, max(1, round(2 * x / rng.uniform(0.4, 0.8))) + 1)
    for left, right in itertools.pairwise(edges):
        levels = np.linspace(0.09, height - 0.05, rng.choice([2, 2, 3, 4]))
        for low, high in itertools.pairwise(levels):
            shape += panelled(wood, (left + gap, right - gap), (low + gap, high - gap), z - 0.02, border)
            middle = (left + right) / 2
            shape += slab(metal, (middle - grip, middle + grip), (high - 0.08, high - 0.065), (z, z + 0.025))
    return shape


def staircase(rng: Generator, height: float) -> Shape:
    """A flight that climbs along x, with balusters on its open side."""
    treads, paint = material(rng, "furniture", 0.7, 0), material(rng, "trim", 0.6, 0)
    count, closed, shape = min(int(height / 0.19) - 1, 12), rng.random() < 0.6, []
    for step in range(count):
        x, y = 0.25 * (step - count / 2), 0.19 * (step + 1)
        shape += slab(treads, (x - 0.03, x + 0.25), (y - 0.04, y), (-0.45, 0.47))
        if closed:
            shape += slab(paint, (x, x + 0.25), (0, y - 0.04), (-0.45, 0.45))
        for along in (0.03, 0.155):
            top = y + 0.8 + 0.76 * along
            shape += slab(paint, (x + along, x + along + 0.025), (y, top), (0.39, 0.415))
    rail = slab(treads, (-0.157 * count, 0.157 * count), (-0.02, 0.03), (0.37, 0.435))
    return shape + placed(rail, turn=(0, 0, np.arctan(0.76)), at=(0, 0.095 * count + 0.99, 0))


def shelves(rng: Generator, assets: Assets, size: tuple[float, float, float]) -> Shape:
    """With books and ornaments."""
    (x, height, z), wood = np.multiply(size, [0.5, 1, 0.5]), material(rng, "furniture", 0.5, 0)
    shape = frame(wood, (-x, x), (0, height), (-z, z), 0.025) if height > 0.4 else []
    covers = [material(rng, "print", 0.4, 0) for _ in range(6)]
    for level in np.arange(0, height - 0.15, rng.uniform(0.3, 0.45)):
        shape += slab(wood, (-x + 0.01, x - 0.01), (level, level + 0.027), (-z, z - 0.004))
        at = -x + 0.03
        while at < x - 0.1:
            if rng.random() < 0.06:
                shape += placed(clutter(rng, assets, 0.2, 12), at=(at + 0.1, level + 0.027, 0))
                at += 0.3
                continue
            book = np.array([rng.uniform(0.008, 0.025), rng.uniform(0.085, 0.125), z * rng.uniform(0.5, 0.8)])
            cover = covers[rng.integers(len(covers))]
            shape += made_of(placed(box(rng), book, at=(at + book[0], level + 0.027 + book[1], 0)), cover)
            at += 2 * book[0] + (0.002 if rng.random() < 0.93 else rng.uniform(0.1, 0.5))
    return shape


def draped(rng: Generator, size: tuple[float, float, float], hang: float, rumpled: float) -> Shape:
    """A quilt or a tablecloth over a box of `size`, which hangs down its sides in folds."""
    (width, height, depth), detail = size, 110
    flat = (2 * unit_square(detail, detail) - 1) * [width / 2 + hang, depth / 2 + hang]
    held = flat.clip([-width / 2, -depth / 2], [width / 2, depth / 2])
    over = np.linalg.norm(flat - held, axis=2, keepdims=True)
    folds = np.sin(
        held.sum(2, keepdims=True) * rng.uniform(12, 35) + 3 * np.sin(5 * held[..., :1] - 4 * held[..., 1:])
    )
    x, z = (held + (flat - held) / (over + 0.03) * (0.05 + 0.08 * over * (1 + folds))).transpose(2, 0, 1)
    creases = (
        cv2.resize(relief(rng).astype(np.float32), (detail, detail), interpolation=cv2.INTER_AREA) * rumpled
    )
    y = height + 0.004 + creases - creases.min() - over[..., 0] ** 2 / (over[..., 0] + 0.04)
    return made_of([grid(np.dstack([x, y, z]))], material(rng, "cloth", 0.1, 0.4))


def bed(rng: Generator) -> Shape:
    width, wood = rng.uniform(1, 1.8), material(rng, "furniture")
    shape = slab(wood, (-width / 2, width / 2), (0.1, 0.48), (-1, 1)) + draped(
        rng, (width, 0.5, 2), 0.35, 1.6
    )
    shape += slab(wood, (-width / 2 - 0.1, width / 2 + 0.1), (0, rng.uniform(0.8, 1.3)), (-1.12, -1.05))
    linen = material(rng, "cloth", 0, 0.5)
    for x in (-width / 4, width / 4):
        shape += placed(
            cushion(rng, (0.55, 0.2, 0.42), linen), turn=(rng.uniform(0, 0.7), 0, 0), at=(x, 0.6, -0.85)
        )
    return fitted(shape, np.subtract(*bounds(shape)[::-1]))


def curtain(rng: Generator, x: Span, y: Span, z: float, cloth: Material) -> Shape:
    uv = unit_square(14, 120)
    across, down = x[0] + uv[..., 0] * (x[1] - x[0]), 1 - uv[..., 1]
    phase = across * rng.uniform(30, 70) + 2 * np.sin(across * rng.uniform(5, 15) + down * rng.uniform(0, 3))
    folds = rng.uniform(0.015, 0.045) * np.sin(phase) * (0.5 + 0.5 * down)
    return made_of([grid(np.dstack([across, y[0] + uv[..., 1] * (y[1] - y[0]), z + folds]))], cloth)


def shaded_lamp(rng: Generator, height: float) -> Shape:
    """A lamp whose bulb is at `height`, or a pendant's shade around the origin if that is 0."""
    radius, levels = rng.uniform(0.12, 0.22), np.linspace(-1, 1, 3)[:, None]
    cone = revolved(
        radius * (1 - rng.uniform(0, 0.4) * levels).repeat(25, 1), height + levels * rng.uniform(0.09, 0.16)
    )
    shape = made_of([grid(cone)], replace(material(rng, "trim", 0, 0), glows="fixture"))
    stem = (0, height - 0.08) if height else (0.1, 2)
    shape += slab(material(rng, "metal", 1, 0), (-0.007, 0.007), stem, (-0.007, 0.007))
    if height:
        shape += made_of(
            fitted(vessel(rng, 16), (0.16, min(0.25, height / 2), 0.16)), material(rng, "furniture", 0.8)
        )
    return shape


def top_of(shape: Shape) -> float:
    """The height of the highest broad, level part of a shape, on which things can stand."""
    corners = np.concatenate([mesh.points[mesh.faces[:: len(mesh.faces) // 3000 + 1]] for mesh in shape])
    level = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1])
    middles = corners.mean(1)
    layers = np.rint(middles[:, 1] / 0.02).astype(int).clip(0)
    areas = np.bincount(layers, level)
    best = np.flatnonzero(areas >= 0.45 * areas.max())[-1]
    return float(middles[layers == best, 1].max())
