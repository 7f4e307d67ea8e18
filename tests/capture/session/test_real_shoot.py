"""`capture scene` and `capture doctor` on fakes of real cameras."""

from pathlib import Path
from unittest.mock import patch

import pytest

from capture.camera.settings import number
from capture.prompts import Prompts
from capture.virtual.scene import VirtualScene
from db import Store
from tests.capture.fake_gphoto import CARD, JPEG, MAKES, plug_in
from tests.capture.rehearsal import SEED
from unshade.files import encode_image, write_dng

CANON, NIKON, SONY, FUJI = MAKES
SHOOT = ("scene", "desk", "--lights", 3)


def stored():
    return Store.open("scenes.db").scene("desk")


@pytest.fixture
def connect(monkeypatch, tmp_path_factory):
    """A camera that sees the next of `lights` in each shot, and whose files carry the next of `tags`."""

    def connect(make=CANON, lights=(1, 2, 3), tags=()):
        body, scene, file = (
            plug_in(monkeypatch, make),
            VirtualScene(SEED, 4),
            tmp_path_factory.mktemp("c") / "f",
        )
        lights, tags = iter(lights), iter(tags)

        def expose():
            exif = {"shutter": number(body.values["shutterspeed"])} | next(tags, {})
            write_dng(file, scene.expose(next(lights), exif.pop("gain", 1))[0], **exif)
            return [("raw", file.read_bytes())]

        body.expose = expose
        return body

    return connect


@pytest.mark.parametrize("make", MAKES)
def test_each_make_shoots_a_real_scene_and_is_left_as_it_was(capture, connect, make):
    body = connect(make)
    before = dict(body.values)
    printed = capture(*SHOOT, "--yes")
    assert "to Daylight" in printed and "not the locked" not in printed
    scene = stored()
    assert (scene.status, scene.virtual) == ("accepted", False)
    # In the camera's memory every shot has the same name.
    assert len({frame.name for frame in scene.frames}) == 3
    assert body.values == before and body.files == {}


def test_with_no_camera_nothing_is_simulated(capture, connect):
    connect().plugged_in = False
    assert "--camera virtual" in capture(*SHOOT, "--yes", ok=False)
    assert "add --camera virtual" in capture(*SHOOT, "--seed", 1, ok=False)
    assert not list(Path().iterdir())


def test_a_virtual_driver_that_the_environment_asks_for_is_marked_virtual(capture, connect, monkeypatch):
    connect()
    monkeypatch.setenv("VCAMERADIR", "elsewhere")
    capture(*SHOOT, keys=" s")
    assert stored().virtual
    monkeypatch.delenv("VCAMERADIR")
    assert "is a virtual scene" in capture(*SHOOT, "--resume", ok=False)


def test_raw_and_jpeg_make_one_frame_and_both_leave_the_cameras_memory(capture, connect):
    body = connect()
    body.values["imageformat"], raw = "RAW + Large Fine JPEG", body.expose
    body.expose = lambda: [("jpg", JPEG), *raw()]
    capture(*SHOOT, "--yes")
    assert [frame.linear for frame in stored().frames] == [True] * 3 and body.files == {}


def test_a_camera_stuck_on_jpeg_is_told_so_once_and_its_frames_are_marked(capture, connect):
    body, images = connect(), iter(VirtualScene(SEED, 3).render()[1:])
    body.read_only = {"imageformat"}
    body.expose = lambda: [("jpg", encode_image(next(images), ".jpg", "srgb"))]
    assert capture(*SHOOT, "--yes").count("choose RAW") == 1
    assert [frame.linear for frame in stored().frames] == [False] * 3


