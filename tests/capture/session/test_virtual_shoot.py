"""`capture scene` on the virtual camera."""

import errno
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from capture.virtual.scene import STRAY_LIGHT, VirtualScene
from curate.review.shoot import Shoot
from db import Store
from tests.capture.rehearsal import SEED
from tests.db.stores import add_scene, fingerprint, format_1_store


@pytest.fixture
def rehearse(capture):
    return lambda *arguments, **options: capture("scene", "--camera", "virtual", *arguments, **options)


def stored(name="desk"):
    return Store.open("scenes.db").scene(name)


def test_the_installed_command_renders_shoots_and_checks(run, tmp_path):
    run("capture", "scene", "--lights", 3, "--camera", "virtual", "--yes", "--seed", 2)
    (scene,) = Store.open(tmp_path / "scenes.db").scenes()
    assert (scene.name, scene.status, scene.virtual) == ("virtual-2", "accepted", True)
    assert [frame.light for frame in scene.frames] == [1, 2, 3]
    assert all(frame.linear and frame.settings["shutter"] == 0.01 for frame in scene.frames)


def test_each_unnamed_rehearsal_is_a_new_scene(rehearse):
    for _ in range(2):
        rehearse("--lights", 3, keys=" s")
    first, second = Store.open("scenes.db").scenes()
    assert first.details["seed"] != second.details["seed"]


@pytest.mark.parametrize(
    ("accident", "flag"),
    [
        ("bump", "shifted"),
        ("move", "moved-object"),
        ("dark", "dark"),
        ("clip", "clipped"),
        ("blur", "blurred"),
        ("same-light", "same-light"),
        ("drift", "settings-changed"),
    ],
)
def test_an_accident_is_named_at_once_and_yes_keeps_and_flags_it(rehearse, accident, flag):
    printed = rehearse("desk", "--yes", "--accident", accident)
    assert f"\n{flag}: " in printed.partition("Light 4 of 4")[2]
    assert printed.count("It passed the checks.") == 3
    scene = stored()
    assert flag in scene.frames[3].flag_names and not any(frame.flags for frame in scene.frames[:3])
    assert scene.status == "review"


def test_a_retake_leaves_the_spoilt_frame_rejected_and_the_scene_accepted(rehearse):
    printed = rehearse("desk", "--lights", 3, "--accident", "blur:2", keys="  r  ")
    assert (
        printed.index("blurred: ") < printed.index("[r] retake   [k] keep   [s] stop") < printed.index("3 of")
    )
    scene = stored()
    assert [(frame.light, frame.status) for frame in scene.frames] == [
        *[(1, "accepted"), (2, "rejected")],
        *[(2, "accepted"), (3, "accepted")],
    ]
    assert scene.status == "accepted" and "accepted  3 frames" in printed
    assert printed.endswith(": train hybrid\n")


@pytest.mark.parametrize("accident", ["drift:2", "same-light:2"])
def test_a_changed_exposure_or_a_repeated_lighting_offers_a_retake(rehearse, accident):
    assert rehearse("desk", "--lights", 3, "--accident", accident, keys="  r  ").count("[r] retake") == 1
    assert [frame.status for frame in stored().frames] == ["accepted", "rejected", "accepted", "accepted"]


@pytest.mark.parametrize("accident", ["bump:3", "move:3"])
def test_what_moved_and_was_kept_does_not_stop_the_shoot_again(rehearse, accident):
    printed = rehearse("desk", "--accident", accident, "--db", "my.db", keys="   k ")
    assert printed.count("[r] retake") == 1 and printed.endswith(": curate review --db my.db\n")


