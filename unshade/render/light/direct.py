"""The light that comes straight from a lamp, and its highlights."""

from typing import NamedTuple

import numpy as np

from unshade.render.light.bvh import Bvh
from unshade.render.light.surfaces import Points
from unshade.render.scenery import Emitter, dot, unit


class Arrival(NamedTuple):
    way: np.ndarray
    """(3, N): from each point towards the emitter."""
    distance: np.ndarray
    power: np.ndarray
    """What a surface that faces the emitter would get if nothing stood between."""


def arrival(emitter: Emitter, position: np.ndarray, spot: np.ndarray | None = None) -> Arrival:
    """From the emitter's centre, or from the `spot` (2, N) on it, each coordinate from 0 to 1."""
    centre, across, up, aim = (
        vector.astype(np.float32)[:, None]
        for vector in (emitter.centre, emitter.across, emitter.up, emitter.aim)
    )
    way = centre - position
    if spot is not None:
        way += across * (2 * spot[0] - 1) + up * (2 * spot[1] - 1)
    squared = dot(way, way) + 1e-9
    distance = np.sqrt(squared)
    way /= distance
    starts, full = emitter.beam
    beam = ((-dot(way, aim) - starts) / (full - starts)).clip(0, 1)
    return Arrival(way, distance, beam / (squared + 0.02 + 0.1 * half_width(emitter) ** 2))


def half_width(emitter: Emitter) -> float:
    return float(np.sqrt(np.linalg.norm(emitter.across) * np.linalg.norm(emitter.up)))


def shadowed(bvh: Bvh, emitter: Emitter, points: Points, spot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direction (3, N) and irradiance (N,) of the light that reaches each point from its `spot`."""
    way, distance, power = arrival(emitter, points.position, spot)
    power *= np.maximum(dot(way, points.normal), 0) * (points.material > 0)
    return way, power * ~bvh.blocked(points.position, way, distance * (power > 0))


def highlight(way: np.ndarray, view: np.ndarray, normal: np.ndarray, roughness: np.ndarray) -> np.ndarray:
    """What a coat with GGX microfacets reflects, as a multiple of the irradiance."""
    halfway, squared = unit(way + view), roughness * roughness
    facets = squared / (dot(halfway, normal) ** 2 * (squared - 1) + 1.0001) ** 2
    slant = np.abs(dot(halfway, view))
    return facets * fresnel(slant) / (4 * slant * slant + 0.3)


def fresnel(cosine: np.ndarray) -> np.ndarray:
    grazing = (1 - cosine).clip(0, 1)
    return 0.04 + 0.96 * grazing * np.square(grazing * grazing)
