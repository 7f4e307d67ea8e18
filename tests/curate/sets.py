"""Drawn multi-light sets: one painted wall, with hard shadows that fall elsewhere under each lamp."""

from functools import cache

import cv2
import numpy as np

from curate.checks.features import extract_features
from curate.checks.flags import GEOMETRY
from curate.checks.frames import check_frames
from unshade.image.colour import to_display

SIZE = (320, 240)


@cache
def wall(seed, size=SIZE):
    rng, (w, h) = np.random.default_rng(seed), size
    paint = np.full((h, w, 3), 0.5, np.float32)
    for _ in range(120):
        centre, radius = rng.integers(0, size), int(rng.uniform(0.01, 0.07) * w)
        colour = (rng.uniform(0.2, 0.8) * rng.uniform(0.75, 1.1, 3)).tolist()
        if rng.random() < 0.5:
            cv2.circle(paint, centre.tolist(), radius, colour, -1)
        else:
            cv2.rectangle(paint, (centre - radius).tolist(), (centre + radius).tolist(), colour, -1)
    paint *= 1 + 0.15 * rng.standard_normal((h, w, 1), np.float32)
    return cv2.GaussianBlur(paint, (0, 0), 0.7)


def lighting(light, size=SIZE):
    rng, (w, h) = np.random.default_rng([7, light]), size
    shade = np.ones((h, w), np.float32)
    for _ in range(3):
        cv2.fillPoly(shade, [rng.integers(0, size, (3, 2)).astype(np.int32)], 0.3)
    falloff = cv2.resize(rng.uniform(0.4, 1, (2, 2)).astype(np.float32), size)
    return (cv2.GaussianBlur(shade, (0, 0), 0.8) * falloff)[..., None] * rng.uniform(0.8, 1, 3).astype("f")


def frames(count=4, seed=0, size=SIZE):
    return [wall(seed, size) * lighting(light, size) for light in range(count)]


def noisy(frame, seed, sigma=0.004):
    return (frame + sigma * np.random.default_rng(seed).standard_normal(frame.shape, np.float32)).clip(0, 1)


def knock(dx, dy, degrees=0.0, size=SIZE):
    move = np.vstack([cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1), [0, 0, 1]])
    move[:2, 2] += dx, dy
    return move


def moved(frame, move):
    size = frame.shape[1::-1]
    return cv2.warpPerspective(frame, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def disc(x, y, radius, size=SIZE):
    return cv2.circle(np.zeros(size[::-1], np.uint8), (x, y), radius, 1, -1).astype(bool)


def slid(frame, region, dx, dy):
    return np.where(region[..., None], np.roll(frame, (dy, dx), (0, 1)), frame)


def covered(frame, region, colour):
    return np.where(region[..., None], np.float32(colour), frame)


def checked_frames(images, settings=None, **options):
    def features(number):
        pixels = noisy(images[number], number)
        clipped = pixels.max(2) >= 1
        return extract_features(pixels, clipped, np.ones_like(clipped), settings[number] if settings else {})

    return check_frames(features, len(images), **options).results


def flagged(results, name):
    return [number for number, result in enumerate(results) if result.has(name)]


def geometry(results):
    return [
        (i, flag.name) for i, result in enumerate(results) for flag in result.flags if flag.name in GEOMETRY
    ]


def error(pose, move, size=SIZE):
    """The furthest that a corner of the picture ends up from home."""
    corners = np.array([[[0, 0], [1, 0], [0, 1], [1, 1]]], float) * size
    return np.abs(cv2.perspectiveTransform(corners, np.array(pose) @ move) - corners).max()


def add_set(store, name, images, suffix=".png"):
    scene = store.add_scene(name)
    for number, image in enumerate(images):
        file = cv2.imencode(suffix, to_display(image)[..., ::-1])[1].tobytes()
        store.add_frame(scene, file, f"{number}{suffix}", size=image.shape[1::-1])
    return store.reload(scene)
