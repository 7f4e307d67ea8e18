"""Poses: 3x3 matrices that take a frame's pixel coordinates to the scene's."""

import cv2
import numpy as np

from db.pixels.geometry import rescaled

IDENTITY = np.eye(3)
# Less than this, in pixels, is within the error of measuring.
NOISE = 0.3


def translation(dx: float, dy: float) -> np.ndarray:
    return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1.0]])


def carry(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where points (N, 2) land."""
    return cv2.perspectiveTransform(points[None], pose)[0]


def distance(one: np.ndarray, other: np.ndarray, points: np.ndarray) -> float:
    """How far apart two poses put the points, as a root mean square."""
    return float(np.linalg.norm(carry(one, points) - carry(other, points)) / len(points) ** 0.5)


def warp(image: np.ndarray, pose: np.ndarray, level: int = 0, out: np.ndarray | None = None) -> np.ndarray:
    """Move a picture that was halved `level` times. What comes in from outside is zero."""
    return cv2.warpPerspective(image, rescaled(pose, 0.5**level, 0.5**level), image.shape[1::-1], out)


def warp_field(field: np.ndarray, pose: np.ndarray, level: int) -> np.ndarray:
    """Move an edge field. Its directions are left unturned, which costs little at a few degrees."""
    if pose is IDENTITY:
        return field
    moved = np.empty_like(field)
    for plane, out in zip(field, moved, strict=True):
        warp(plane, pose, level, out)
    return moved
