"""Real PTP against libgphoto2's own camera, with the faults that it can be made to have."""

import locale
import os

import numpy as np
import pytest

from capture.camera import gphoto
from capture.camera.gphoto import CameraError
from capture.camera.lock import SettingsLock
from capture.camera.settings import APERTURE
from capture.camera.tether import Tether
from capture.prompts import Prompts
from capture.virtual.camera import virtual_camera

WIDTH, HEIGHT = 64, 48
RAMP = (
    np.linspace(0.05, 0.7, WIDTH, dtype=np.float32)[None, :, None] * np.ones((HEIGHT, 1, 1)) * [1, 0.8, 0.5]
)


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setattr("capture.camera.tether.RECONNECT_WAITS", (0, 0))
    with virtual_camera((WIDTH, HEIGHT), lambda light, gain: (RAMP * gain / light, 1.0)) as camera:
        yield camera


def tether_of(camera, **wanted):
    return Tether(camera, SettingsLock(camera, wanted), Prompts(yes=True), [])


def pixels(files):
    return files[0].decode(WIDTH).pixels[2:-2, 2:-2]


def test_a_dng_goes_in_and_the_same_linear_values_come_out(camera):
    for camera.light in (1, 2, 3):
        files = camera.shoot(0.01, twins=False)
        assert files[0].content == camera.file.read_bytes()
        assert files[0].name.endswith(".JPG") and files[0].filename.endswith(".dng")
        np.testing.assert_allclose(pixels(files), RAMP[2:-2, 2:-2] / camera.light, atol=1e-4)


def test_a_locked_shutter_snaps_to_the_cameras_and_exposes_the_file(camera):
    tether = tether_of(camera, shutter="1/60", aperture="5.6")
    files = tether.shoot()
    assert tether.lock.values == {"shutter": "0.0200s", "aperture": "f/5.6", "destination": "Internal RAM"}
    assert files[0].decode(WIDTH).info.shutter == 0.02
    np.testing.assert_allclose(pixels(files), RAMP[2:-2, 2:-2] / 2, atol=1e-4)
    assert tether.lock.restore() == [] and camera.read("shutterspeed").value == "0.0100s"


def test_the_cards_folder_rolls_over_and_the_card_is_left_alone(camera):
    shots = [camera.shoot(0.01, twins=False) for _ in range(2)]
    assert shots[0][0].folder != shots[1][0].folder
    for files in shots:
        camera.free(files)
        assert files[0].name in camera.handle.folder_list_files(files[0].folder).keys()  # noqa: SIM118


def test_a_full_card_is_named(camera):
    for _ in range(26):
        camera.shoot(0.01, twins=False)
    with pytest.raises(CameraError, match="card is full"):
        camera.shoot(0.01, twins=False)


def test_a_stale_file_is_passed_over(camera, capsys):
    camera.write("opcode", "0x9999,0x0,0x10")
    (file,) = tether_of(camera).shoot()
    assert file.name != "GPH_0098.JPG"
    assert "Skipped GPH_0098.JPG" in capsys.readouterr().out


def test_a_lost_connection_is_made_anew_with_the_same_settings(camera, capsys):
    tether = tether_of(camera, shutter="1/200")
    tether.hold_settings()
    camera.write("opcode", "0x1003")
    np.testing.assert_allclose(pixels(tether.shoot()), RAMP[2:-2, 2:-2] / 2, atol=1e-4)
    assert "Connecting again" in capsys.readouterr().out


def test_a_download_that_is_cut_short_gives_no_frame(camera, monkeypatch):
    monkeypatch.setattr(camera, "_write", lambda *_: camera.file.write_bytes(b"short"))
    with pytest.raises(CameraError, match="did not deliver the shot"):
        camera.shoot(0.01, twins=False)


def test_a_setting_with_no_value_is_passed_over(camera):
    camera.write("f-number", "f/7")
    assert APERTURE.read(camera) is None
    assert SettingsLock(camera, {}).apply() == []


def test_values_stay_untranslated_and_the_users_home_untouched(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(locale, "setlocale", lambda *_: pytest.fail("this translates the camera's values"))
    with virtual_camera((WIDTH, HEIGHT), lambda light, gain: (RAMP, 1.0)) as camera:
        tether_of(camera).shoot()
        assert camera.read("shutterspeed").value == "0.0100s"
    assert not list(tmp_path.iterdir()) and os.environ["HOME"] == str(tmp_path)
    assert "VCAMERADIR" not in os.environ


def test_the_holder_of_a_camera_is_looked_for_among_real_processes():
    assert any(name.startswith(("py", "Python")) for name in gphoto._process_names())
