"""Lumpy, creased surfaces under one lamp: height fields, which take milliseconds to shade."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from unshade.image.resize import shrink
from unshade.render.paints.inks import inked
from unshade.render.patterns import SIDE, log_uniform, noise, relief
from unshade.tappen.view import blur

IMAGE_SIDE = SIDE // 2
_Y, _X = np.indices((SIDE, SIDE), np.float32) / SIDE


@dataclass(frozen=True)
class Surface:
    """Seen from above, one unit wide, at twice the size of its images."""

    height: np.ndarray
    normals: np.ndarray
    objects: np.ndarray
    """1 for the backdrop; lumps with one number are limbs of one object, and share their paint."""


def make_surface(rng: Generator) -> Surface:
    """A backdrop with a few lumps on it, each with its own relief."""
    detail = _detail(rng) * float(rng.choice([0, 0.3, 1], p=[0.15, 0.1, 0.75]))
    height = detail + noise(rng, 1, falloff=6) * rng.uniform(0, 0.05)
    normals, objects = _normals(height), np.ones((SIDE, SIDE), int)
    one_object = rng.random() < 0.6
    for number in range(2, 2 + int(rng.integers(-1, 7))):
        lump, outline = _lump(rng)
        lump += np.rot90(detail, number) * rng.choice([0.2, 1, 1.5])
        seen = outline & (lump > height)
        height[seen], normals[seen], objects[seen] = (
            lump[seen],
            _normals(lump)[seen],
            2 if one_object else number,
        )
    return Surface(height, normals, objects)


def paint_surface(surface: Surface, rng: Generator, plain: float = 0.3) -> np.ndarray:
    """Linear reflectance at the image's size."""
    uv = np.dstack([_X, _Y]) + 0.03 * surface.normals[..., :2]
    uv, reflectance = (uv * rng.uniform(0.8, 1.2)).astype(np.float32), np.empty((SIDE, SIDE, 3), np.float32)
    for number in np.unique(surface.objects):
        reflectance[surface.objects == number] = inked(uv[surface.objects == number], rng, plain)
    return shrink(reflectance, IMAGE_SIDE).clip(0.01, 0.95)


def mondrian(rng: Generator) -> np.ndarray:
    """Reflectance in plain rectangles, whose edges fall exactly between pixels."""
    colours = rng.uniform(0.1, 0.9, (int(log_uniform(rng, 3, 25)), 1))
    colours = (colours * np.exp(rng.normal(0, rng.choice([0, 0.3, 0.8]), (len(colours), 3)))).clip(0.02, 0.95)
    reflectance = np.full((IMAGE_SIDE, IMAGE_SIDE, 3), colours[0], np.float32)
    for colour in colours[1:]:
        (top, left), (height, width) = (
            rng.integers(0, IMAGE_SIDE - 10, 2),
            rng.integers(8, IMAGE_SIDE // 2, 2),
        )
        reflectance[top : top + height, left : left + width] = colour
    return reflectance


def light_surface(surface: Surface, reflectance: np.ndarray, degrees: float, rng: Generator) -> np.ndarray:
    """Coloured shading under a lamp at `degrees` (0 right, 90 top), with shadows, bounce and stray light."""
    turn, elevation = np.radians(degrees), np.radians(rng.uniform(25, 80))
    lamp = np.array([np.cos(turn), -np.sin(turn), np.tan(elevation)], np.float32) * float(np.cos(elevation))
    depth = _shadow_depth(surface.height, degrees, float(np.tan(elevation)))
    visible = blur(np.exp(-depth / log_uniform(rng, 0.003, 0.05)), log_uniform(rng, 0.8, 4))
    visible *= np.exp(
        noise(rng, log_uniform(rng, 0.7, 3), falloff=8) * log_uniform(rng, 0.03, 0.5)
    )  # the beam
    direct = shrink(np.maximum(surface.normals @ lamp, 0) * visible, IMAGE_SIDE)[..., None]
    height = shrink(surface.height, IMAGE_SIDE)
    hollow = sum(np.maximum(blur(height, width) - height, 0) * IMAGE_SIDE / width for width in (1.5, 5))
    sky = shrink((1 + surface.normals[..., 2]) / 2, IMAGE_SIDE) / (1 + hollow)
    stray = sky[..., None] * log_uniform(rng, 0.01, 0.6) * np.exp(rng.normal(0, rng.choice([0.02, 0.15]), 3))
    facing = np.minimum(1 - sky + 0.1, 0.6)[..., None] * rng.uniform(0.3, 1.5)
    shading = direct + stray
    for _ in range(2):
        shading = direct + stray + facing * blur(reflectance * shading, log_uniform(rng, 2, 8))
    # Plaster, paper and plastic let light travel a little way inside, and colour it as it goes.
    inside = reflectance * rng.choice([0, rng.uniform(0, 0.6)])
    return (shading + inside * (blur(shading, log_uniform(rng, 1, 4)) - shading)).astype(np.float32)


def _detail(rng: Generator) -> np.ndarray:
    side = int(SIDE / log_uniform(rng, 1, 3))
    coarse = cv2.resize(
        relief(rng)[:side, :side].astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
    )
    return (blur(coarse, 1) * SIDE / side + relief(rng) * rng.choice([0, 0.2, 0.6])).astype(np.float32)


def _lump(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    (x, y), turn = rng.uniform(0.1, 0.9, 2).tolist(), rng.uniform(0, np.pi)
    long, cos, sin = log_uniform(rng, 0.12, 0.9), float(np.cos(turn)), float(np.sin(turn))
    short = long * rng.uniform(0.25, 1)
    u, v = ((_X - x) * cos + (_Y - y) * sin) / long, ((_Y - y) * cos - (_X - x) * sin) / short
    if rng.random() < 0.2:  # a block with flat faces
        inside = np.minimum(2 - 2 * np.maximum(np.abs(u), np.abs(v)), 0.7 + 0.3 * u)
        return short * inside + rng.uniform(-0.05, 0.15), inside > 0
    inside = 1 - u * u - v * v
    return short * np.sqrt(np.maximum(inside, 0)) * rng.uniform(0.3, 1) + rng.uniform(-0.05, 0.15), inside > 0


def _normals(height: np.ndarray) -> np.ndarray:
    down, across = np.gradient(height * SIDE)
    return np.dstack([-across, -down, np.ones_like(down)]) / np.sqrt(1 + across**2 + down**2)[..., None]


def _shadow_depth(height: np.ndarray, degrees: float, slope: float) -> np.ndarray:
    """How far each point lies below the lamp's horizon, found along rows turned to face the lamp."""
    side = SIDE * 3 // 2
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 180 - degrees, 1)
    turn[:, 2] += (side - SIDE) / 2
    rows = cv2.warpAffine(height, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
    rows += np.arange(side, dtype=np.float32) * slope / SIDE
    depth = np.maximum.accumulate(rows, axis=1) - rows
    return cv2.warpAffine(depth, turn, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
