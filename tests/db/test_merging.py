import shutil

import numpy as np
import pytest

from db import Store
from tests.db.stores import SIZE, checked_scene, fingerprint, picture, png, statuses
from unshade.errors import UnshadeError


@pytest.fixture
def theirs(tmp_path):
    return Store.open(tmp_path / "kim" / "scenes.db", create=True)


def test_everything_comes_across_once_and_the_source_is_untouched(store, theirs):
    checked_scene(store, "desk")
    scene = checked_scene(theirs, "desk", seed="kim's", shifted=[1], virtual=True)
    theirs.paint_mask(scene.frames[1], np.eye(32, 48, dtype=bool))
    theirs.decide([scene], "accepted")
    theirs.tag([scene], ["wood"])
    theirs.link_duplicates([scene.id, checked_scene(theirs, "shelf").id])
    before = fingerprint(theirs.path.parent)
    assert store.merge(theirs).renamed == {"desk": "desk-2"}
    assert store.merge(theirs).added == []
    assert fingerprint(theirs.path.parent) == before
    copy = store.scene("desk-2")
    assert (copy.status, copy.tags, copy.virtual, store.twins(copy)) == (
        "accepted",
        ("wood",),
        True,
        ["shelf"],
    )
    for ours, original in zip(
        store.prepared(copy.frames[1]), theirs.prepared(theirs.reload(scene).frames[1]), strict=True
    ):
        np.testing.assert_array_equal(ours, original)
    assert store.verify().problems == []


def test_two_copies_of_one_store_come_together(store, tmp_path):
    desk, shelf = checked_scene(store, "desk", shifted=[0]), checked_scene(store, "shelf")
    shutil.copy(store.path, tmp_path / "kim.db")
    shutil.copytree(store.folder, tmp_path / "kim.files")
    theirs = Store.open(tmp_path / "kim.db")
    theirs.decide_frames(desk.frames[:1], "rejected")
    theirs.add_frame(desk, png(picture("late")), "late.png", size=SIZE)
    theirs.set_note(desk, "reshot")
    theirs.decide([shelf], "rejected")
    store.decide([shelf], "accepted")
    for _ in range(2):
        merged = store.merge(theirs)
        assert (merged.added, merged.disputed) == ([], ["shelf"])
        assert statuses(store.reload(desk)) == ["rejected", "accepted", "accepted", "unchecked"]
        assert (store.reload(desk).note, statuses(store.reload(shelf))) == ("reshot", ["accepted"] * 3)


def test_a_damaged_source_adds_no_scene(store, theirs):
    theirs.original(checked_scene(theirs, "desk").frames[2]).write_bytes(b"rot")
    with pytest.raises(UnshadeError, match="nothing was merged"):
        store.merge(theirs)
    assert store.scenes() == []


def test_verify_names_damage_and_a_merge_mends_it(store, theirs):
    frames = checked_scene(store, "desk").frames
    theirs.merge(store)
    store.original(frames[0]).unlink()
    store.original(frames[1]).write_bytes(b"rot")
    missing, changed = store.verify().problems
    assert missing.startswith("0.png of desk") and missing.endswith("is missing")
    assert changed.startswith("1.png of desk") and changed.endswith("has changed")
    store.merge(theirs)
    assert store.verify() == (3, [], [])


def test_a_row_cannot_name_a_file_outside_its_folder(store, theirs, tmp_path):
    checked_scene(theirs, "desk")
    (tmp_path / "outside.png").write_bytes(png(picture(0)))
    theirs.connection.execute("UPDATE frames SET file = ?", [str(tmp_path / "outside.png")])
    with pytest.raises(UnshadeError, match="nothing was merged"):
        store.merge(theirs)
