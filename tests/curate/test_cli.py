import json
import subprocess
import sys

import numpy as np
import pytest

from tests.curate.day import shoot
from tests.db.stores import fingerprint


def status_of(store):
    return {scene.name: scene.status for scene in store.scenes()}


def test_check_prints_every_scene_in_the_fixed_json(curate, store):
    shoot(store, "new", 3)
    assert json.loads(curate("list", "--json"))[-1]["frames"][0]["to_reference"] is None
    checked = json.loads(curate("check", "--json"))
    assert checked == json.loads(curate("list", "--json"))
    assert [(scene["scene"], scene["status"], scene["virtual"]) for scene in checked] == [
        ("clean", "accepted", False),
        ("nudged", "review", False),
        ("knocked", "review", True),
        ("new", "accepted", False),
    ]
    frame = checked[2]["frames"][1]
    assert (frame["name"], frame["status"], frame["flags"]) == ("1.png", "review", ["shifted"])
    np.testing.assert_allclose(frame["to_reference"], [[1, 0, -7], [0, 1, 0], [0, 0, 1]], atol=0.2)


def test_another_tolerance_checks_again_and_is_remembered(curate, store):
    curate("check", "--tolerance", 3)
    curate("check", "--all")
    assert status_of(store) == {"clean": "accepted", "nudged": "accepted", "knocked": "review"}


def test_one_unreadable_scene_does_not_stop_the_check(curate, store):
    store.original(shoot(store, "lost", 3).frames[0]).unlink()
    shoot(store, "new", 4)
    assert "lost" in curate("check", ok=False)
    assert status_of(store).items() >= {("lost", "unchecked"), ("new", "accepted")}


def test_scenes_and_frames_are_decided_and_undone(curate, store):
    assert "2 of 3 frames accepted" in curate("reject", "nudged", "--frame", "1.png")
    curate("accept", "knocked")
    curate("reject", "clean")
    assert status_of(store) == {"clean": "rejected", "nudged": "accepted", "knocked": "accepted"}
    assert "too few" in curate("reject", "nudged", "--frame", "0.png")
    undone = [curate("undo").strip() for _ in range(5)]
    assert undone[1:] == [
        "Undid: reject clean",
        "Undid: accept knocked",
        "Undid: reject 1.png of nudged",
        "Nothing to undo.",
    ]
    assert curate("redo").strip() == "Redid: reject 1.png of nudged"


def test_rejecting_the_misaligned_spares_what_a_person_accepted(curate, store):
    curate("accept", "nudged")
    curate("reject", "--misaligned")
    assert status_of(store) == {"clean": "accepted", "nudged": "accepted", "knocked": "rejected"}
    curate("undo")
    curate("reject", "--misaligned-frames")
    assert [len(scene.frames) for scene in store.accepted_scenes()] == [3, 3, 2]


def test_checking_a_named_scene_reports_on_it_alone(curate):
    said = curate("check", "knocked")
    assert "the camera moved" in said and "nudged" not in said


def test_fix_mends_everything_in_one_step_of_undo(curate, store):
    originals = fingerprint(store.folder / "originals")
    assert "the 2 scenes still waiting" in curate("fix", "clean")
    said = curate("fix")
    assert "shifted (fixed)" in said and "waiting" not in said
    assert set(status_of(store).values()) == {"accepted"}
    assert fingerprint(store.folder / "originals") == originals
    curate("undo")
    assert status_of(store) == {"clean": "accepted", "nudged": "review", "knocked": "review"}


def test_tags_notes_and_filters(curate):
    curate("tag", "clean", "knocked", "--add", "wood", "--add", "dull")
    curate("tag", "knocked", "--remove", "dull")
    curate("note", "knocked", "the cat did it")
    listed = json.loads(curate("list", "--tag", "wood", "--flag", "shifted", "--status", "review", "--json"))
    assert [(scene["scene"], scene["tags"]) for scene in listed] == [("knocked", ["wood"])]
    assert "moved-object" in curate("list", "--flag", "moved", ok=False)
    assert all(words in curate("show", "knocked") for words in ("virtual", "the cat did it", "7.0 px"))
    counts = json.loads(curate("stats", "--json"))
    assert (counts["frames"], counts["tags"]) == ({"accepted": 7, "review": 2}, {"wood": 2, "dull": 1})
    assert "2 real, 1 virtual" in curate("stats")


def test_a_scene_moves_to_the_other_side(curate):
    assert "1 train, 0 validation" in curate("split")
    curate("split", "clean", "--to", "validation")
    assert "0 train, 1 validation" in curate("split")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("reject clean typo", "'typo'"),
        ("reject clean --frame 9.png", "'9.png'"),
        ("reject", "--misaligned"),
        ("reject clean --misaligned", "--misaligned"),
        ("check --tolerance nan", "--tolerance"),
        ("check --tolerance 0", "--tolerance"),
        ("tag clean", "--add"),
        ("split --to train", "--to"),
        ("list --db typo.db", "typo.db"),
        ("merge typo.db --db new.db", "typo.db"),
        ("merge scenes.db", "itself"),
        ("review --db scenes.files", "scenes.files"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(curate, tmp_path, arguments, named):
    before = fingerprint(tmp_path)
    (line,) = curate(*arguments.split(), ok=False).splitlines()
    assert named in line
    assert fingerprint(tmp_path) == before


def test_a_name_cannot_drive_the_terminal(curate, store):
    name = "[red]x\x1b[2J\nforged"
    shoot(store, name, 3)
    for arguments in (["list"], ["show", name], ["accept", name], ["split"], ["note", name, name], ["undo"]):
        assert r"[red]x\x1b[2J\nforged" in curate(*arguments)


@pytest.mark.parametrize(("command", "also"), [("list", set()), ("--help", {"numpy", "sqlite_utils"})])
def test_looking_loads_nothing_heavy(store, command, also):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from curate.cli import app; app()"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, command], cwd=store.path.parent, text=True
    )
    assert not set(printed.split()) & {"torch", "cv2", "scipy", "numba", "rawpy", "starlette", *also}
