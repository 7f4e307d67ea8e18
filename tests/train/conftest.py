"""Small sets of flat paint under smooth light, made without the renderer."""

import cv2
import numpy as np
import pytest
from safetensors.numpy import save_file

from db import Store
from tests.db.stores import png, verdict
from unshade.image.colour import to_display

SIDE = 128


def paint(rng):
    patches = rng.uniform(0.08, 0.9, (6, 6, 3)).astype(np.float32)
    return cv2.resize(patches, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)


def light(rng):
    swell = cv2.resize(
        rng.normal(0, 0.7, (5, 5)).astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
    )
    return np.dstack([np.exp(swell - swell.max())] * 3)


def shoot(store, name, frames=3, **options):
    rng = np.random.default_rng(list(name.encode()))
    scene, reflectance = store.add_scene(name, **options), paint(rng)
    for number in range(frames):
        store.add_frame(scene, png(to_display(reflectance * light(rng))), f"{number}.png", size=(SIDE, SIDE))
    scene = store.reload(scene)
    return store.record_check(scene, verdict(scene))


@pytest.fixture(scope="session")
def renders(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("renders"), np.random.default_rng(0)
    for index in range(6):
        layers = {
            "reflectance": np.array([paint(rng) for _ in range(3)], np.float16),
            "shading": np.array([light(rng) for _ in range(2)], np.float16),
            "highlights": np.zeros((2, SIDE, SIDE), np.float16),
            "valid": np.ones((SIDE, SIDE), bool),
        }
        save_file(layers, folder / f"render-0-{index:06}.safetensors")
    return folder


@pytest.fixture
def shot(tmp_path):
    """The path of a store whose scenes "a" and "c" train and whose "b" is held out."""
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        assert [shoot(store, name).split for name in "abc"] == ["train", "validation", "train"]
    return tmp_path / "scenes.db"
