"""Light that bounces between surfaces, any number of times.

The rays from all pixels end in a few thousand small cells. Each cell's light is worked out once, so a
pixel's ray needs no shadow rays of its own, and another paint job needs no new rays at all.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from unshade.render.light.surfaces import Geometry, Points
from unshade.render.scenery import unit

_SAMPLES, _BOUNCES = 4, 5


def scattered(normal: np.ndarray, spot: np.ndarray) -> np.ndarray:
    """Directions about `normal` (3, N), cosine weighted if `spot` (2, N) is uniform from 0 to 1."""
    height, angle = 2 * spot[0] - 1, np.float32(2 * np.pi) * spot[1]
    radius = np.sqrt(1 - height * height)
    return unit(normal * 1.001 + np.array([radius * np.cos(angle), height, radius * np.sin(angle)]))


class IrradianceCache:
    def __init__(
        self,
        geometry: Geometry,
        ends: Points,
        side: float,
        lit: Callable[[Points], np.ndarray],
        sky: np.ndarray,
        rng: Generator,
    ) -> None:
        """Cells of `side` around the rays' `ends`. `lit` gives the direct light (N, lamps) at points."""
        keys, order = _keys(ends, side), rng.permutation(len(ends.material))
        names = np.union1d(keys, [-1])
        self._cells = np.searchsorted(names, keys)
        self._materials, self._sky = ends.material, sky.astype(np.float32)
        members = np.zeros((_SAMPLES, len(names)), int)
        members[:, self._cells] = np.arange(len(keys))
        for sample, part in enumerate(np.array_split(order, _SAMPLES)):
            members[sample, self._cells[part]] = part
        samples = ends.at(members.ravel())
        self._direct = lit(samples).reshape(_SAMPLES, len(names), -1, 1).mean(0)
        ways = scattered(samples.normal, rng.random((2, members.size), np.float32))
        onward = geometry.cast(samples.position, ways, samples.material > 0)
        wanted = _keys(onward, side)
        found = np.searchsorted(names, wanted).clip(max=len(names) - 1)
        # A surface that no pixel's ray found is taken to be lit like the cell that sees it.
        self._next = np.where(names[found] == wanted, found, np.arange(members.size) % len(names))
        self._next_materials = onward.material

    def light(self, colours: np.ndarray) -> np.ndarray:
        """(cells, lamps, 3): all the light on each cell, when the materials have `colours` (materials, 3)."""
        light = self._direct.repeat(3, 2)
        for _ in range(_BOUNCES - 1):
            arriving = self._leaving(light, colours, self._next, self._next_materials)
            light = self._direct + arriving.reshape(_SAMPLES, *light.shape).mean(0)
        return light

    def along(self, rays: slice | np.ndarray, light: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """(rays, lamps, 3): what comes back along some of the rays that the cache was built on."""
        return self._leaving(light, colours, self._cells[rays], self._materials[rays])

    def _leaving(
        self, light: np.ndarray, colours: np.ndarray, cells: np.ndarray, materials: np.ndarray
    ) -> np.ndarray:
        tints = np.repeat(colours[:, None], len(self._sky), 1)
        tints[0] = self._sky[:, None]
        light[0] = 1  # the first cell holds the rays that met nothing
        return light.take(cells, 0) * tints.take(materials, 0)


def _keys(points: Points, side: float) -> np.ndarray:
    """A number for each cell and each way that a surface in it can face, or -1 for a miss."""
    x, y, z = np.floor(points.position / np.float32(side)).astype(np.int64) & 0xFFFF
    a, b, c = np.rint(points.normal * 0.8).astype(np.int64) + 1
    return np.where(points.material > 0, (x << 38) + (y << 22) + (z << 6) + (a << 4) + (b << 2) + c, -1)