def test_watching_shows_each_frame_before_asking_about_it(rehearse, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    monkeypatch.setattr(Shoot, "show", lambda _, frame, flags: print("shown", frame.light, len(flags)))
    printed = rehearse(
        "desk", "--lights", 3, "--lights-off", "--watch", "--accident", "drift:2", keys="  r   "
    )
    assert re.findall(r"shown (\d) (\d)", printed) == list(zip("12230", "01000", strict=True))
    assert printed.index("Watch the shoot at http") < printed.index("shown 2 1") < printed.index("[r] retake")


def test_a_stopped_scene_is_refused_by_name_and_then_resumed_as_it_was_begun(rehearse):
    printed = rehearse("my desk", "--lights", 3, "--shutter", "1/200", "--lights-off", keys="  s")
    assert "2 of 4 frames are saved" in printed
    assert "capture scene 'my desk' --resume --camera virtual" in printed
    before = Path("scenes.db").read_bytes()
    assert "add --resume" in rehearse("my desk", "--yes", ok=False)
    assert Path("scenes.db").read_bytes() == before
    rehearse("my desk", "--yes", "--resume")
    scene = stored("my desk")
    assert [(frame.light, frame.settings["shutter"]) for frame in scene.frames] == [
        (n, 0.005) for n in (1, 2, 3)
    ]
    assert scene.lights_off and scene.status == "accepted"


def test_resuming_refuses_another_exposure_while_a_frame_stands(rehearse):
    begun = ("desk", "--resume", "--lights", 3, "--shutter", "1/60")
    rehearse(*begun, keys=" s")
    before = Path("scenes.db").read_bytes()
    for option, value in (("--shutter", "1/200"), ("--aperture", "8"), ("--iso", "400")):
        assert f"leave out {option}" in rehearse("desk", "--resume", "--yes", option, value, ok=False)
    assert Path("scenes.db").read_bytes() == before
    assert "Locked for this scene: aperture f/2.8, shutter 1/50 s" in rehearse(*begun, keys="s")
    Store.open("scenes.db").decide_frames(stored().frames, "rejected")
    rehearse("desk", "--resume", "--shutter", "1/200", keys=" s")
    assert stored().frames[-1].settings["shutter"] == 0.005


def test_resuming_judges_against_earlier_frames_and_reshoots_rejected_ones(rehearse):
    rehearse("desk", "--yes", "--lights", 3)
    Store.open("scenes.db").decide_frames([stored().frames[1]], "rejected")
    printed = rehearse("desk", "--yes", "--resume", "--accident", "bump:2")
    assert "shifted: " in printed.partition("flagged")[2] and printed.count("Saved") == 1
    assert [frame.light for frame in stored().frames] == [1, 2, 3, 2]


def test_a_full_disk_keeps_the_finished_frames(rehearse, monkeypatch):
    write_bytes = Path.write_bytes

    def two_fit(path, content):
        if path.parent.name == "originals" and len(list(path.parent.iterdir())) == 2:
            write_bytes(path, content[:1000])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", two_fit)
        printed = rehearse("desk", "--yes", "--lights", 3, ok=False)
    assert "is full. Free some space" in printed and "2 of 3 frames are saved" in printed
    assert len(list(Path("scenes.files/originals").iterdir())) == 2
    rehearse("desk", "--yes", "--resume")
    assert (len(stored().frames), stored().status) == (3, "accepted")


@pytest.mark.parametrize("option", ["--lights-off", "--subtract"])
def test_the_lights_off_frame_is_extra_never_dark_and_subtracted_on_request(rehearse, option):
    printed = rehearse("desk", "--yes", "--lights", 3, option)
    assert "dark" not in printed
    store = Store.open("scenes.db")
    (scene,) = store.accepted_scenes()
    assert len(scene.frames) == 3 and scene.lights_off not in scene.frames
    stray = VirtualScene(SEED, 3).render()[0].mean()
    taken_off = store.working(scene.frames[0]).pixels.mean() - store.prepared(scene.frames[0])[0].mean()
    assert 0 < stray < STRAY_LIGHT and taken_off == pytest.approx(stray * (option == "--subtract"), rel=0.05)


def test_a_lights_off_frame_with_a_lamp_on_is_not_subtracted(rehearse, monkeypatch):
    expose = VirtualScene.expose
    monkeypatch.setattr(VirtualScene, "expose", lambda scene, light, gain: expose(scene, light or 3, gain))
    assert "lamp-on: " in rehearse("desk", "--yes", "--lights", 3, "--subtract")
    assert [frame.ambient for frame in stored().frames] == [None] * 3


@pytest.mark.parametrize("start", ["1", "0.0001"])
def test_an_exposure_is_found_from_far_too_long_and_far_too_short(rehearse, start):
    rehearse("desk", "--yes", "--lights", 3, "--find-exposure", "--shutter", start, "--aperture", "f/5.6")
    scene = stored()
    assert [frame.settings["shutter"] for frame in scene.frames] == [0.02] * 3
    peak = np.max([Store.open("scenes.db").working(frame).pixels for frame in scene.frames], axis=(0, 3))
    assert scene.status == "accepted" and 0.3 < np.quantile(peak, 0.998) < 0.9


def test_a_rig_sets_the_number_of_lights_and_a_scenes_name_stays_text(rehearse):
    Path("rig.toml").write_text(
        """lightings = [[1], [2], [1, 2]]\nsettle = 0\ncommand = ["sh", "-c", 'echo "$@" >> log', "relay"]"""
    )
    name = "../$(touch owned); [red]café\x1b[2J"
    printed = rehearse(name, "--rig", "rig.toml", keys=" ")
    assert Path("log").read_text() == "0\n1\n2\n1 2\n0\n"
    assert "Light 3 of 3: lamp 1 + 2 on" in printed and printed.count("[Enter]") == 1
    assert "[red]café" in printed and "\x1b[2J" not in printed and len(stored(name).frames) == 3
    assert sorted(path.name for path in Path().iterdir()) == ["log", "rig.toml", "scenes.db", "scenes.files"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--lights", 2], "--lights"),
        (["--lights", 9], "--lights"),
        (["--accident", "fire"], "choose from bump"),
        (["--accident", "bump:1"], "a light from 2 to 4"),
        (["--shutter", "fast"], "--shutter 'fast' is not a number"),
        (["--shutter", "30"], "no shutter of 30 s: the nearest is 1 s"),
        (["--resume"], "needs the scene's name"),
        ([" "], "cannot be blank"),
        (["--light-command", "false"], "failed with status 1"),
    ],
)
def test_bad_input_is_refused_before_a_store_is_made(rehearse, arguments, words):
    assert words in rehearse("--yes", *arguments, ok=False)
    assert not list(Path().iterdir())