def test_a_nikon_whose_formats_are_misnamed_is_judged_by_its_files_and_set_by_hand(capture, connect):
    body = connect(NIKON)
    raw, really_raw = body.expose, "NEF+Fine"
    body.choices["imagequality"].append("Unknown value 0008")
    body.values["controlmode"], body.choices["controlmode"] = "0", ["0", "1"]

    def expose():
        jpeg = body.values["imagequality"] != really_raw
        body.values["controlmode"] = "1"
        return [("jpg", JPEG)] if jpeg else raw()

    def choose(prompts, *choices, unattended):
        if "retry" in choices and body.values["controlmode"] == "0":
            body.values["imagequality"] = really_raw
            return "retry"
        return unattended

    body.expose = expose
    with patch.object(Prompts, "choose", choose):
        printed = capture(*SHOOT)
    assert printed.count("choose RAW") == 1 and "format from" not in printed
    assert [frame.linear for frame in stored().frames] == [True] * 3 and body.files == {}


def test_an_interrupted_download_does_not_put_later_frames_one_light_behind(capture, connect):
    body = connect(lights=(1, 2, 2, 3))
    body.faults["file_get"], raw = [None, -7], body.expose

    def expose():
        files = raw()
        if body.shots == 2:
            body.announce("left.raw", files[0][1], CARD)
        return files

    body.expose = expose
    assert "Skipped left.raw" in capture(*SHOOT, "--yes")
    scene, store = stored(), Store.open("scenes.db")
    assert scene.status == "accepted" and len(scene.frames) == 3
    assert body.files[CARD, "left.raw"] not in [store.original(frame).read_bytes() for frame in scene.frames]


def test_the_same_file_again_is_noticed_also_after_a_resume(capture, connect):
    body = connect()
    files = body.expose()
    body.expose = lambda: files
    assert "sent an earlier shot again" in capture(*SHOOT, "--yes", ok=False)
    assert "sent an earlier shot again" in capture(*SHOOT, "--yes", "--resume", ok=False)
    assert len(stored().frames) == 1


def test_a_camera_that_slept_gets_its_settings_again_in_the_same_scene(capture, connect):
    body = connect()
    awake, raw, balances = dict(body.values), body.expose, []

    def expose():
        balances.append(body.values["whitebalance"])
        if body.shots == 2:
            files, body.values, body.faults["file_delete"] = raw(), dict(awake), [-52]
            return files
        return raw()

    body.expose = expose
    capture(*SHOOT, "--yes")
    assert balances == ["Daylight"] * 3 and len(body.handles) == 2
    assert stored().status == "accepted" and body.values == awake


def test_a_pulled_cable_keeps_the_frames_and_the_scene_is_resumed(capture, connect):
    body = connect()
    body.faults["capture"] = [None, *[-52] * 3]
    printed = capture(*SHOOT, "--yes", ok=False)
    assert "plug it in again" in printed and "capture scene desk --resume\n" in printed
    assert "Could not restore the camera's own settings" in printed
    body.faults["capture"] = [-52] * 3
    assert "[r] retry" in capture("scene", "desk", "--resume", keys=" r ")
    assert [frame.light for frame in stored().frames] == [1, 2, 3]


def test_a_raw_file_that_cannot_be_decoded_stops_the_first_shot_and_stays_in_the_camera(capture, connect):
    body = connect(NIKON)
    body.expose = lambda: [("nef", b"MM\0*" + bytes(5000))]
    assert "lossless" in capture(*SHOOT, "--yes", ok=False)
    assert body.shots == 1 and len(body.files) == 1 and Store.open("scenes.db").scenes() == []


def test_a_file_that_was_exposed_otherwise_than_the_camera_said_is_reported(capture, connect):
    connect(tags=[{"shutter": 0.25}])
    assert "shot with shutter 1/4 s, not the locked 1/30 s" in capture(*SHOOT, keys=" s")


def test_an_auto_iso_that_the_camera_hides_is_named_and_offers_a_retake(capture, connect):
    connect("Nikon Zf", lights=(1, 1, 2, 3), tags=[{"iso": 3200}, *[{"iso": 100}] * 3])
    printed = capture(*SHOOT, keys=" r   ")
    assert printed.count("ISO 3200, not the locked 100: switch Auto ISO off") == 1
    assert [frame.status for frame in stored().frames] == ["rejected", *["accepted"] * 3]


def test_a_mismatch_that_was_kept_does_not_stop_the_shoot_again(capture, connect):
    connect("Nikon Zf", tags=[{"iso": 200}] * 3)
    assert capture(*SHOOT, keys=" k  ").count("[r] retake") == 1


