from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from db import Store
from tests.db.stores import checked_scene, fixed, statuses, verdict


def test_a_fix_accepts_and_can_be_undone(store):
    before = checked_scene(store, "desk", shifted=[0])
    after = store.record_fix(before, fixed(before))
    assert (after.status, after.frames[0].flags, after.frames[0].fixed[0].name) == ("accepted", (), "shifted")
    assert store.undo().label == "fix desk"
    assert store.reload(before).frames == before.frames
    assert store.undo() is None


def test_undoing_a_fix_keeps_a_newer_check(store):
    scene = checked_scene(store, "desk", shifted=[0])
    store.record_check(store.record_fix(scene, fixed(scene)), verdict(scene, [1]))
    store.undo()
    assert statuses(store.reload(scene)) == ["accepted", "review", "accepted"]


def test_a_fix_that_a_newer_check_kept_is_undone_and_the_new_measurement_stays(store):
    scene = checked_scene(store, "desk", shifted=[0])
    again = fixed(scene)
    again.frames[scene.frames[0].id].to_reference[0, 2] = 3.1
    checked = store.record_check(store.record_fix(scene, fixed(scene)), again)
    for _ in range(2):
        store.undo()
        frame = store.reload(scene).frames[0]
        assert (frame.status, frame.flag_names, frame.to_reference[0][2]) == ("review", ["shifted"], 3.1)
        assert store.accepted_scenes() == []
        store.redo()
        assert store.reload(scene).frames == checked.frames


def test_undo_stops_when_ones_own_steps_run_out(store):
    desk, shelf = checked_scene(store, "desk"), checked_scene(store, "shelf")
    with store.one_step("tidy up"):
        store.decide([desk], "rejected")
        store.tag([desk], ["dull"])
    Store.open(store.path).decide_frames(shelf.frames[:1], "rejected")
    assert store.undo() == ("tidy up", [desk.id])
    assert (store.reload(desk).status, store.reload(desk).tags) == ("accepted", ())
    assert (store.last_action(), store.undo(), statuses(store.reload(shelf))[0]) == (None, None, "rejected")


def test_a_new_command_undoes_only_this_logins_steps_and_no_retake(store, monkeypatch):
    desk = checked_scene(store, "desk")
    for login in ("kim", "lee"):
        monkeypatch.setenv("LOGNAME", login)
        Store.open(store.path).tag([desk], [login])
    Store.open(store.path).set_aside(desk.frames[0])
    assert [bool(Store.open(store.path).undo()) for _ in range(2)] == [True, False]
    assert (store.reload(desk).tags, statuses(store.reload(desk))[0]) == (("kim",), "rejected")


def test_a_named_history_outlives_its_process_and_reaches_nothing_else(store):
    desk = checked_scene(store, "desk")
    store.with_history("page").set_note(desk, "from the page")
    store.tag([desk], ["wood"])
    page = Store.open(store.path).with_history("page")
    assert (page.undo().label, page.undo(), page.next_redo()) == ("note on desk", None, "note on desk")
    store.tag([desk], ["oak"])
    assert (page.redo().label, store.reload(desk).note) == ("note on desk", "from the page")


def test_a_new_step_ends_redo(store):
    desk = checked_scene(store, "desk")
    store.decide([desk], "rejected")
    store.undo()
    Store.open(store.path).decide([desk], "accepted")
    assert store.redo() is None


STEPS = [
    lambda store, scene: store.decide([scene], "accepted"),
    lambda store, scene: store.decide([scene], "rejected"),
    lambda store, scene: store.decide_frames(scene.frames[:1], "rejected"),
    lambda store, scene: store.decide_frames(scene.frames[:2], "accepted"),
    lambda store, scene: store.decide_frames(scene.frames, None),
    lambda store, scene: store.tag([scene], add=["wood"]),
    lambda store, scene: store.set_note(scene, "lamp in view"),
    lambda store, scene: store.paint_mask(scene.frames[0], np.eye(32, 48, dtype=bool)),
    lambda store, scene: store.record_fix(store.reload(scene), fixed(scene)),
]


@given(steps=st.lists(st.sampled_from(STEPS), max_size=8))
def test_any_series_of_steps_can_be_undone_and_redone(tmp_path_factory, steps):
    store = Store.open(tmp_path_factory.mktemp("undo") / "scenes.db", create=True)
    before = checked_scene(store, "desk", shifted=[0])
    for step in steps:
        step(store, before)
    edited = store.reload(before)
    while store.undo():
        pass
    after = store.reload(before)
    assert (after.status, after.frames, after.tags, after.note) == ("review", before.frames, (), "")
    while store.redo():
        pass
    assert replace(store.reload(before), revision=0) == replace(edited, revision=0)
    assert store.verify().problems == []
