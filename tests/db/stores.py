"""Small stores for tests, with check results that are given rather than measured."""

import hashlib
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from db import Flag, FrameCheck, SceneCheck

SIZE = (48, 32)
SHIFTED = Flag("shifted", 3.0, "3.0 px from the other frames")


def png(pixels):
    return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def picture(seed, size=SIZE):
    noise = np.random.default_rng(zlib.crc32(str(seed).encode()))
    return noise.integers(40, 220, (size[1], size[0], 3), np.uint8)


def add_scene(store, name, frames=3, seed=None, **options):
    scene = store.add_scene(name, **options)
    for number in range(frames):
        store.add_frame(scene, png(picture((seed or name, number))), f"{number}.png", size=SIZE)
    return store.reload(scene)


def shift(x, y=0):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def verdict(scene, shifted=(), severity=None):
    frames = {
        frame.id: FrameCheck(shift(3), [SHIFTED], registered=True)
        if number in shifted
        else FrameCheck(np.eye(3))
        for number, frame in enumerate(scene.frames)
    }
    return SceneCheck(frames, severity=len(shifted) if severity is None else severity)


def checked_scene(store, name, frames=3, shifted=(), severity=None, **options):
    scene = add_scene(store, name, frames, **options)
    return store.record_check(scene, verdict(scene, shifted, severity))


def statuses(scene):
    return [frame.status for frame in scene.frames]


def fingerprint(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def fixed(scene):
    check = verdict(scene)
    check.frames[scene.frames[0].id] = FrameCheck(shift(3), [SHIFTED._replace(fixed=True)], registered=True)
    return check


def rows(start, stop):
    """A mask of these rows."""
    mask = np.zeros(SIZE[::-1], bool)
    mask[start:stop] = True
    return mask


def masked_by_a_fix(store, name):
    """Its first frame is accepted because rows 4 to 8 are masked."""
    scene = checked_scene(store, name)
    check = verdict(scene)
    moved = Flag("moved-object", 12.0, "something moved", fixed=True)
    check.frames[scene.frames[0].id] = FrameCheck(np.eye(3), [moved], excluded=rows(4, 8))
    return store.record_fix(scene, check)


def one_frame(store, pixels, check=None, **options):
    scene = store.add_scene("desk")
    frame = store.add_frame(scene, png(pixels), "0.png", size=pixels.shape[1::-1], **options)
    return store.record_check(store.reload(scene), SceneCheck({frame.id: check or FrameCheck()})).frames[0]


def format_1_store(folder):
    return shutil.copytree(Path(__file__).with_name("format-1"), folder / "old") / "store.db"


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()
