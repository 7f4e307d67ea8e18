import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from db import Flag, FrameCheck, SceneCheck, Store
from tests.db.stores import SHIFTED, SIZE, add_scene, checked_scene, picture, png, shift, statuses, verdict


def test_checks_propose_a_status(store):
    assert add_scene(store, "new").status == "unchecked"
    assert checked_scene(store, "clean").status == "accepted"
    assert checked_scene(store, "alone", frames=1).status == "review"
    bumped = checked_scene(store, "bumped", shifted=[1])
    assert (bumped.status, statuses(bumped)) == ("review", ["accepted", "review", "accepted"])
    assert [scene.name for scene in store.accepted_scenes()] == ["clean"]
    assert [scene.name for scene in store.unchecked_scenes()] == ["new"]


def test_a_flag_that_only_informs_holds_nothing(store):
    scene = add_scene(store, "desk")
    note = Flag("tone-mapped", float("nan"), "a JPEG", holds=False)
    scene = store.record_check(scene, SceneCheck({f.id: FrameCheck(None, [note]) for f in scene.frames}))
    assert scene.status == "accepted"
    assert scene.frames[0].flags == (note._replace(figure=None),)


def test_no_later_check_overrides_a_person(store):
    good, bad = checked_scene(store, "good"), checked_scene(store, "bad", shifted=[0])
    store.decide([good], "rejected")
    store.decide([bad], "accepted")
    assert store.record_check(good, verdict(good)).status == "rejected"
    assert statuses(store.record_check(bad, verdict(bad, [0, 1]))) == ["accepted"] * 3


def test_dropping_the_bad_frame_frees_the_scene(store):
    scene = checked_scene(store, "desk", shifted=[1])
    store.decide_frames([scene.frames[1]], "rejected")
    assert [frame.name for frame in store.accepted_scenes()[0].frames] == ["0.png", "2.png"]


def test_a_dropped_frame_stays_dropped_and_one_frame_is_too_few(store):
    scene = checked_scene(store, "desk")
    store.decide_frames(scene.frames[:2], "rejected")
    store.decide([scene], "rejected")
    store.decide([scene], "accepted")
    assert statuses(store.reload(scene)) == ["rejected", "rejected", "accepted"]
    assert store.accepted_scenes() == []


def test_a_later_frame_inherits_no_decision(store):
    seen = checked_scene(store, "desk")
    store.add_frame(seen, png(picture("late")), "late.png", size=SIZE)
    store.decide([seen], "accepted")
    (scene,) = store.unchecked_scenes()
    assert statuses(scene)[-1] == "unchecked"
    assert statuses(store.record_check(scene, verdict(scene, [3])))[-1] == "review"
    assert len(store.accepted_scenes()[0].frames) == 3


def test_a_frame_that_arrives_during_a_check_is_checked_next_time(store):
    scene = add_scene(store, "desk")
    store.decide([scene], "accepted")
    store.add_frame(scene, png(picture("late")), "late.png", size=SIZE)
    store.record_check(scene, verdict(scene))
    assert [scene.name for scene in store.unchecked_scenes()] == ["desk"]


def fixed(scene):
    check = verdict(scene)
    check.frames[scene.frames[0].id] = FrameCheck(shift(3), [SHIFTED._replace(fixed=True)], registered=True)
    return check


def test_a_fix_accepts_and_can_be_undone(store):
    before = checked_scene(store, "desk", shifted=[0])
    after = store.record_fix(before, fixed(before))
    assert (after.status, after.frames[0].flags, after.frames[0].fixed[0].name) == ("accepted", (), "shifted")
    assert store.undo().label == "fix desk"
    assert store.reload(before).frames == before.frames
    assert store.undo() is None


def test_undoing_a_fix_keeps_a_newer_check(store):
    scene = checked_scene(store, "desk", shifted=[0])
    store.record_fix(scene, fixed(scene))
    store.record_check(scene, verdict(scene, [1]))
    store.undo()
    assert statuses(store.reload(scene)) == ["accepted", "review", "accepted"]


def test_undo_takes_back_ones_own_work_before_anothers(store):
    desk, shelf = checked_scene(store, "desk"), checked_scene(store, "shelf")
    with store.one_step("tidy up"):
        store.decide([desk], "rejected")
        store.tag([desk], ["dull"])
    Store.open(store.path).decide_frames(shelf.frames[:1], "rejected")
    assert store.undo() == ("tidy up", [desk.id])
    assert (store.reload(desk).status, store.reload(desk).tags) == ("accepted", ())
    assert store.last_action() == "reject 0.png of shelf"


STEPS = [
    lambda store, scene: store.decide([scene], "accepted"),
    lambda store, scene: store.decide([scene], "rejected"),
    lambda store, scene: store.decide_frames(scene.frames[:1], "rejected"),
    lambda store, scene: store.decide_frames(scene.frames[:2], "accepted"),
    lambda store, scene: store.decide_frames(scene.frames, None),
    lambda store, scene: store.tag([scene], add=["wood"]),
    lambda store, scene: store.set_note(scene, "lamp in view"),
    lambda store, scene: store.paint_mask(scene.frames[0], np.eye(32, 48, dtype=bool)),
    lambda store, scene: store.record_fix(scene, fixed(scene)),
]


@given(steps=st.lists(st.sampled_from(STEPS), max_size=8))
def test_undo_takes_back_any_series_of_steps(tmp_path_factory, steps):
    store = Store.open(tmp_path_factory.mktemp("undo") / "scenes.db", create=True)
    before = checked_scene(store, "desk", shifted=[0])
    for step in steps:
        step(store, before)
    while store.undo():
        pass
    after = store.reload(before)
    assert (after.status, after.frames, after.tags, after.note) == ("review", before.frames, (), "")
    assert store.verify().problems == []
