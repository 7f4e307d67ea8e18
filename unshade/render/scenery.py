"""A scene as the tracer takes it: objects, cameras and lamps. Lengths are in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from unshade.render.meshes import Shape


@dataclass(frozen=True)
class Viewpoint:
    eye: np.ndarray
    target: np.ndarray
    field_of_view: float
    """In degrees, along the longer side."""


@dataclass(frozen=True)
class Emitter:
    """A glowing rectangle."""

    centre: np.ndarray
    across: np.ndarray
    """With `up`, the way from the centre to the middle of an edge."""
    up: np.ndarray
    aim: np.ndarray
    beam: tuple[float, float] = (0, 1)
    """The cosines of the angles from `aim` at which the light starts, and is full."""


@dataclass(frozen=True)
class Lamp:
    """One lighting: one, two or four emitters that are switched on together."""

    emitters: list[Emitter]
    kind: str = "studio"
    sky: float = 0
    """The brightness of an open sky, beside the emitters' light at the camera's target."""
    outside: float = 0
    """How bright the picture is where it shows no object, such as through a window."""


@dataclass(frozen=True)
class Scenery:
    objects: Shape
    camera: Callable[[Generator], Viewpoint]
    lamp: Callable[[Generator, Viewpoint, int], Lamp]
    """Draws the lighting of a given number."""
    clearance: float = 0
    """A camera is drawn again if much of its picture is nearer than this."""


EVERY_WAY = (-2.0, -1.0)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors (3, ...) at length 1."""
    return vectors / np.sqrt(dot(vectors, vectors) + 1e-30)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def direction(azimuth: float, elevation: float) -> np.ndarray:
    return np.array(
        [np.sin(azimuth) * np.cos(elevation), np.sin(elevation), np.cos(azimuth) * np.cos(elevation)]
    )


def axes(ahead: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Right, up and ahead, for something that looks along `ahead`."""
    right = unit(np.cross(ahead, [1e-6, 1, 0]))
    return right, unit(np.cross(right, ahead)), unit(ahead)


def softbox(
    position: np.ndarray, target: np.ndarray, half_width: float, beam: tuple[float, float] = (0, 1)
) -> Emitter:
    right, up, ahead = axes(target - position)
    return Emitter(position, right * half_width, up * half_width, ahead, beam)


def sun(towards: np.ndarray, haze: float = 0.005) -> Emitter:
    return softbox(100 * unit(towards), np.zeros(3), 100 * haze)
