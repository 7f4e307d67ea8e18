"""A store with every kind of frame that an export has to deal with."""

import numpy as np

from db import FrameCheck, SceneCheck, Store
from tests.unshade.files.pictures import lit
from unshade.files import encode_image

HAND = np.pad(np.ones((10, 20), bool), [(30, 24), (40, 36)])
THREE_LEFT = np.array([[1.0, 0, -3], [0, 1, 0], [0, 0, 1]])


def add(store, name, number, **marks):
    """Four frames: the second has a hand in it, the third was bumped, and the last is rejected."""
    scene = store.add_scene(name, source="/home/someone/private", **marks)
    for light in range(4):
        pixels = 3 * np.roll(lit(light, number), 3 * (light == 2), axis=1)
        settings = {"iso": 100, "camera": "<b>Cam</b>", "taken": "2024-01-01T00:00:00"}
        content = encode_image(pixels, ".exr")
        store.add_frame(scene, content, f"{light}.exr", size=(96, 64), linear=light > 0, settings=settings)
    scene = store.reload(scene)
    found = [
        FrameCheck(np.eye(3)),
        FrameCheck(np.eye(3), excluded=HAND),
        FrameCheck(THREE_LEFT, registered=True),
    ]
    checks = dict(zip((frame.id for frame in scene.frames), [*found, found[0]], strict=True))
    store.record_check(scene, SceneCheck(checks))
    store.decide_frames(scene.frames[3:], "rejected")
    return store.reload(scene)


def varied_store(tmp_path):
    store = Store.open(tmp_path / "scenes.db", create=True)
    store.tag([add(store, "Desk", 0, split="validation")], add=["wood"])
    store.decide([add(store, "../desk", 1, split="validation")], "accepted")
    add(store, "made up", 2, split="train", virtual=True)
    store.decide([add(store, "spoilt", 3)], "rejected")
    return store
