"""The direct, glossy and bounced light on each pixel of one camera's view.

Each pixel has four samples. Their random numbers repeat in a pattern that the denoiser cancels.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.light.bounce import IrradianceCache, scattered
from unshade.render.light.denoise import SurfaceFilter
from unshade.render.light.direct import arrival, fresnel, half_width, highlight, shadowed
from unshade.render.light.surfaces import Geometry, Points
from unshade.render.paints.finishes import Canvas, bumps
from unshade.render.scenery import Lamp, Viewpoint, dot, unit

_COARSE = 4
"""How many times smaller than the picture `Trace.rebounce` is."""
_PENUMBRAS = (0.012, 0.04, 0.12, 0.3)
"""The angular sizes of a lamp at which its shadows take one more pass of the denoiser."""


def sky_light(lamp: Lamp, camera: Viewpoint) -> float:
    """The brightness of the lamp's open sky, in the units of its direct light."""
    return lamp.sky * float(arrival(lamp.emitters[0], camera.target[:, None]).power[0])


def _pattern(width: int, height: int, rng: Generator) -> np.ndarray:
    """(2, height * width) numbers. Any block with a side of 2, 4, 8, 16 or 32 covers 0 to 1 evenly."""
    y, x = np.indices((32, 32))
    spot, shifts = np.zeros((2, 32, 32)), rng.random((2, 1, 1))
    for level in range(5):
        across, down = (x >> level) & 1, (y >> level) & 1
        # Each stratum is split its own way, so that a small block does not form a regular lattice.
        flips = rng.integers(2, size=(2, 2**level, 2**level))[:, y % 2**level, x % 2**level]
        spot += (np.array([across ^ down, down]) ^ flips) / 2 ** (level + 1)
    tiled = np.tile(spot + shifts / 32, (1, height // 32 + 1, width // 32 + 1))
    return tiled[:, :height, :width].reshape(2, -1).astype(np.float32)


class SampledView:
    """The surfaces that one camera sees, sampled at twice the picture's size."""

    def __init__(self, geometry: Geometry, camera: Viewpoint, size: tuple[int, int], rng: Generator) -> None:
        self.geometry, self.camera, self.size, self.rng = geometry, camera, size, rng
        width, height = size
        self.points, uv = geometry.seen(camera, 2 * width, 2 * height)
        self.spot = _pattern(2 * width, 2 * height, rng)
        self.canvas = Canvas(geometry.materials, self.points, uv, (2 * height, 2 * width))
        self.numbers = np.arange(4 * width * height).reshape(2 * height, 2 * width)
        away = camera.eye.astype(np.float32)[:, None] - self.points.position
        self.view, hit = unit(away), self.points.material > 0
        self.distance = float(np.median(np.linalg.norm(away[:, hit][:, ::16], axis=0))) if hit.any() else 1.0
        self.position, normal = self._halved(self.points.position), self._halved(self.points.normal)
        pixel = 2 * np.tan(np.radians(camera.field_of_view / 2)) / max(size)
        pixels = np.linalg.norm(self._halved(away), axis=0) * np.float32(pixel) + 1e-6
        self.smooth = SurfaceFilter(self.position, normal, pixels)
        self.tilt = self._halved(bumps(self.canvas, rng))
        self.roughness = self._of_materials(lambda m: m.roughness)
        glancing = fresnel(np.abs(dot(self.view, self.points.normal)) + 0.5 * self.roughness)
        self.sheen = self._halved(glancing * (self.roughness > 0))

    def share(self, test: Callable) -> np.ndarray:
        """(H, W): how much of each pixel shows materials that pass the test."""
        return self._halved(self._of_materials(test))

    def lit_by(self, lamp: Lamp) -> tuple[np.ndarray, np.ndarray]:
        """Direct light and highlights, each (H, W)."""
        direct, highlights = np.zeros((2, *self.size[::-1]), np.float32)
        for emitter in lamp.emitters:
            centre = arrival(emitter, self.points.position)
            softness = half_width(emitter) / float(np.median(centre.distance[::64]))
            passes = int(np.searchsorted(_PENUMBRAS, softness))
            way, light = shadowed(self.geometry.bvh, emitter, self.points, self.spot)
            # Only the share that gets through is denoised, so that creases and curves stay sharp.
            facing = dot(centre.way, self.points.normal)
            facing = self._halved(facing + np.sqrt(facing * facing + (0.3 * softness + 0.02) ** 2)) / 2
            through = self.smooth(np.array([self._halved(light), facing]), passes)
            relief = np.tanh(dot(self.tilt, self._halved(centre.way)) / (facing + 0.15))
            relief = np.exp(relief / (1 + softness))
            direct += facing * through[0] / (through[1] + 1e-9) * relief
            roughness = np.maximum(self.roughness, min(0.25 * softness, 0.12) + 0.04)
            gloss = light * highlight(way, self.view, self.points.normal, roughness) * (self.roughness > 0)
            highlights += self.smooth(self._halved(gloss), passes) * relief**2
        return direct, highlights

    def glow(self, lamp: Lamp) -> np.ndarray:
        """(H, W): the light that shines through curtains and lampshades."""
        lit = np.flatnonzero(self._of_materials(lambda m: m.glows == lamp.kind))
        glow, points = np.zeros_like(self.roughness), self.points.at(lit)
        for emitter in lamp.emitters:
            reach = (emitter.across, emitter.up)
            offset = points.position - emitter.centre.astype(np.float32)[:, None]
            beyond = sum(
                (np.abs(axis @ offset) / (axis @ axis) - 1).clip(0) ** 2 * (axis @ axis) for axis in reach
            )
            facing = np.abs(emitter.aim @ points.normal) if lamp.outside else 1
            bright = 0.35 * lamp.outside or 6
            glow[lit] += bright * (0.25 + 0.75 * facing**2) / (1 + beyond / 0.01)
        return self._halved(glow)

    def bounced(self, lamps: list[Lamp], colours: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
        """Bounced light (lamps, 3, H, W), what a mirror shows (lamps, H, W), and `Trace.rebounce`."""
        width, height = self.size
        shiny = self.numbers[::2, ::2].ravel()
        normal, view, rough = self.points.normal[:, shiny], self.view[:, shiny], self.roughness[shiny]
        blur = scattered(0 * normal, _pattern(width, height, self.rng)) * rough
        mirrored = unit(2 * dot(view, normal) * normal - view + blur)
        ends = self.geometry.cast(
            np.hstack([self.points.position, self.points.position[:, shiny]]),
            np.hstack([scattered(self.points.normal, self.spot), mirrored]),
            np.hstack([self.points.material > 0, rough > 0]),
        )
        sky = np.array([sky_light(lamp, self.camera) for lamp in lamps])
        cache = IrradianceCache(
            self.geometry, ends, 0.055 * self.distance, lambda at: self._direct_at(at, lamps), sky, self.rng
        )
        lights = [cache.light(paint) for paint in colours]
        light = cache.along(slice(None), lights[0], colours[0]).reshape(len(ends.material), -1)
        gathered = light[: self.numbers.size].reshape(2 * height, 2 * width, -1)
        gathered = cv2.resize(gathered, self.size, interpolation=cv2.INTER_AREA).reshape(height, width, -1)
        bounced = self.smooth(gathered.transpose(2, 0, 1).copy(), 5).reshape(-1, 3, height, width)
        bounced *= np.exp(
            0.45 * np.tanh(self.tilt[1] + 0.5 * self.tilt[0]) - 0.3 * dot(self.tilt, self.tilt).clip(0, 1)
        )
        shown = light[self.numbers.size :].T.reshape(-1, 3, height, width).mean(1)
        return bounced, self.smooth(shown, 3), self._rebounce(cache, lights, colours)

    def _rebounce(
        self, cache: IrradianceCache, lights: list[np.ndarray], colours: tuple[np.ndarray, ...]
    ) -> np.ndarray:
        rays, small = self.numbers[::3, ::3], [max(1, side // _COARSE) for side in self.size]
        sums = []
        for light, paint in zip(lights, colours, strict=True):
            along = cache.along(rays.ravel(), light, paint).reshape(*rays.shape, -1)
            along = cv2.GaussianBlur(cv2.resize(cv2.blur(along, (3, 3)), small), (0, 0), 1.5)
            sums.append(along.reshape(*small[::-1], -1, 3).transpose(2, 0, 1, 3))
        floor = 0.02 * sums[0].mean((1, 2, 3), keepdims=True) + 1e-12
        return (np.array(sums) + floor) / (sums[0] + floor)

    def _direct_at(self, points: Points, lamps: list[Lamp]) -> np.ndarray:
        spot = self.rng.random((2, len(points.material)), np.float32)
        lit = [sum(shadowed(self.geometry.bvh, e, points, spot)[1] for e in lamp.emitters) for lamp in lamps]
        return np.array(lit).T

    def _of_materials(self, value: Callable) -> np.ndarray:
        return np.array([value(m) for m in self.geometry.materials], np.float32).take(self.points.material)

    def _halved(self, samples: np.ndarray) -> np.ndarray:
        """(..., samples) as (..., H, W)."""
        width, height = self.size
        planes = samples.astype(np.float32, copy=False).reshape(-1, 2 * width)
        halved = cv2.resize(planes, (width, len(planes) // 2), interpolation=cv2.INTER_AREA)
        return halved.reshape(*samples.shape[:-1], height, width)
