"""How each kind of material is painted: walls, floors, wood, cloth, print and the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from unshade.image.colour import srgb_to_linear
from unshade.render.assets import Assets
from unshade.render.light.surfaces import Points
from unshade.render.meshes import Material
from unshade.render.paints.inks import colour, grain, inked, sampled, tint, turned
from unshade.render.patterns import SIDE, log_uniform, relief

_LINEAR = 0.015 + 0.86 * srgb_to_linear(np.linspace(0, 1, 256))  # no paint is quite black or white
_RELIEFS = 60


@dataclass(frozen=True)
class Patch:
    """The samples that show one material."""

    material: Material
    samples: np.ndarray
    uv: np.ndarray
    """(N, 2), as the mesh says."""
    xy: np.ndarray
    """(N, 2), in metres along the wall or floor that the surface is most like."""
    step: float
    """About the metres from one sample to the next."""


class Canvas:
    """What a camera sees, sorted by material."""

    def __init__(
        self, materials: list[Material], points: Points, uv: np.ndarray, shape: tuple[int, int]
    ) -> None:
        self.materials, self.shape = materials, shape
        (x, y, z), (across, up, deep) = points.position, np.abs(points.normal)
        self.level, self.sideways = (up > across) & (up > deep), across > deep
        xy = np.stack([np.where(self.sideways & ~self.level, z, x), np.where(self.level, z, y)], 1)
        order = np.argsort(points.material, kind="stable")
        ends = np.cumsum(np.bincount(points.material, minlength=len(materials)))
        self.patches = {}
        for number, samples in enumerate(np.split(order, ends[:-1])):
            if number and len(samples):
                here = xy.take(samples, 0)
                step = (
                    np.median(np.linalg.norm(np.diff(here[-4000:], axis=0), axis=1)) if len(here) > 1 else 1
                )
                own = np.ascontiguousarray(uv.take(samples, 1).T)
                self.patches[number] = Patch(materials[number], samples, own, here, float(step) + 1e-5)


def paint(
    canvas: Canvas, assets: Assets, rng: Generator, plain: float = 0.3
) -> tuple[np.ndarray, np.ndarray]:
    """A new paint job (2H, 2W, 3), and each material's mean colour."""
    picture = np.zeros((np.prod(canvas.shape), 3), np.float32)
    colours = np.array([material.colour for material in canvas.materials], np.float32)
    painter = _Painter(assets, rng, plain)
    for number, patch in canvas.patches.items():
        picture[patch.samples] = coat = getattr(painter, patch.material.finish)(patch).clip(0.01, 0.92)
        colours[number] = np.atleast_2d(coat)[::16].mean(0)
    return picture.reshape(*canvas.shape, 3), colours


def bumps(canvas: Canvas, rng: Generator) -> np.ndarray:
    """(3, samples): how far fine relief tilts each normal."""
    slopes = np.zeros((np.prod(canvas.shape), 2), np.float32)
    for patch in canvas.patches.values():
        if patch.material.bump:
            at = patch.xy * (log_uniform(rng, 0.2, 1) / patch.step)
            field = _slopes(int(rng.integers(_RELIEFS)))
            slopes[patch.samples] = patch.material.bump * sampled(field, at, cv2.BORDER_WRAP)
    first, second = slopes.T
    upright, sideways = ~canvas.level, canvas.sideways & ~canvas.level
    return np.array([first * ~sideways, second * upright, first * sideways + second * canvas.level])


@lru_cache(maxsize=_RELIEFS)
def _slopes(number: int) -> np.ndarray:
    slopes = np.dstack(np.gradient(relief(np.random.default_rng([number, 5])))[::-1])
    return (slopes / (slopes.std() + 1e-12)).clip(-3, 3).astype(np.float32)


