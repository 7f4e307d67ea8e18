"""The walls of a room, with their windows, doors, mouldings and pictures.

A wall is built along x with the room towards z, and then turned into place.
"""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from unshade.render.assets import Assets
from unshade.render.meshes import Material, Shape, grid, made_of, placed
from unshade.render.scenes import props
from unshade.render.scenes.props import frame, material
from unshade.render.scenes.shapes import Span, panel, slab


@dataclass(frozen=True)
class Style:
    """What the walls of one room have in common."""

    height: float
    thickness: float
    paint: Material
    trim: Material
    floor: Material
    skirting: float
    cornice: float
    dado: float
    """The height of panelling or tiles on the lower wall, or 0."""
    lower: Material
    panel: float
    """The width of a panel. Narrow ones are boards with grooves between them."""

    @classmethod
    def random(cls, rng: Generator) -> "Style":
        trim = material(rng, "trim", 0.6, 0)
        return cls(
            rng.uniform(2.4, 3.6),
            rng.uniform(0.1, 0.35),
            material(rng, "wall", 0.2, 0.2),
            trim,
            material(rng, "floor", 0.7, 0.2),
            rng.choice([0.06, 0.1, 0.2]),
            rng.choice([0, 0, 0.06, 0.16]),
            rng.choice([0, rng.uniform(0.7, 1.4), rng.uniform(1.8, 2.2)], p=[0.65, 0.25, 0.1]),
            trim if rng.random() < 0.6 else material(rng, "wall", 0.6),
            rng.choice([0.12, 0.2, 0.6, 0.6, 0.9]),
        )


@dataclass
class Wall:
    shape: Shape = field(default_factory=list)
    windows: list[tuple[Span, Span]] = field(default_factory=list)
    taken: list[Span] = field(default_factory=list)
    """Where nothing tall should stand or hang."""
    beyond: np.ndarray | None = None
    """A place under the ceiling of the next room, if a doorway leads to one."""

    def is_free(self, left: float, right: float) -> bool:
        return not any(left < end and start < right for start, end in self.taken)


def wall(rng: Generator, assets: Assets, style: Style, half: float, windows: int) -> Wall:
    """A wall from -`half` to `half`."""
    built, reach = Wall(), half + style.thickness
    paint = style.paint if rng.random() < 0.85 else material(rng, "wall", 0.2, 0.3)
    width = min(rng.uniform(0.7, 2.6), 1.5 * half / max(windows, 1))
    y = (
        rng.choice([0.22, rng.uniform(0.6, 1.2), rng.uniform(0.6, 1.2)]),
        style.height - rng.uniform(0.25, 0.6),
    )
    middles = (np.arange(windows) - (windows - 1) / 2) * 1.9 * half / max(windows, 1)
    built.taken = [(x - width / 2, x + width / 2) for x in middles + rng.uniform(-0.1, 0.1) * half]
    built.windows = [(x, y) for x in built.taken]
    if not windows and rng.random() < 0.3:
        middle, side = rng.uniform(-0.45, 0.45) * half, min(rng.uniform(0.42, 1), 0.4 * half)
        built.taken, y = [(middle - side, middle + side)], (rng.choice([-0.05, -0.05, 1]), 2.1)
        built.beyond = np.array([middle, style.height - 0.5, -style.thickness - rng.uniform(0.6, 1.6)])
        built.shape += _next_room(rng, assets, style, half, built.beyond)
        built.shape += frame(
            style.trim, (middle - side - 0.08, middle + side + 0.08), (y[0] - 0.09, 2.18), (-0.02, 0.03), 0.09
        )
    edges, depth = [-reach, *np.ravel(built.taken), reach], (-style.thickness, 0)
    for x in zip(edges[::2], edges[1::2], strict=True):
        built.shape += (
            slab(paint, x, (-0.1, style.height + 0.1), depth) + _dado(style, x) + _skirting(style, x)
        )
    for x in built.taken:
        built.shape += slab(paint, x, (-0.1, y[0]), depth) + slab(paint, x, (y[1], style.height + 0.1), depth)
        if y[0] > style.skirting:
            built.shape += _skirting(style, x)
    if windows:
        window = _window(rng, style, width, y)
        built.shape += [mesh for x in built.taken for mesh in placed(window, at=(np.mean(x), 0, 0))]
    if style.cornice:
        built.shape += _cornice(style, half)
    additions = {_fireplace: 0.08, _door: 0.35, _pillar: 0.35, _mirror: 0.12, _pictures: 0.7, _shelf: 0.4}
    for add, chance in additions.items():
        at = rng.uniform(-half + 0.5, half - 0.5)
        if rng.random() < chance and built.is_free(at - 0.55, at + 0.55):
            built.shape += placed(add(rng, assets, style), at=(at, 0, 0))
            built.taken.append((at - 0.5, at + 0.5))
    return built


