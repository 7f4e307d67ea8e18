"""What real cameras do, on a fake at the gphoto2 boundary."""

import pytest

from capture.camera import gphoto
from capture.camera.device import DRAIN_SECONDS, SONY_WARM_UP, TWIN_MARGIN, Camera
from capture.camera.gphoto import CameraError
from tests.capture.fake_gphoto import CARD, HEIF, JPEG, UNKNOWN, plug_in

SONY = "Sony Alpha-A7 III (PC Control)"


@pytest.fixture
def body(monkeypatch):
    return plug_in(monkeypatch)


def contents(files):
    return [file.content for file in files]


@pytest.mark.parametrize(
    ("running", "words"),
    [
        (["bash", "gvfsd-gphoto2"], "gvfsd-gphoto2 is using the camera: run `gio mount -s gphoto2`"),
        (["gvfs-gphoto2-vo"], "gio mount -s gphoto2"),
        (["launchd", "ptpcamerad"], "ptpcamerad is using the camera"),
        (["bash"], "another program is using the camera"),
    ],
)
def test_a_held_camera_names_its_holder_and_the_cure(body, monkeypatch, running, words):
    monkeypatch.setattr(gphoto, "_process_names", lambda: running)
    body.faults["init"] = [-53]
    with pytest.raises(CameraError, match=words):
        Camera()


def test_no_camera_mentions_the_virtual_one_and_a_mounted_card_is_none(body):
    body.plugged_in, body.others = False, [("Mass Storage Camera", "disk:/media/card")]
    with pytest.raises(CameraError, match="--camera virtual"):
        Camera()


def test_one_of_two_cameras_must_be_named(body):
    body.others = [("Apple iPhone", "usb:001,009")]
    with pytest.raises(CameraError, match="Canon EOS 6D at usb:001,004, Apple iPhone at usb:001,009"):
        Camera()
    assert Camera("canon").model == Camera("usb:001,004").model == "Canon EOS 6D"


def test_a_busy_camera_is_drained_and_asked_again_with_growing_pauses(body):
    body.faults = {"capture": [-110] * 3, "file_get": [-110]}
    body.events.extend([(UNKNOWN, "")] * 5)
    assert contents(Camera().shoot(0.1, twins=False)) == [b"RAW 1"]
    assert not body.events and body.clock.now > 0.2 + 0.5 + 1.0


def test_a_camera_that_stays_busy_is_given_up_on(body):
    body.faults["capture"] = [-110] * 50
    with pytest.raises(CameraError, match="stays busy"):
        Camera().shoot(0.1, twins=False)
    assert len(body.faults["capture"]) == 45


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("busy", [[], [-110]])
def test_raw_and_jpeg_are_both_collected_in_either_order(body, order, busy):
    body.expose = lambda: [("cr2", b"RAW"), ("jpg", JPEG)][::order]
    body.faults["file_get"] = list(busy)
    camera = Camera()
    assert contents(camera.shoot(0.1, twins=True)) == [b"RAW", JPEG]
    assert camera.leftovers == []


@pytest.mark.parametrize("twins", [True, False])
def test_a_heif_that_comes_first_is_not_taken_for_the_raw(body, twins):
    body.expose = lambda: [("hif", HEIF), ("cr3", b"\0\0\0\x18ftypcrx ")]
    assert [file.name[-3:] for file in Camera().shoot(0.1, twins)] == ["cr3", "hif"]


@pytest.mark.parametrize(("told", "free"), [(None, None), (0, 0), (2, 2048)])
def test_a_card_that_does_not_tell_its_space_is_not_called_full(body, told, free):
    body.values["free"] = told
    assert Camera().free_space() == free


def test_a_fujis_memory_is_no_card(monkeypatch):
    plug_in(monkeypatch, "Fuji Fujifilm X-T3")
    assert Camera().free_space() is None


def test_a_held_camera_is_explained_on_a_system_without_ps(body, monkeypatch):
    monkeypatch.setenv("PATH", "")
    body.faults["init"] = [-53]
    with pytest.raises(CameraError, match="another program is using the camera"):
        Camera()


def test_a_raw_file_after_a_jpeg_is_collected_from_a_camera_that_hides_its_format(body):
    body.expose = lambda: [("jpg", JPEG), ("orf", b"RAW")]
    assert contents(Camera().shoot(0.1, twins=False)) == [b"RAW", JPEG]


def test_a_twin_is_fetched_from_the_folder_that_its_event_names(body):
    def expose():
        body.announce("IMG_0001.CR2", b"RAW", folder=CARD.replace("100", "101"))
        return [("jpg", JPEG)]

    body.folder, body.expose = CARD, expose
    raw, jpeg = Camera().shoot(0.1, twins=True)
    assert (raw.folder[-8:], raw.content, jpeg.folder[-8:]) == ("101MEDIA", b"RAW", "100MEDIA")


def test_a_leftover_is_not_taken_for_the_twin_and_is_not_deleted(body):
    body.expose = lambda: [("jpg", JPEG), ("cr2", b"new")]
    body.announce("capt0007.cr2", b"old")
    camera = Camera()
    files = camera.shoot(0.1, twins=True)
    camera.free(files)
    assert contents(files) == [b"new", JPEG]
    assert camera.leftovers == ["capt0007.cr2"] and list(body.files.values()) == [b"old"]


@pytest.mark.parametrize(
    ("folder", "left"), [("/", 0), ("/store_10000001", 0), (CARD, 1), ("/store_00010001/100_0101", 1)]
)
def test_a_shot_is_freed_from_ram_and_never_from_the_card(body, folder, left):
    body.folder = folder
    camera = Camera()
    camera.free(camera.shoot(0.1, twins=False))
    assert len(body.files) == left


def test_waits_end_by_our_own_clock_when_events_overrun_and_never_stop(body):
    body.expose = lambda: [("jpg", JPEG)]
    body.idle_event, body.event_seconds = UNKNOWN, 1.2
    with pytest.raises(CameraError, match="only the JPEG"):
        Camera().shoot(30, twins=True)
    assert 30 + TWIN_MARGIN <= body.clock.now <= DRAIN_SECONDS + 30 + TWIN_MARGIN + 2 * 1.2


def test_a_bare_failure_points_at_autofocus(body):
    body.faults["capture"] = [-1]
    with pytest.raises(CameraError, match="autofocus failing in the dark"):
        Camera().shoot(0.1, twins=False)


def test_a_sony_is_given_time_and_must_be_in_pc_remote_mode(monkeypatch):
    body = plug_in(monkeypatch, SONY)
    body.can_capture = False
    camera = Camera()
    assert body.clock.now == SONY_WARM_UP
    with pytest.raises(CameraError, match="PC Remote"):
        camera.require_capture()


def test_a_replugged_camera_gets_a_new_handle_on_its_new_port(body):
    camera = Camera()
    body.faults["capture"] = [-52]
    with pytest.raises(CameraError, match="plug it in again"):
        camera.shoot(0.1, twins=False)
    body.port = "usb:001,005"
    camera.reconnect()
    assert contents(camera.shoot(0.1, twins=False)) == [b"RAW 1"]
    assert len(body.handles) == 2