class _Painter:
    """Each public method is a finish. It gives a patch's reflectance (N, 3), or one colour for all of it."""

    def __init__(self, assets: Assets, rng: Generator, plain: float) -> None:
        self.assets, self.rng, self.plain = assets, rng, plain
        # Many rooms keep to white, grey, black and one kind of wood.
        self.restrained = rng.random() < 0.5
        self.timber = assets.texture("wood", rng) if assets.textures and self.restrained else None

    def object(self, patch: Patch) -> np.ndarray:
        if self.assets.textures and self.rng.random() < 0.15:
            return self._textured(self.assets.texture("print", self.rng), patch.uv, self._fitting(patch))
        return inked(patch.uv, self.rng, self.plain)

    def wall(self, patch: Patch) -> np.ndarray:
        return self._one_of(
            patch, {self._emulsion: 14, self._wallpaper: 2, self._tiles: 2, self._planks: 1, self._bricks: 1}
        )

    def ceiling(self, patch: Patch) -> np.ndarray:
        return self._one_of(patch, {self._white: 16, self._emulsion: 2, self._planks: 1})

    def trim(self, patch: Patch) -> np.ndarray:
        return self._one_of(patch, {self._white: 6, self.wood: 3, self._painted: 2, self._black: 0.5})

    def floor(self, patch: Patch) -> np.ndarray:
        return self._one_of(
            patch, {self._planks: 8, self._tiles: 4, self._even: 3, self._painted: 2, self.cloth: 1}
        )

    def ground(self, patch: Patch) -> np.ndarray:
        return self._one_of(
            patch, {self._even: 5, self._grass: 3, self._tiles: 2, self._bricks: 1, self._planks: 1}
        )

    def masonry(self, patch: Patch) -> np.ndarray:
        return self._one_of(patch, {self._emulsion: 4, self._bricks: 3, self._even: 2, self._planks: 1})

    def furniture(self, patch: Patch) -> np.ndarray:
        return self._one_of(
            patch,
            {
                self.wood: 7,
                self._planks: 1,
                self._white: 5,
                self._painted: 4,
                self._black: 2.5,
                self._even: 2,
            },
        )

    def cloth(self, patch: Patch) -> np.ndarray:
        return self._one_of(patch, {self._white: 3, self._painted: 5, self._wallpaper: 5, self._even: 2})

    def modelled(self, patch: Patch) -> np.ndarray:
        """Mostly as its maker left it."""
        return self._one_of(
            patch,
            {self._own: 20 if patch.material.picture is not None else 7, self.furniture: 2, self.cloth: 2},
        )

    def leaf(self, patch: Patch) -> np.ndarray:
        if patch.material.picture is not None:
            return self._own(patch)
        green = np.array([0.5, 1, 0.25], np.float32) * tint(self.rng, 0.3) * log_uniform(self.rng, 0.07, 0.35)
        return green * grain(patch.xy, self.rng, 0.15, 0.3 / patch.step)

    def metal(self, patch: Patch) -> np.ndarray:
        return colour(self.rng, self.rng.uniform(0.3, 0.85), self.rng.choice([0.01, 0.01, 0.01, 0.15]))

    def mirror(self, patch: Patch) -> np.ndarray:
        return np.full(3, 0.8, np.float32)

    def print(self, patch: Patch) -> np.ndarray:
        """Pictures, packaging and the spines of books."""
        if self.assets.textures and self.rng.random() < 0.55:
            return self._textured(self.assets.texture("print", self.rng), patch.uv, self.rng.uniform(0.6, 1))
        return inked(patch.uv, self.rng, 0.1, SIDE * self.rng.uniform(0.3, 1.2))

    def wood(self, patch: Patch, xy: np.ndarray | None = None) -> np.ndarray:
        rng = self.rng
        xy = turned(patch.xy, rng.choice([0, np.pi / 2])) if xy is None else xy
        if self.assets.textures:
            texture = self.timber
            if texture is None or rng.random() >= 0.7:
                texture = self.assets.texture("wood", rng)
            coat = self._textured(texture, xy, log_uniform(rng, 0.6, 2), patch.step)
            # The free textures have a fainter grain than most real boards.
            streaks = grain(xy * np.array([1, 0.12], np.float32), rng, rng.uniform(0, 0.25), 0.6 / patch.step)
            return coat * streaks * log_uniform(rng, 0.45, 1.15)
        brown = np.exp(np.array([0, -0.55, -1.2], np.float32) * rng.uniform(0.5, 1.6)) * log_uniform(
            rng, 0.1, 0.65
        )
        return brown.astype(np.float32) * grain(
            xy * np.array([1, 0.1], np.float32), rng, rng.uniform(0.05, 0.3), 400
        )

    def _one_of(self, patch: Patch, weights: dict[Callable[[Patch], np.ndarray], float]) -> np.ndarray:
        if self.restrained:
            favour: dict[Callable, float] = {self._white: 2, self._wallpaper: 0.3, self._bricks: 0.5}
            weights = {finish: weight * favour.get(finish, 1) for finish, weight in weights.items()}
        shares = np.cumsum(list(weights.values()))
        return list(weights)[np.searchsorted(shares, self.rng.random() * shares[-1])](patch)

    def _own(self, patch: Patch) -> np.ndarray:
        material = patch.material
        if material.picture is not None and np.ptp(patch.uv) > 0:
            return self._textured(material.picture, patch.uv, 1, border=cv2.BORDER_WRAP) * tint(
                self.rng, 0.05
            )
        return np.array(material.colour, np.float32) * tint(self.rng, 0.02) * log_uniform(self.rng, 0.75, 1.4)

    def _white(self, patch: Patch) -> np.ndarray:
        return colour(self.rng, self.rng.uniform(0.68, 0.9), self.rng.choice([0.003, 0.01, 0.04]))

    def _black(self, patch: Patch) -> np.ndarray:
        return colour(self.rng, log_uniform(self.rng, 0.01, 0.05), 0.02)

    def _painted(self, patch: Patch) -> np.ndarray:
        vivid = 0.03 if self.restrained and self.rng.random() < 0.6 else None
        coat = colour(self.rng, log_uniform(self.rng, 0.04, 1.2) ** 0.9 * 0.7, vivid)
        return coat * grain(patch.xy, self.rng, 0.06, 0.5 / patch.step) if self.rng.random() < 0.3 else coat

    def _emulsion(self, patch: Patch) -> np.ndarray:
        rng = self.rng
        if rng.random() < 0.4 + 0.15 * self.restrained:
            return self._white(patch)
        lightness = rng.uniform(0.45, 0.85) if rng.random() < 0.65 else rng.uniform(0.08, 0.45)
        coat = colour(
            rng, lightness, rng.choice([0.005, 0.02, 0.08] if self.restrained else [0.05, 0.1, 0.2, 0.55])
        )
        return coat * grain(patch.xy, rng, 0.04, 0.3 / patch.step) if rng.random() < 0.2 else coat

    def _wallpaper(self, patch: Patch) -> np.ndarray:
        if self.assets.textures and self.rng.random() < 0.25:
            texture = self.assets.texture("print", self.rng)
            return self._textured(texture, patch.xy, log_uniform(self.rng, 0.7, 3), patch.step)
        return inked(patch.xy, self.rng, 0, min(log_uniform(self.rng, 120, 700), 1.3 / patch.step))

    def _even(self, patch: Patch) -> np.ndarray:
        """Stone, carpet, gravel and the like."""
        if self.assets.textures:
            texture = self.assets.texture("even", self.rng)
            return self._textured(texture, patch.xy, log_uniform(self.rng, 0.5, 3), patch.step)
        return colour(self.rng, None, 0.08) * grain(
            patch.xy, self.rng, self.rng.uniform(0.05, 0.3), 0.7 / patch.step
        )

    def _grass(self, patch: Patch) -> np.ndarray:
        green = (
            np.array([0.65, 1, 0.25], np.float32) * tint(self.rng, 0.2) * log_uniform(self.rng, 0.08, 0.25)
        )
        return green * grain(patch.xy, self.rng, 0.25, 0.7 / patch.step) * grain(patch.xy, self.rng, 0.15, 8)

    def _planks(self, patch: Patch) -> np.ndarray:
        size = self.rng.uniform(0.07, 0.25), self.rng.uniform(0.5, 2.5)
        xy = turned(patch.xy, self.rng.choice([0, 0, np.pi / 2, np.pi / 2, np.pi / 4]))
        return self._laid(xy, size, 0.37, 0.003, lambda at: self.wood(patch, at), None, 0.4)

    def _tiles(self, patch: Patch) -> np.ndarray:
        rng, side = self.rng, log_uniform(self.rng, 0.07, 0.6)
        size, stagger = (side * rng.choice([1, 1, 0.5]), side), rng.choice([0, 0, 0.5])
        coat = self._one_of(patch, {self._white: 3, self._painted: 3, self._even: 3})
        grout = colour(rng, None, 0.02)
        return self._laid(
            patch.xy[:, ::-1], size, stagger, rng.uniform(0.003, 0.01), lambda _: coat, grout, 0.15
        )

    def _bricks(self, patch: Patch) -> np.ndarray:
        clay = np.exp(np.array([0, -0.9, -1.3], np.float32) * self.rng.uniform(0, 1.2)) * self.rng.uniform(
            0.2, 0.5
        )
        coat, scale = clay * grain(patch.xy, self.rng, 0.15), self.rng.uniform(1, 2.5)
        mortar = colour(self.rng, self.rng.uniform(0.2, 0.6), 0.04)
        return self._laid(
            patch.xy[:, ::-1], (0.075 * scale, 0.22 * scale), 0.5, 0.012, lambda _: coat, mortar, 0.35
        )

    def _laid(
        self,
        xy: np.ndarray,
        size: tuple[float, float],
        stagger: float,
        joint: float,
        surface: Callable[[np.ndarray], np.ndarray],
        grout: np.ndarray | None,
        variety: float,
    ) -> np.ndarray:
        """Rows of planks, tiles or bricks, each with its own tone and its own part of the `surface`."""
        across = xy[:, 0] / np.float32(size[0])
        along = xy[:, 1] / np.float32(size[1]) + np.floor(across) * np.float32(stagger)
        row, column = np.floor(across), np.floor(along)
        piece = (row.astype(np.int32) * 31 + column.astype(np.int32) * 57) & 255
        tones = np.exp(self.rng.normal(0, variety * self.rng.random(), (256, 1))).astype(np.float32)
        if grout is not None and not stagger and self.rng.random() < 0.15:  # a chequerboard
            tones[::2] *= log_uniform(self.rng, 0.05, 0.7)
        coat = surface(xy + self.rng.random((256, 2), np.float32).take(piece, 0)) * tones.take(piece, 0)
        gaps = ((across - row) * size[0] < joint) | ((along - column) * size[1] < joint)
        coat[gaps] = 0.4 * coat[gaps] if grout is None else grout
        return coat

    def _fitting(self, patch: Patch) -> float:
        return log_uniform(self.rng, 0.5, 2) / (3.5 * float(patch.uv[::7].std(0).mean()) + 0.05)

    def _textured(
        self,
        texture: np.ndarray,
        uv: np.ndarray,
        repeats: float,
        step: float = 0,
        border: int = cv2.BORDER_REFLECT,
    ) -> np.ndarray:
        """An 8-bit sRGB texture, `repeats` times in each unit of `uv`, blurred for samples `step` apart."""
        while len(texture) * repeats * step > 2 and min(texture.shape[:2]) > 8:
            texture = cv2.pyrDown(texture)
        at = uv @ np.diag(np.array([repeats * texture.shape[1], -repeats * texture.shape[0]], np.float32))
        return _LINEAR.take(sampled(texture, at, border))
