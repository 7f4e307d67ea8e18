import shutil

import numpy as np
import pytest

from db import Store
from tests.db.stores import (
    SIZE,
    add_scene,
    checked_scene,
    fingerprint,
    fixed,
    masked_by_a_fix,
    picture,
    png,
    rows,
    statuses,
    verdict,
)
from unshade.errors import UnshadeError


@pytest.fixture
def theirs(tmp_path):
    return Store.open(tmp_path / "kim" / "scenes.db", create=True)


def copy_of(store):
    shutil.copytree(store.folder, store.path.with_name("kim.files"))
    return Store.open(shutil.copy(store.path, store.path.with_name("kim.db")))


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


def test_two_copies_of_one_store_come_together(store):
    desk, shelf = checked_scene(store, "desk", shifted=[0]), checked_scene(store, "shelf")
    theirs = copy_of(store)
    theirs.decide_frames(desk.frames[:1], "rejected")
    theirs.add_frame(desk, png(picture("late")), "late.png", size=SIZE)
    theirs.set_note(desk, "reshot")
    theirs.decide([shelf], "rejected")
    store.decide([shelf], "accepted")
    for _ in range(2):
        merged = store.merge(theirs)
        assert (merged.added, merged.disputed) == ([], {"shelf": ["decision"]})
        assert statuses(store.reload(desk)) == ["rejected", "accepted", "accepted", "unchecked"]
        assert (store.reload(desk).note, statuses(store.reload(shelf))) == ("reshot", ["accepted"] * 3)


def test_a_copys_fixes_and_moves_come_across(store):
    first, _, twin = (checked_scene(store, name) for name in ("first", "held", "twin"))
    desk = checked_scene(store, "desk", shifted=[0])
    theirs = copy_of(store)
    store.link_duplicates([first.id, twin.id])
    theirs.record_fix(desk, fixed(desk))
    theirs.set_split([first], "validation")
    for _ in range(2):
        assert store.merge(theirs).disputed == {}
        assert store.reload(desk).frames == theirs.reload(desk).frames
        assert (store.reload(desk).status, store.unchecked_scenes()) == ("accepted", [])
        assert [store.reload(scene).split for scene in (first, twin)] == ["validation"] * 2


def test_a_scene_that_is_unchecked_here_takes_the_others_check_and_side(store, theirs):
    add_scene(store, "desk")
    desk = checked_scene(theirs, "desk", split="validation")
    store.merge(theirs)
    assert (store.reload(desk).status, store.reload(desk).split) == ("accepted", "validation")


def test_scenes_that_only_start_alike_stay_apart(store, theirs):
    for each in (store, theirs):
        each.add_frame(add_scene(each, "desk", frames=1), png(picture(each.path)), "1.png", size=SIZE)
    assert store.merge(theirs).added == ["desk-2"]


def with_late_frame(store, scene, name, shifted):
    store.add_frame(scene, png(picture(name)), name, size=SIZE)
    scene = store.reload(scene)
    scene = store.record_check(scene, verdict(scene, shifted))
    store.decide([scene], "accepted")
    return store.reload(scene)


def test_a_copy_that_checked_more_frames_gives_its_whole_check(store):
    desk = checked_scene(store, "desk")
    longer = with_late_frame(theirs := copy_of(store), desk, "late.png", shifted=[3])
    store.merge(theirs)
    assert store.accepted_scenes()[0].frames == longer.frames


@pytest.mark.parametrize("shifted_here", [[1], []])
def test_frames_registered_to_two_references_do_not_train_together(store, shifted_here):
    desk = checked_scene(store, "desk", frames=2)
    theirs = copy_of(store)
    with_late_frame(store, desk, "ours.png", shifted_here)
    with_late_frame(theirs, desk, "theirs.png", shifted=[0])
    store.merge(theirs)
    with pytest.raises(UnshadeError, match="curate check"):
        store.accepted_scenes()


def test_a_copy_that_did_less_takes_nothing_back(store):
    desk = checked_scene(store, "desk", shifted=[0])
    theirs = copy_of(store)
    store.record_fix(desk, fixed(desk))
    (desk,) = store.set_split([desk], "validation")
    assert store.merge(theirs).disputed == {}
    assert (store.reload(desk).frames, store.reload(desk).split) == (desk.frames, "validation")


def test_what_both_changed_stays_as_it_is_here_and_is_named(store):
    desk = checked_scene(store, "desk")
    theirs = copy_of(store)
    for each, side, mask in [(store, "train", rows(0, 2)), (theirs, "validation", rows(2, 4))]:
        each.set_split([desk], side)
        each.paint_mask(desk.frames[0], mask)
    theirs.set_encoding(desk, "force-linear", linear=True)
    before = store.reload(desk)
    assert store.merge(theirs).disputed == {"desk": ["encoding", "painted masks", "split"]}
    assert (store.reload(desk).frames, store.reload(desk).split) == (before.frames, "train")


def test_a_mask_erased_in_the_copy_withdraws_the_fix_here(store):
    desk = masked_by_a_fix(store, "desk")
    theirs = copy_of(store)
    theirs.paint_mask(desk.frames[0], rows(0, 0))
    store.merge(theirs)
    assert store.reload(desk).status == "review"


def test_the_other_store_may_lack_a_file_that_is_here_or_that_it_rejected(store):
    desk = checked_scene(store, "desk")
    theirs = copy_of(store)
    shelf = checked_scene(theirs, "shelf")
    theirs.decide_frames(shelf.frames[:1], "rejected")
    for scene in (desk, shelf):
        theirs.original(scene.frames[0]).unlink()
    merged = store.merge(theirs)
    assert (merged.added, merged.left_out) == (["shelf"], ["0.png of shelf"])
    assert store.verify() == (5, [], [])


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
    assert changed.startswith("1.png of desk") and changed.endswith("is damaged")
    assert store.merge(theirs).restored == 2
    assert store.verify() == (3, [], [])


def test_a_row_cannot_name_a_file_outside_its_folder(store, theirs, tmp_path):
    checked_scene(theirs, "desk")
    (tmp_path / "outside.png").write_bytes(png(picture(0)))
    theirs.connection.execute("UPDATE frames SET file = ?", [str(tmp_path / "outside.png")])
    with pytest.raises(UnshadeError, match="nothing was merged"):
        store.merge(theirs)
