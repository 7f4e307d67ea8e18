"""A small store for the commands and the review page, put through the real check."""

import shutil
from functools import cache

import cv2
import numpy as np

from curate.checks.scene import check_scene
from db import Store
from tests.db.stores import png
from unshade.image.colour import to_display

WIDTH, HEIGHT = 288, 192


def lit_frames(seed, count=3):
    """Painted rectangles under a lamp that circles them."""
    noise = np.random.default_rng(seed)
    paint = np.full((HEIGHT, WIDTH, 3), 0.3, np.float32)
    for _ in range(260):
        x, y, width, height = noise.integers([-10, -10, 4, 4], [WIDTH, HEIGHT, 30, 30]).tolist()
        cv2.rectangle(paint, (x, y), (x + width, y + height), noise.uniform(0.06, 0.8, 3).tolist(), -1)
    paint = cv2.GaussianBlur(paint, (0, 0), 0.7)
    y, x = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j].astype(np.float32)
    angles = 2 * np.pi * np.arange(count) / count
    return [
        paint * (0.55 + 0.3 * (x * np.cos(a) + y * np.sin(a)))[..., None].astype(np.float32) for a in angles
    ]


def slid(frame, x):
    return cv2.warpAffine(
        frame, np.array([[1, 0, x], [0, 1, 0.0]]), (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT
    )


def shoot(store, name, seed, bump=0, black=False, **options):
    """Three frames, not yet checked; the middle one has the fault."""
    frames = lit_frames(seed)
    frames[1] = slid(frames[1], bump) * (not black)
    scene = store.add_scene(name, **options)
    for number, frame in enumerate(frames):
        store.add_frame(scene, png(to_display(frame)), f"{number}.png", size=(WIDTH, HEIGHT))
    return store.reload(scene)


@cache
def _made_once(folder):
    store = Store.open(folder / "scenes.db", create=True)
    check_scene(store, shoot(store, "clean", 0))
    check_scene(store, shoot(store, "nudged", 1, bump=2))
    check_scene(store, shoot(store, "knocked", 2, bump=7, virtual=True))
    return store.path.parent


def days_store(tmp_path, tmp_path_factory):
    shutil.copytree(_made_once(tmp_path_factory.getbasetemp() / "day"), tmp_path, dirs_exist_ok=True)
    return Store.open(tmp_path / "scenes.db")
