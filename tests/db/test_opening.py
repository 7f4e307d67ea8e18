import json
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from db import FrameCheck, SceneCheck, Store, schema
from tests.db.stores import SHIFTED, checked_scene, execute, fingerprint, format_1_store, shift
from unshade.errors import UnshadeError


def test_a_missing_store_is_not_made_by_reading(tmp_path):
    with pytest.raises(UnshadeError, match="no store at"):
        Store.open(tmp_path / "typo.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer version"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "some other database"),
        (lambda path: path.write_text("a shopping list" * 99), "not a store"),
        (lambda path: os.truncate(path, 5000), "restore it from a backup"),
    ],
)
def test_what_is_not_ours_to_open_is_refused_untouched(store, tmp_path, spoil, message):
    checked_scene(store, "desk")
    spoil(store.path)
    before = fingerprint(tmp_path)
    with pytest.raises(UnshadeError, match=message):
        Store.open(store.path, create=True)
    assert fingerprint(tmp_path) == before


def test_a_migration_runs_once_and_whole_or_not_at_all(store):
    def add_column(db):
        db["scenes"].add_column("place", str)

    def fail(db):
        raise KeyboardInterrupt

    checked_scene(store, "desk")
    current = len(schema.MIGRATIONS)
    try:
        schema.MIGRATIONS += [add_column, fail]
        with pytest.raises(KeyboardInterrupt):
            Store.open(store.path)
        schema.MIGRATIONS.pop()
        assert Store.open(store.path).scenes() == Store.open(store.path).scenes()
    finally:
        del schema.MIGRATIONS[current:]
    assert execute(store.path, "SELECT name, place FROM scenes") == [("desk", None)]


def test_between_transactions_the_file_is_complete_by_itself(store, tmp_path):
    checked_scene(store, "desk")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scenes.db", "scenes.files"]


def test_a_store_moves_with_its_folder(store, tmp_path):
    checked_scene(store, "desk")
    place = tmp_path / "far #1? 100% é"
    place.mkdir()
    store.path.rename(place / "day.db")
    moved = Store.open(place / "day.db")
    (problem,) = moved.verify().problems
    assert "day.files is missing" in problem
    store.folder.rename(place / "day.files")
    assert moved.prepared(moved.accepted_scenes()[0].frames[0])[0].shape == (32, 48, 3)
    assert moved.verify().problems == []


def test_a_read_only_store_serves_training_and_caches_elsewhere(
    store, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path_factory.mktemp("home")))
    scene = checked_scene(store, "desk")
    for path in (*tmp_path.rglob("*"), tmp_path):
        path.chmod(0o555)
    before = fingerprint(tmp_path)
    copy = Store.open(store.path)
    assert copy.prepared(copy.accepted_scenes()[0].frames[0])[1].all()
    copy.record_run(Path("run"), {})
    with pytest.raises(UnshadeError, match="read-only"):
        copy.decide([scene], "rejected")
    assert fingerprint(tmp_path) == before
    assert len(fingerprint(cache)) == 1


@pytest.fixture
def format_1(tmp_path):
    return format_1_store(tmp_path)


def test_format_1_is_read_and_merged_without_being_changed(format_1, store):
    before = fingerprint(format_1.parent)
    old = Store.open(format_1, read_only=True)
    with ThreadPoolExecutor(1) as thread:
        (scene,) = thread.submit(pickle.loads(pickle.dumps(old)).accepted_scenes).result()
    assert old.prepared(scene.frames[1])[1].any() and old.verify().problems == []
    assert len(store.merge(old).added) == 3 and store.scene("café").decoding.legacy
    assert fingerprint(format_1.parent) == before


def test_format_1_gains_what_format_2_records(format_1):
    move = [[[1, "scenes", 1, {"split": "train"}], {"split": "validation"}]]
    execute(format_1, f"INSERT INTO actions VALUES (1, '', 'move café to train', '{json.dumps(move)}')")
    execute(format_1, "UPDATE scenes SET decision = 'accepted', status = 'accepted' WHERE name = 'bumped'")
    execute(format_1, "UPDATE frames SET decision = 'rejected' WHERE scene_id = 2")
    store = Store.open(format_1)
    assert [scene.split_decided for scene in store.scenes()] == [True, False, False]
    assert store.scene("bumped").status == "review" and store.verify().problems == []
    store.paint_mask(store.scene("café").frame("1.png"), np.zeros((8, 12), bool))
    assert store.scene("café").frame("1.png").flag_names == ["shifted"]


def test_a_fix_of_format_1_is_undone_after_a_new_check(format_1):
    store = Store.open(format_1)
    scene = store.scene("café")
    found = FrameCheck(shift(3.1), [SHIFTED._replace(figure=3.1, fixed=True)], registered=True)
    store.record_check(scene, SceneCheck({scene.frames[1].id: found}))
    assert [store.undo().label for _ in range(4)][-1] == "fix café"
    assert (store.reload(scene).status, store.verify().problems) == ("review", [])


def test_a_store_of_format_1_still_opens(format_1):
    store = Store.open(format_1)
    assert store.verify() == (7, [], [])
    assert [(scene.name, scene.status) for scene in store.scenes()] == [
        ("café", "accepted"),
        ("bumped", "review"),
        ("virtual", "rejected"),
    ]
    (scene,) = store.accepted_scenes()
    assert (scene.split, scene.tags, scene.note, scene.lights_off.name) == (
        "train",
        ("wood",),
        "a note",
        "off.png",
    )
    pixels, valid = store.prepared(scene.frame("1.png"))
    assert (pixels.shape, valid.sum()) == ((8, 12, 3), 8 * 12 - 8 * 3 - 4)
    assert store.undo().label == "reject virtual"


def test_a_store_of_format_2_still_opens(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "tester")
    path = shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "old") / "store.db"
    store = Store.open(path)
    assert store.verify() == (5, [], [])
    assert (store.scene("bumped").status, store.scene("bumped").decoding.legacy) == ("review", True)
    (scene,) = store.accepted_scenes()
    assert (scene.name, scene.split, scene.split_decided) == ("café", "validation", True)
    assert [store.prepared(frame)[1].sum() for frame in scene.frames] == [6 * 12, 8 * 12]
    assert store.redo().label == "reject bumped"
    store.paint_mask(scene.frames[0], np.zeros((8, 12), bool))
    assert store.reload(scene).status == "review"
    path.unlink()
    assert len(Store.open(path, rebuild=True).recover().scene_ids) == 2
