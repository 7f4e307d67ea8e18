"""Triangle meshes, what they are made of, and how they are put in place."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Material:
    """Meshes that share one material are painted alike."""

    finish: str = "object"
    """The name of the way in which it is painted, from `paints.finishes`."""
    roughness: float = 0
    """Of its glossy coat, or 0 if it has none."""
    bump: float = 0
    """The slope of relief that is too fine for the mesh."""
    colour: tuple[float, ...] = (0.45, 0.42, 0.4)
    picture: np.ndarray | None = None
    """The model's own texture, as 8-bit sRGB."""
    glows: str = ""
    """The kind of lamp that shines through it, as through a curtain or a lampshade."""


@dataclass(frozen=True)
class Mesh:
    """Shaded smoothly wherever its triangles share a point."""

    points: np.ndarray
    """(points, 3)."""
    uv: np.ndarray
    """(points, 2): where each point falls on a pattern."""
    faces: np.ndarray
    """(triangles, 3)."""
    material: Material = Material()


Shape = list[Mesh]


def grid(points: np.ndarray, uv: np.ndarray | None = None) -> Mesh:
    """The surface through `points` (rows, columns, 3)."""
    rows, columns = points.shape[:2]
    index = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return Mesh(
        points.reshape(-1, 3), (unit_square(rows, columns) if uv is None else uv).reshape(-1, 2), faces
    )


def unit_square(rows: int, columns: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))


def joined(shape: Shape) -> Mesh:
    """One mesh, of the first one's material."""
    starts = np.cumsum([0] + [len(mesh.points) for mesh in shape], dtype=np.int32)
    return Mesh(
        np.concatenate([mesh.points for mesh in shape], dtype=np.float32),
        np.concatenate([mesh.uv for mesh in shape], dtype=np.float32),
        np.concatenate([mesh.faces + start for mesh, start in zip(shape, starts, strict=False)]),
        shape[0].material,
    )


def placed(shape: Shape, scale: Any = 1.0, turn: Any = (0, 0, 0), at: Any = (0, 0, 0)) -> Shape:
    """Scaled, turned about the axis `turn` by its length, then moved."""
    matrix = (cv2.Rodrigues(np.asarray(turn, float))[0] * np.asarray(scale)).T
    return [replace(mesh, points=mesh.points @ matrix + np.asarray(at)) for mesh in shape]


def made_of(shape: Shape, material: Material) -> Shape:
    return [replace(mesh, material=material) for mesh in shape]


def bounds(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    points = np.concatenate([mesh.points for mesh in shape]).T.copy()
    return points.min(1), points.max(1)


def fitted(shape: Shape, size: Any) -> Shape:
    """Standing on the origin, and stretched to `size` (x, y, z) or scaled to that longest side."""
    low, high = bounds(shape)
    scale = size / (np.maximum(high - low, 1e-6) if np.ndim(size) else (high - low).max())
    return placed(shape, scale, at=-scale * (low + (high - low) * [0.5, 0, 0.5]))
