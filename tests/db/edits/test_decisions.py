import numpy as np
import pytest

from db import Flag, FrameCheck, SceneCheck
from tests.db.stores import SIZE, add_scene, checked_scene, picture, png, statuses, verdict
from unshade.errors import UnshadeError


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
    assert (store.reload(scene).status, store.accepted_scenes()) == ("review", [])


def test_a_scene_with_one_frame_left_takes_no_place_in_the_split(store):
    checked_scene(store, "first")
    lone = checked_scene(store, "lone", frames=2, shifted=[1])
    store.decide_frames(lone.frames[1:], "rejected")
    store.decide([lone], "accepted")
    assert (store.reload(lone).split, checked_scene(store, "next").split) == (None, "validation")


def test_a_repeat_that_the_check_left_out_returns_only_if_accepted_by_itself(store):
    scene = add_scene(store, "desk")
    check = verdict(scene)
    check.frames[scene.frames[2].id] = FrameCheck(np.eye(3), left_out=True)
    assert store.record_check(scene, check).status == "accepted"
    store.decide([scene], "accepted")
    assert statuses(store.reload(scene)) == ["accepted", "accepted", "rejected"]
    store.decide_frames(scene.frames[2:], "accepted")
    assert len(store.accepted_scenes()[0].frames) == 3


def test_a_scene_accepted_before_any_check_is_not_served(store):
    store.decide([add_scene(store, "desk")], "accepted")
    with pytest.raises(UnshadeError, match=r"never checked.*`curate check`"):
        store.accepted_scenes()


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
