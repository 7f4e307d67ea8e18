"""Balls on a painted wall, under one distant lamp."""

import cv2
import numpy as np

from tests.curate.day import HEIGHT, WIDTH

CENTRES, RADIUS = [(60, 50), (150, 130), (225, 60)], 30
DARK_PAINT = np.s_[150:180, 20:70]


def shading(degrees):
    """The lamp is at the camera for 0, and on the left for a negative angle."""
    lamp = np.array([np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))])
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    offsets = [np.dstack([x - cx, y - cy, 0 * x]) / RADIUS for cx, cy in CENTRES]
    light = np.full((HEIGHT, WIDTH), lamp[2])
    for offset in offsets:
        light[(np.linalg.norm(np.cross(offset, lamp), axis=2) < 1) & (offset @ lamp < 0)] = 0
    for offset in offsets:
        depth = 1 - (offset**2).sum(2)
        light = np.where(depth > 0, np.maximum(offset @ lamp + np.sqrt(depth.clip(0)) * lamp[2], 0), light)
    return cv2.GaussianBlur(light.astype(np.float32), (0, 0), 1) + np.float32(0.03)


def lit_balls(degrees):
    paint = np.full((HEIGHT, WIDTH, 3), (0.6, 0.55, 0.45), np.float32)
    paint[DARK_PAINT] = (0.02, 0.04, 0.2)
    return paint * shading(degrees)[..., None]
