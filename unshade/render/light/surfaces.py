"""What a ray meets: its place, normal, material and place on a pattern."""

from typing import NamedTuple

import numpy as np

from unshade.render.light.bvh import Bvh, Hits
from unshade.render.meshes import Material, Shape, joined
from unshade.render.scenery import Viewpoint, axes, dot, unit

_LIFT = 4e-4  # keeps a ray from meeting the triangle that it leaves


class Points(NamedTuple):
    """Points on surfaces, along the last axis."""

    position: np.ndarray
    normal: np.ndarray
    """On the side that the ray came from."""
    material: np.ndarray
    """The material's number, or 0 where the ray met nothing."""

    def at(self, index: np.ndarray) -> "Points":
        return Points(*(part[..., index] for part in self))


class Geometry:
    def __init__(self, objects: Shape) -> None:
        self.materials = [Material("none"), *dict.fromkeys(mesh.material for mesh in objects)]
        numbers = {material: number for number, material in enumerate(self.materials)}
        owners = np.repeat([numbers[mesh.material] for mesh in objects], [len(m.faces) for m in objects])
        self._owners = np.append(owners, 0).astype(np.int16)  # a miss is face -1
        whole = joined(objects)
        self._points, self._uv, self._faces = whole.points.T.copy(), whole.uv.T.copy(), whole.faces.T.copy()
        a, b, c = (self._points.take(corner, 1) for corner in self._faces)
        flat = np.cross(b - a, c - a, axis=0)
        sums = [np.bincount(self._faces.ravel(), np.tile(part, 3), len(whole.points)) for part in flat]
        self._flat, self._smooth = unit(flat), unit(np.array(sums)).astype(np.float32)
        self.bvh = Bvh(whole.points[whole.faces])

    def cast(self, origins: np.ndarray, directions: np.ndarray, live: np.ndarray) -> Points:
        """Where rays end, with the normals of flat triangles."""
        return self._flat_points(origins, directions, self.bvh.nearest(origins, directions, live))

    def seen(self, camera: Viewpoint, width: int, height: int) -> tuple[Points, np.ndarray]:
        """Smooth points and uv (2, N) through the centre of each pixel, row by row."""
        right, up, ahead = (axis.astype(np.float32)[:, None] for axis in axes(camera.target - camera.eye))
        pixel = np.float32(2 * np.tan(np.radians(camera.field_of_view / 2)) / max(width, height))
        y, x = np.indices((height, width), np.float32).reshape(2, -1)
        rays = unit(ahead + pixel * (right * (x + 0.5 - width / 2) - up * (y + 0.5 - height / 2)))
        eye = np.broadcast_to(camera.eye.astype(np.float32)[:, None], rays.shape)
        hits = self.bvh.nearest(eye, rays, np.ones(len(x), bool))
        position, flat, material = self._flat_points(eye, rays, hits)
        normal, bulge, uv = np.zeros_like(flat), np.zeros_like(flat), np.zeros_like(flat[:2])
        for corners, weight in zip(self._faces, (1 - hits.u - hits.v, hits.u, hits.v), strict=True):
            corner = corners.take(hits.face)
            own = self._smooth.take(corner, 1)
            own *= np.sign(dot(own, flat))
            normal += weight * own
            uv += weight * self._uv.take(corner, 1)
            # Shadow rays leave from the curved surface, or a coarse mesh would shadow itself (Hanika 2021).
            bulge += weight * np.maximum(dot(self._points.take(corner, 1) - position, own), 0) * own
        bulge = 0.5 * bulge.clip(-0.01, 0.01)
        return Points(position + bulge, unit(normal + 1e-3 * flat), material), uv

    def _flat_points(self, origins: np.ndarray, directions: np.ndarray, hits: Hits) -> Points:
        normal = self._flat.take(hits.face, 1)
        normal *= np.copysign(np.float32(1), -dot(normal, directions))
        position = origins + directions * hits.distance + _LIFT * normal
        return Points(position, normal, self._owners.take(hits.face))