@pytest.mark.parametrize(
    ("model", "cure"), [("Nikon Zf", "set it on the camera"), ("Nikon Z6 III", "dial to M")]
)
def test_a_shutter_that_cannot_be_set_blames_the_dial_only_if_it_is_not_at_m(capture, connect, model, cure):
    connect(model)
    assert capture(*SHOOT, "--yes", "--find-exposure", ok=False).endswith(
        cure + ", and leave that option out" * (model == "Nikon Zf")
    )


def test_a_camera_that_never_hands_over_its_file_is_not_tried_again_nor_blamed_on_focus(capture, connect):
    body = connect("Canon EOS R6 Mark III")
    body.values["focusmode"], body.capture_seconds, body.faults["capture"] = "Manual", 90, [-1] * 3
    printed = capture(*SHOOT, "--yes", ok=False)
    assert "in 90 seconds" in printed and "--upgrade gphoto2" in printed and "focus" not in printed
    assert len(body.faults["capture"]) == 2


def test_one_balance_and_orientation_hold_when_the_tags_change(capture, connect):
    connect(tags=[{"balance": (1.2, 1, 1.1)}, {"orientation": 6}, {"balance": (1.3, 1, 1)}])
    capture(*SHOOT, "--yes")
    scene = stored()
    assert scene.status == "accepted" and scene.decoding[1:3] == (pytest.approx((1.2, 1, 1.1)), 1)


def test_the_exposure_can_be_changed_on_the_camera_only_until_a_frame_is_kept(capture, connect):
    body = connect(lights=(1, 1, 2, 3), tags=[{"gain": 8}])
    raw = body.expose

    def expose():
        files = raw()
        body.values["shutterspeed"] = "1/60" if body.shots == 1 else "1/30"
        return files

    body.expose = expose
    assert "Set shutter from 1/30 s to 1/60 s" in capture(*SHOOT, keys=" r   ")
    assert [round(1 / frame.settings["shutter"]) for frame in stored().frames] == [30, 60, 60, 60]


def test_autofocus_that_cannot_be_set_is_asked_about_before_any_shot(capture, connect):
    body = connect()
    body.read_only = {"focusmode"}
    assert capture(*SHOOT, keys="rs").count("switch the lens to manual") == 2
    assert body.shots == 0 and not list(Path().iterdir())


def test_the_doctor_gives_each_problem_its_cure_and_changes_nothing(capture, connect):
    body = connect()
    body.read_only = {"autoexposuremode", "focusmode"}
    body.values |= {"capturetarget": "Memory card", "free": 200_000, "batterylevel": "Low", "aeb": "+/- 1"}
    body.choices |= {"batterylevel": [], "aeb": ["off", "+/- 1"]}
    before = dict(body.values)
    lines = capture("doctor", "--light-serial", "nowhere", ok=False).splitlines()
    problems = [line for line in lines if line.startswith("problem")]
    cures = [
        "dial to M",
        "lens to manual",
        "battery is Low: change it",
        "0.2 GB free: empty it",
        "at nowhere",
    ]
    assert len(problems) == len(cures) and all(map(str.__contains__, problems, cures))
    for cure in ("100", "Daylight", "RAW", "off"):
        assert any(line.startswith("note") and f"will set {cure} " in line for line in lines)
    assert lines[0] == "ok      camera: Canon EOS 6D at usb:001,004"
    assert body.values == before and body.shots == 0 and not list(Path().iterdir())


def test_the_doctor_on_a_sony_in_the_wrong_mode_and_on_no_camera(capture, connect):
    body = connect(SONY)
    body.can_capture = False
    assert "PC Remote" in capture("doctor", ok=False)
    assert "PC Remote" in capture(*SHOOT, "--yes", ok=False)
    body.plugged_in = False
    assert "problem no camera found" in capture("doctor", ok=False)


def test_the_doctors_test_shot_is_decoded(capture):
    assert "decodes: 288 x 192, 0.0% clipped, RAW" in capture("doctor", "--camera", "virtual", "--test-shot")
