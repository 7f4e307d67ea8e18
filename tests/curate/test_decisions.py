import json

import numpy as np
import pytest

from curate.checks.scene import check_scene
from curate.decisions import decide_frames
from tests.curate.day import shoot
from tests.curate.sets import add_set, frames, knock, moved


@pytest.mark.parametrize("frame", [[], ["--frame", "1.png"]])
def test_accepting_an_unchecked_scene_registers_its_shift(curate, store, frame):
    shoot(store, "new", 3, bump=6)
    curate("accept", "new", *frame)
    scene = store.scene("new")
    assert (scene.status, [frame.registered for frame in scene.frames]) == ("accepted", [False, True, False])
    np.testing.assert_allclose(scene.frames[1].to_reference[0][2], -6, atol=0.2)


def test_a_scene_that_cannot_be_checked_is_not_accepted(curate, store):
    store.original(shoot(store, "lost", 3).frames[0]).unlink()
    assert "nothing was accepted" in curate("accept", "knocked", "lost", ok=False)
    assert store.scene("knocked").status == "review"


@pytest.mark.parametrize("dropped", [0, 2])
def test_dropping_either_of_two_frames_with_one_light_keeps_the_other(store, dropped):
    def kept():
        return [frame.status == "accepted" for frame in store.scene("desk").frames]

    first, second = frames(2)
    scene = check_scene(store, add_set(store, "desk", [first, second, first * 0.9]))
    decide_frames(store, [scene.frames[dropped]], "rejected")
    assert kept() == [number != dropped for number in range(3)]
    decide_frames(store, [store.reload(scene).frames[dropped]], None)
    assert kept() == [True, True, False]
    store.undo()
    assert kept() == [number != dropped for number in range(3)]


def test_each_flag_names_its_remedy(curate, store):
    def middle_frame(name):
        frame = json.loads(curate("show", name, "--json"))["frames"][1]
        return {finding["remedy"] for finding in frame["findings"]}, frame["fixable"]

    shoot(store, "black", 3, black=True)
    first, second, third = frames(3)
    add_set(store, "far", [first, moved(second, knock(120, 70)), third])
    curate("check")
    assert middle_frame("knocked") == ({"fix"}, True)
    assert middle_frame("black") == ({"drop"}, False)
    assert "--frame" in curate("show", "black")
    curate("fix")
    assert middle_frame("knocked") == ({None}, False)
    assert middle_frame("far") == ({"drop"}, False)
    curate("reject", "black", "--frame", "0.png")
    assert middle_frame("black") == ({"reject"}, False)


@pytest.mark.parametrize(("bump", "by_itself"), [(1, True), (0.53, False)])
def test_a_shift_within_the_tolerance_is_shown_and_can_be_registered(curate, store, bump, by_itself):
    def middle_frame():
        return json.loads(curate("show", "new", "--json"))["frames"][1]

    shoot(store, "new", 3, bump=bump)
    curate("check")
    frame = middle_frame()
    assert (frame["status"], frame["registered"], frame["fixable"]) == ("accepted", by_itself, not by_itself)
    assert frame["shift"] == pytest.approx(bump, abs=0.1 if by_itself else 0.2)
    curate("fix", "new")
    curate("check", "new")
    assert (middle_frame()["registered"], middle_frame()["fixable"]) == (True, False)