def _next_room(rng: Generator, assets: Assets, style: Style, half: float, middle: np.ndarray) -> Shape:
    """It has no window, so it is far darker than the room unless its own lamp is on."""
    paint = style.paint if rng.random() < 0.6 else material(rng, "wall", 0.2, 0.2)
    near, far = -style.thickness, 2 * middle[2] + style.thickness
    x, y = (-half, half), (-0.1, style.height + 0.1)
    shape = slab(paint, x, y, (far - 0.1, far)) + slab(paint, x, (style.height, y[1]), (far, near))
    shape += slab(style.floor, x, (-0.1, -0.001), (far, 0))
    shape += _skirting(style, x, far)
    for side in x:
        shape += slab(paint, (side - 0.05, side + 0.05), y, (far, near))
    inside = [_door, _pictures, _shelf][rng.integers(3)](rng, assets, style)
    return shape + placed(inside, at=(middle[0] + rng.normal(0, 0.4), 0, far))


def _skirting(style: Style, x: Span, z: float = 0) -> Shape:
    return slab(style.trim, x, (0, style.skirting), (z, z + 0.02))


def _dado(style: Style, x: Span) -> Shape:
    if not style.dado:
        return []
    shape = slab(style.lower, x, (0, style.dado), (0, 0.008))
    shape += slab(style.trim, x, (style.dado, style.dado + 0.04), (0, 0.03))
    if style.lower is style.trim:
        edges = np.linspace(*x, round((x[1] - x[0]) / style.panel) + 1)
        for left, right in itertools.pairwise(edges):
            span = left, right - 0.012 * (style.panel < 0.3)
            shape += props.panelled(style.trim, span, (style.skirting, style.dado), 0.009, 0.07)
    return shape


def _cornice(style: Style, half: float) -> Shape:
    along = np.linspace(0, 1, 24)
    wave = 0.08 * np.sin(along * style.height * 3.5)  # the same profile on every wall
    out, down = style.cornice * (along + wave), style.cornice * (1 - along + wave)
    points = [np.stack([np.full_like(out, x), style.height - down, out], 1) for x in (-half, half)]
    return made_of([grid(np.array(points))], style.trim)


def _window(rng: Generator, style: Style, width: float, y: Span) -> Shape:
    """Frame, bars, sill and whatever hangs before an opening around x = 0."""
    (low, high), side, back = y, width / 2, -style.thickness * rng.uniform(0.4, 0.8)
    wood = style.trim if rng.random() < 0.65 else material(rng, "furniture", 0.6, 0)
    shape = frame(wood, (-side, side), y, (back, back + 0.05), rng.uniform(0.03, 0.08))
    bar = rng.uniform(0.008, 0.03)
    for x in np.linspace(-side, side, rng.integers(2, 6))[1:-1]:
        shape += slab(wood, (x - bar, x + bar), y, (back + 0.005, back + 0.04))
    for level in np.linspace(low, high, rng.integers(2, 6))[1:-1]:
        shape += slab(wood, (-side, side), (level - bar, level + bar), (back + 0.01, back + 0.035))
    if rng.random() < 0.6:
        shape += frame(
            style.trim, (-side - 0.09, side + 0.09), (low - 0.09, high + 0.09), (-0.01, 0.025), 0.095
        )
    shape += slab(
        style.trim, (-side - 0.1, side + 0.1), (low - 0.03, low + 0.005), (back, rng.uniform(0.03, 0.12))
    )
    hanging = rng.random()
    if hanging < 0.15:
        blind = placed(
            slab(wood, (-side, side), (0, 0.003), (-0.022, 0.022)), turn=(rng.uniform(-0.6, 0.6), 0, 0)
        )
        for level in np.arange(low + rng.uniform(0, 0.7) * (high - low), high, rng.uniform(0.04, 0.09)):
            shape += placed(blind, at=(0, level, -0.01))
    elif hanging < 0.6:
        cloth = replace(material(rng, "cloth", 0, 0.3), glows=rng.choice(["", "window"]))
        drop, drawn = (rng.choice([0.03, max(low - 0.2, 0.03)]), high + 0.15), rng.uniform(0.1, 0.65) * side
        for x in (-side - 0.3, -side + drawn), (side - drawn, side + 0.3):
            shape += props.curtain(rng, x, drop, 0.17, cloth)
    return shape


