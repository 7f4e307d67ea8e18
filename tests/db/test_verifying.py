import shutil
from dataclasses import replace

import numpy as np
import pytest

from db import Store
from tests.db.stores import SIZE, add_scene, checked_scene, execute, fingerprint, picture, png
from unshade.errors import UnshadeError


def test_verify_finds_broken_rows(store):
    scene = checked_scene(store, "desk")
    store.paint_mask(scene.frames[0], np.eye(32, 48, dtype=bool))
    execute(store.path, "UPDATE masks SET width = 5")
    execute(store.path, "UPDATE frames SET scene_id = 7 WHERE id > 1")
    found = "\n".join(store.verify().problems)
    assert all(words in found for words in ("row 2 of frames", "mask ", "status of desk"))


def test_a_file_left_by_an_interrupted_command_is_no_problem(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        add_scene(store, "desk", frames=1)
        raise KeyboardInterrupt
    verification = Store.open(store.path).verify()
    assert (verification.problems, len(verification.leftovers)) == ([], 1)


@pytest.mark.parametrize("lose", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_a_lost_index_is_refused_untouched_and_its_scenes_come_back(store, tmp_path, lose):
    desk = add_scene(store, "desk", virtual=True, balance=(2, 1, 1.5), subtract=True, details={"lights": 3})
    store.add_frame(desk, png(picture("off")), "off.png", size=SIZE, lights_off=True, settings={"iso": 100})
    store.set_encoding(add_scene(store, "twin", seed="desk"), "force-linear", linear=True)
    before = store.scenes()
    lose(store.path)
    files = fingerprint(tmp_path)
    with pytest.raises(UnshadeError, match="curate recover"):
        Store.open(store.path, create=True)
    assert fingerprint(tmp_path) == files
    new = Store.open(store.path, rebuild=True)
    assert "lost the record of 4 " in new.verify().problems[0]
    assert [new.recover() for _ in range(2)] == [([1, 2], []), ([], [])]
    assert [replace(scene, revision=0) for scene in new.scenes()] == [
        replace(scene, revision=0) for scene in before
    ]
    assert new.verify() == (4, [], [])


def test_an_older_index_gets_back_what_was_added_since(store, tmp_path):
    desk = checked_scene(store, "desk")
    store.tag([desk], ["wood"])
    backup = store.path.read_bytes()
    store.add_frame(desk, png(picture("late")), "late.png", size=SIZE)
    add_scene(store, "shelf")
    with (store.folder / "catalogue.jsonl").open("a") as catalogue:
        catalogue.write('\n5\n{"frame": {}}\n{"frame": {"file": "x"}, "scene": {"nbme": 1}}\n{"scene": {"na')
    store.path.write_bytes(backup)
    store = Store.open(store.path)
    assert store.verify().problems
    store.recover()
    found = [(scene.name, len(scene.frames), scene.tags) for scene in store.unchecked_scenes()]
    assert found == [("desk", 4, ("wood",)), ("shelf", 3, ())]


def test_originals_that_nothing_describes_stay_a_problem(store, tmp_path):
    checked_scene(store, "desk")
    shutil.copytree(store.folder / "originals", tmp_path / "bare.files/originals")
    bare = Store.open(tmp_path / "bare.db", rebuild=True)
    checked_scene(bare, "later")
    assert len(bare.recover().unknown) == 3
    assert "lost the record of 3 " in bare.verify().problems[0]