def test_without_a_keyboard_it_names_yes(rehearse):
    assert "add --yes" in rehearse(ok=False)


def test_without_gphoto2_only_what_needs_it_refuses(capture, rehearse, monkeypatch):
    monkeypatch.setitem(sys.modules, "gphoto2", None)
    assert "use `capture import`" in rehearse("--yes", ok=False)
    assert "needs the gphoto2 package" in capture("doctor", ok=False)
    assert "Example" in capture("import", "--help") and not list(Path().iterdir())


def test_a_lost_index_stops_the_shoot_before_the_camera_is_opened(capture, rehearse):
    add_scene(Store.open("scenes.db", create=True), "desk")
    Path("scenes.db").unlink()
    assert rehearse("--yes", ok=False).startswith("scenes.db is missing")
    assert "`curate recover`" in " ".join(capture("doctor", "--camera", "virtual", ok=False).split())
    assert not Path("scenes.db").exists()


def test_the_doctor_and_a_refused_shoot_leave_an_older_store_as_it_is(capture, tmp_path):
    old = format_1_store(tmp_path)
    before, options = fingerprint(old.parent), ("--camera", "virtual", "--db", str(old))
    assert "read-only" not in capture("doctor", *options)
    assert "choose another name" in " ".join(capture("scene", "bumped", "--yes", *options, ok=False).split())
    assert fingerprint(old.parent) == before
    old.chmod(0o444)
    assert "read-only" in capture("doctor", *options, ok=False)
