"""Small stores for tests, with check results that are given rather than measured."""

import hashlib
import zlib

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