def _door(rng: Generator, assets: Assets, style: Style) -> Shape:
    wood = style.trim if rng.random() < 0.5 else material(rng, "furniture", 0.6, 0)
    shape = frame(style.trim, (-0.5, 0.5), (-0.1, 2.12), (0, 0.06), 0.085)
    border, edges = rng.choice([0, 0.07, 0.07]), np.linspace(-0.41, 0.41, rng.integers(2, 4))
    for x in itertools.pairwise(edges):
        for y in (0.01, 0.85), (0.85, 2.03):
            shape += props.panelled(wood, x, y, 0.025, border)
    return shape + slab(material(rng, "metal", 1, 0), (0.25, 0.37), (1, 1.02), (0.07, 0.09))


def _pillar(rng: Generator, assets: Assets, style: Style) -> Shape:
    half = rng.uniform(0.15, 0.5)
    return slab(style.paint, (-half, half), (0, style.height), (0, rng.uniform(0.08, 0.35)))


def _fireplace(rng: Generator, assets: Assets, style: Style) -> Shape:
    half, top, depth = rng.uniform(0.5, 0.7), rng.uniform(1, 1.3), rng.uniform(0.15, 0.4)
    shape = frame(style.trim, (-half, half), (-0.3, top), (0, depth), rng.uniform(0.15, 0.25))
    for step in (1, 2, 3):
        out = 0.025 * step
        shape += slab(style.trim, (-half - out, half + out), (top + out - 0.04, top + out), (0, depth + out))
    stone = material(rng, "furniture", 0.5, 0.3)
    shape += slab(stone, (-half + 0.1, half - 0.1), (0, top - 0.1), (0, 0.035))
    shape += slab(stone, (-half - 0.1, half + 0.1), (0, 0.04), (0, depth + 0.3))
    return shape + placed(
        props.clutter(rng, assets, 0.3), at=(rng.uniform(-0.4, 0.4), top + 0.075, depth / 2)
    )


def _mirror(rng: Generator, assets: Assets, style: Style) -> Shape:
    """A large mirror, a screen or a board."""
    half, low, high = rng.uniform(0.35, 0.9), rng.uniform(0.9, 1.3), rng.uniform(1.8, 2.2)
    face = Material("mirror", 0.01) if rng.random() < 0.5 else material(rng, "furniture", 1, 0)
    shape = frame(
        material(rng, "furniture", 0.6, 0), (-half, half), (low, high), (0, 0.07), rng.uniform(0.01, 0.1)
    )
    return shape + slab(face, (-half + 0.005, half - 0.005), (low + 0.005, high - 0.005), (0, 0.045))


def _pictures(rng: Generator, assets: Assets, style: Style) -> Shape:
    """Framed pictures or posters."""
    shape, count = [], rng.choice([1, 1, 2, 3])
    wood, border = material(rng, "furniture", 0.6, 0), rng.choice([0.003, 0.02, 0.05])
    for x in (np.arange(count) - (count - 1) / 2) * 1.2 / count:
        (half, tall), y = rng.uniform(0.3, 0.6, 2) / count**0.9, rng.uniform(1.5, 1.8)
        shape += frame(wood, (x - half, x + half), (y - tall, y + tall), (0, 0.04 + border / 2), border)
        if rng.random() < 0.4:
            shape += slab(
                material(rng, "ceiling", 0, 0), (x - half, x + half), (y - tall, y + tall), (0, 0.033)
            )
            half, tall = 0.65 * half, 0.65 * tall
        shape += made_of(placed(panel(), (half, tall, 1), at=(x, y, 0.035)), material(rng, "print", 0.4, 0))
    return shape


def _shelf(rng: Generator, assets: Assets, style: Style) -> Shape:
    size = (rng.uniform(0.6, 1.2), rng.choice([0.3, 0.7]), 0.24)
    return placed(props.shelves(rng, assets, size), at=(0, rng.uniform(1.3, 1.7), 0.12))
