"""Training images whose derivatives are labelled: made here, from true layers, or from a real scene."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from train.data.crops.camera_flaws import photographed
from train.data.crops.windows import gains, open_layers, tinted
from train.data.views.synthetic import FramedRender
from train.tappen.surfaces import IMAGE_SIDE, light_surface, make_surface, mondrian, paint_surface
from unshade.image.colour import grey
from unshade.image.gradients import Pair, both_inside, derivatives
from unshade.image.levels import DARK_FRACTION, white_level
from unshade.render.patterns import log_uniform
from unshade.tappen.view import LogImage, between, blur
from unshade.weiss import frame_derivatives, median_of_valid

FEWEST_LIGHTS = 3
_RENDER_SIZE = (360, 240)


@dataclass(frozen=True)
class Labelled:
    """The x derivatives of a view; each image gives two of these."""

    view: LogImage
    paint: np.ndarray
    """The share of each that is paint, from 0 to 1."""
    weight: np.ndarray
    """What a wrong label costs; zero where the truth is unknown."""


def labelled(
    image: np.ndarray, mask: np.ndarray, painted: Pair, light: float | None = None
) -> list[Labelled]:
    """`painted` holds the derivatives of log grey reflectance, NaN where they are unknown."""
    ways = []
    for view, truth in zip(
        LogImage.of(image, mask, light).both_ways(), (painted[0], painted[1].T), strict=True
    ):
        step, brightness = view.derivative, between(view.log_grey)
        known = (step != 0) & np.isfinite(truth)
        share = np.divide(truth, step, out=np.zeros_like(step), where=known).clip(0, 1)
        # Errors in noise cancel when integrated, but those along an edge add up. Bright edges matter most.
        lasting = np.clip(np.sign(step) * view.gradient[0], np.abs(step) / 10, np.abs(step))
        size = np.minimum(lasting, 0.4) * np.sqrt(np.minimum(np.abs(step), 0.5) + 0.03)
        weight = known * size * np.exp(np.minimum(brightness, 0) / 2)
        ways.append(Labelled(view, share, weight))
    return ways


def from_layers(
    image: np.ndarray, reflectance: np.ndarray, mask: np.ndarray, light: float | None = None
) -> list[Labelled]:
    return labelled(image, mask, derivatives(np.log(np.maximum(grey(reflectance), 1e-3))), light)


def from_frames(frames: Sequence[np.ndarray], valid: Sequence[np.ndarray]) -> Iterator[Labelled]:
    """A derivative that stays the same under every light is paint, and one that changes is shading."""
    greys = [grey(frame) for frame in frames]
    lit = [mask & (g > DARK_FRACTION * white_level(g, mask)) for g, mask in zip(greys, valid, strict=True)]
    dx, dy = (_steady_part(stack) for stack in frame_derivatives(greys, np.array(lit)))
    for frame, mask, here in zip(frames, valid, lit, strict=True):
        inside_x, inside_y = both_inside(here)
        yield from labelled(frame, mask, (np.where(inside_x, dx, np.nan), np.where(inside_y, dy, np.nan)))


def _steady_part(stack: np.ndarray) -> np.ndarray:
    """The median over the lights, scaled down to zero as their spread approaches the median's size."""
    median = median_of_valid(stack)
    count = np.isfinite(stack).sum(axis=0)
    # Pooled with its neighbours, since a few lights can agree at one pixel by chance.
    stray = blur(np.nansum(np.abs(stack - median), axis=0) / np.maximum(count - 1, 1).astype(np.float32), 1)
    steady = blur(np.abs(median), 1)
    steadiness = np.clip(2 - 1.5 * stray / (steady + 1e-6), 0, 1)
    return np.where(count >= FEWEST_LIGHTS, median * steadiness, np.nan)


def mixed_images(rng: Generator) -> list[Labelled]:
    """One painted surface under two lamps, as a camera would record it."""
    surface = make_surface(rng)
    reflectance = mondrian(rng) if rng.random() < 0.12 else paint_surface(surface, rng)
    cut_out = cv2.erode(np.uint8(surface.objects[::2, ::2] > 1), None) > 0
    mask = cut_out if cut_out.mean() > 0.3 and rng.random() < 0.6 else np.ones_like(cut_out)
    ways = []
    for light_known in (False, True):
        light = rng.uniform(0, 360)
        image, seen = photograph(reflectance, light_surface(surface, reflectance, light, rng), rng)
        ways += from_layers(image, seen, mask, light + rng.normal(0, 15) if light_known else None)
    return ways


def rendered_images(files: Sequence[Path], rng: Generator) -> list[Labelled]:
    """One of the renders, with new paint, under one or two of its lamps, as a camera would record it."""
    layers = open_layers(files[int(rng.integers(len(files)))])
    scene = FramedRender(layers, _RENDER_SIZE, True, rng)
    if scene.daylit and rng.random() < 0.6:  # or rooms, which have the most edges, would outweigh objects
        return rendered_images(files, rng)
    key, fill = rng.integers(scene.lamps, size=2).tolist()
    shading = scene.shading(key) + np.float32(log_uniform(rng, 0.002, 0.03))
    if rng.random() < 0.3:
        shading += tinted(scene.shading(fill), gains(rng, 0.15) * log_uniform(rng, 0.05, 0.6))
    return from_layers(*photograph(scene.paint, shading, rng), scene.valid > 0)


def pure_images(rng: Generator) -> list[Labelled]:
    """The slides' training pair, shading lit from the right and paint under even light, as x and y views."""
    surface = make_surface(rng)
    even = np.full((IMAGE_SIDE, IMAGE_SIDE, 3), 0.5, np.float32)
    shaded = even, light_surface(surface, even, rng.normal(0, 10), rng)
    painted = paint_surface(surface, rng, plain=0), even
    whole = np.ones(even.shape[:2], bool)
    return [way for r, s in (shaded, painted) for way in from_layers(*photograph(r, s, rng), whole)]


def photograph(reflectance: np.ndarray, shading: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The image after a lens and a camera, and the reflectance as that lens blurs it."""
    if rng.random() < 0.1:  # renders and drawings have no flaws at all
        return reflectance * shading, reflectance
    softness = log_uniform(rng, 0.35, 1.2)
    image = blur(reflectance * shading, softness) * np.exp(rng.normal(0, 0.1, 3), dtype=np.float32)
    image /= white_level(image)
    fringe = np.diff(image, axis=int(rng.integers(2)), append=np.float32(np.nan))
    image += np.nan_to_num(fringe) * np.array([1, 0, -1], np.float32) * rng.normal(0, 0.05)
    image += (blur(image, 1.2) - image) * np.abs(rng.normal(0, [0.12, 0, 0.12])).astype(np.float32)
    image += log_uniform(rng, 1e-4, 8e-3) * np.exp(rng.normal(0, 0.3, 3), dtype=np.float32)  # flare
    if rng.random() < 0.35:
        image = photographed(np.maximum(image, 0), rng)
    else:  # a RAW file from a tripod has only a fine grain
        grain = rng.standard_normal(image.shape, np.float32)
        grain = blur(grain + grain[..., 1:2] * rng.uniform(0, 2), rng.uniform(0.3, 0.7))
        image += grain * np.sqrt(np.maximum(image, 0) + 0.02) * log_uniform(rng, 0.001, 0.012)
    return np.maximum(image, 0), blur(reflectance, softness)
