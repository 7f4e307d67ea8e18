import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from db import Store
from tests.db.stores import checked_scene, one_frame, picture
from unshade.errors import UnshadeError
from unshade.image.colour import srgb_to_linear


def test_a_frame_is_decoded_once_and_its_cache_can_go(store):
    frame = one_frame(store, picture(0))
    first = store.working(frame).pixels
    np.testing.assert_allclose(first, srgb_to_linear(picture(0) / 255), atol=1e-6)
    (cached,) = (store.folder / "cache").iterdir()
    whole = cached.read_bytes()
    zeroed, noise = whole[:500] + bytes(100) + whole[600:], np.random.default_rng(0).bytes(len(whole))
    swapped = whole[:4] + whole[8:12] + whole[4:8] + whole[12:]
    for damaged in (b"", whole[:300], whole[:-1], bytes(len(whole)), zeroed, noise, swapped):
        cached.write_bytes(damaged)
        np.testing.assert_array_equal(store.working(frame).pixels, first)
        assert cached.read_bytes() == whole
    store.original(frame).unlink()
    np.testing.assert_array_equal(store.working(frame).pixels, first)
    shutil.rmtree(store.folder / "cache")
    with pytest.raises(UnshadeError, match=r"'0.png' is missing"):
        store.working(frame)


@pytest.mark.parametrize(("total", "free", "kept"), [(1000, 11, 1), (1000, 9, 0), (16, 2, 1), (16, 1, 0)])
def test_the_cache_leaves_room_on_the_disk(store, monkeypatch, total, free, kept):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=total * 1e9, free=free * 1e9))
    assert store.working(one_frame(store, picture(0))).valid.all()
    assert len(list(store.folder.glob("cache/*"))) == kept


def cached(store, frames):
    return [any(store.folder.glob(f"cache/{frame.sha256[:8]}*")) for frame in frames]


def test_at_its_limit_the_frame_used_longest_ago_goes(store, monkeypatch):
    monkeypatch.setenv("UNSHADE_CACHE_GB", str(60_000 / 1e9))  # Three frames of 19 KB.
    frames = checked_scene(store, "desk", frames=4).frames
    for frame in frames[:3]:
        store.working(frame)
    for path in store.folder.glob("cache/*"):
        os.utime(path, (0, 0))
    for frame in (frames[0], frames[2], frames[3]):
        Store.open(store.path).working(frame)
    assert cached(store, frames) == [True, False, True, True]


def test_rejecting_a_scene_frees_its_frames_at_every_size(store):
    desk, shelf = checked_scene(store, "desk"), checked_scene(store, "shelf")
    for frame in (*desk.frames, *shelf.frames):
        store.working(frame)
        store.at_size(24).working(frame)
    store.decide([desk], "rejected")
    assert cached(store, (*desk.frames, *shelf.frames)) == [False] * 3 + [True] * 3
