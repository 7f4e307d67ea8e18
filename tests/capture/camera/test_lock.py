"""Each make's settings: locked, read back and given back."""

import pytest

from capture.camera.device import Camera
from capture.camera.lock import SettingsLock
from capture.camera.settings import APERTURE, ISO, SHUTTER, number
from tests.capture.fake_gphoto import MAKES, plug_in
from unshade.errors import UnshadeError

CANON, NIKON, SONY, FUJI = MAKES
LOCKED = {
    CANON: ["100", "8", "1/60", "RAW", "Daylight", "Manual", "Manual", "Internal RAM"],
    NIKON: ["100", "Off", "f/8", "0.0166s", "NEF (Raw)", "Daylight", "Manual", "M", "Internal RAM"],
    SONY: ["100", "f/8", "1/60", "RAW", "Daylight", "Manual", "M", "sdram"],
    FUJI: ["100", "8", "1/60", "RAW", "Daylight", "Manual", "M"],
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("100", 100), ("f/8", 8), ("F5.6", 5.6), ("1/30", 1 / 30), ("0.7692s", 0.7692), ("4/10", 0.4)],
        *[("8m", 480), ("1/50s", 0.02), ("Auto", None), ("Auto ISO", None), ("bulb", None), ("f/0", None)],
        *[("1/2.5s", 0.4), ("1/1.6", 0.625), ("-2", None)],
        *[("0/0", None), ("0,0001s", None), ("100 Multi Frame Noise Reduction", None), (None, None)],
    ],
)
def test_numbers_as_cameras_spell_them(text, value):
    assert number(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("rule", "value", "shown"),
    [
        *[(SHUTTER, "0.0100s", "1/100 s"), (SHUTTER, "0.0166s", "1/60 s"), (SHUTTER, "4/10", "0.4 s")],
        *[
            (SHUTTER, "8m", "480 s"),
            (SHUTTER, "bulb", "bulb"),
            (APERTURE, "5.6", "f/5.6"),
            (ISO, 400.0, "400"),
        ],
    ],
)
def test_values_are_shown_as_photographers_write_them(rule, value, shown):
    assert rule.show(value) == shown


@pytest.mark.parametrize("make", MAKES)
def test_every_make_is_locked_in_its_own_words_and_given_back(monkeypatch, make):
    body = plug_in(monkeypatch, make)
    before = dict(body.values)
    lock = SettingsLock(Camera(), {"ISO": "100", "aperture": "f/8", "shutter": "1/60"})
    assert lock.apply() == []
    assert list(body.values.values()) == LOCKED[make]
    assert lock.restore() == []
    assert body.values == before


@pytest.mark.parametrize("make", MAKES)
def test_unasked_only_automatic_settings_change(monkeypatch, make):
    body = plug_in(monkeypatch, make)
    lock = SettingsLock(Camera(), {})
    assert lock.apply() == []
    assert number(lock.values["aperture"]) == 4
    assert lock.values["ISO"] == ("100" if make in (CANON, SONY) else "400")
    assert lock.values["shutter"] == {NIKON: "0.7692s", SONY: "4/10"}.get(make, "1/30")
    assert body.values["whitebalance"] == "Daylight"


def test_nikons_other_name_for_auto_iso(monkeypatch):
    body = plug_in(monkeypatch, NIKON)
    body.values["isoauto"], body.choices["isoauto"] = body.values.pop("autoiso"), ["On", "Off"]
    SettingsLock(Camera(), {}).apply()
    assert body.values["isoauto"] == "Off"


def test_of_fujis_two_apertures_the_writable_one_is_set(monkeypatch):
    body = plug_in(monkeypatch, FUJI)
    body.values["f-number"], body.choices["f-number"], body.read_only = "f/4", ["f/4"], {"f-number"}
    assert SettingsLock(Camera(), {"aperture": "8"}).apply() == []
    assert body.values["aperture"] == "8"


def test_raw_plus_jpeg_is_left_as_the_user_set_it(monkeypatch):
    body = plug_in(monkeypatch, NIKON)
    body.values["imagequality"] = "NEF+Fine"
    lock = SettingsLock(Camera(), {})
    lock.apply()
    assert lock.twins and body.values["imagequality"] == "NEF+Fine"


def test_what_the_dial_and_the_lens_switch_hold_is_asked_for_with_the_reason(monkeypatch):
    body = plug_in(monkeypatch)
    body.read_only = {"autoexposuremode", "shutterspeed", "focusmode"}
    mode, shutter, focus = SettingsLock(Camera(), {}).apply()
    assert mode == "exposure mode is AV, so the exposure may change between frames: turn the mode dial to M"
    assert shutter.startswith("shutter is auto")
    assert "move between frames and fail in the dark" in focus and "manual" in focus


def test_a_canon_that_offers_one_value_is_asked_for_its_dial(monkeypatch):
    body = plug_in(monkeypatch)
    body.ignored, body.choices["aperture"] = {"autoexposuremode"}, ["4"]
    _, aperture = SettingsLock(Camera(), {"aperture": "16"}).apply()
    assert aperture.startswith("aperture is f/4") and aperture.endswith("set it to f/16 on the camera")


@pytest.mark.parametrize(
    ("model", "by_hand"),
    [
        ("Canon EOS R6 Mark III", ["focus is AI Servo"]),
        ("Nikon Z9", ["shutter is 1/250 s", "focus is Unknown value 8013"]),
        ("Nikon Zf", ["shutter is 1/2000 s"]),
        ("Nikon Z6 III", ["exposure mode is U1", "shutter is 0.6 s"]),
    ],
)
def test_recent_bodies_ask_only_for_what_a_hand_must_set(monkeypatch, model, by_hand):
    body = plug_in(monkeypatch, model)
    before, lock = dict(body.values), SettingsLock(Camera(), {"ISO": "100", "shutter": "1/60"})
    complaints = lock.apply()
    assert [complaint.partition(",")[0] for complaint in complaints] == by_hand
    assert sum("dial" in complaint for complaint in complaints) == (model == "Nikon Z6 III")
    assert body.values["whitebalance"] == "Daylight" and {"Single", "Single Shot"} & {*body.values.values()}
    assert lock.restore() == [] and body.values == before


def test_a_nikons_own_shutter_setting_is_used_when_the_common_one_is_read_only(monkeypatch):
    body = plug_in(monkeypatch, "Nikon Zf")
    body.values["shutterspeed2"], body.choices["shutterspeed2"] = (
        "1/2000",
        ["1/2000", "1/60", "10/13", "Bulb"],
    )
    assert SettingsLock(Camera(), {"shutter": "1/60"}).apply() == []
    assert body.values["shutterspeed2"] == "1/60"


@pytest.mark.parametrize(
    ("make", "key", "value"), [(SONY, "f-number", "f/0"), (CANON, "aperture", "implicit auto")]
)
def test_a_lens_with_no_contacts_is_no_fault(monkeypatch, make, key, value):
    body = plug_in(monkeypatch, make)
    body.values[key], body.ignored = value, {key}
    assert SettingsLock(Camera(), {}).apply() == []


@pytest.mark.parametrize(
    ("key", "spoiling", "sound"),
    [
        ("capturetarget", "card", "card+sdram"),
        ("capturemode", "Bracketing S 1.0 Steps 3 Pictures", "Single Shot"),
        ("capturemode", "Continuous Low Speed", "Single Shot"),
        ("capturemode", "Selftimer 2s", "Selftimer 2s"),
    ],
)
def test_a_sony_sends_one_shot_for_each_release(monkeypatch, key, spoiling, sound):
    body = plug_in(monkeypatch, SONY)
    body.choices["capturemode"], body.values[key] = ["Single Shot", spoiling], spoiling
    assert SettingsLock(Camera(), {}).apply() == []
    assert body.values[key] == sound


def test_a_value_that_arrives_step_by_step_is_waited_for(monkeypatch):
    body = plug_in(monkeypatch, SONY)
    body.steps_slowly = True
    lock = SettingsLock(Camera(), {"shutter": "1/60"})
    assert lock.apply() == []
    assert body.values["shutterspeed"] == lock.values["shutter"] == "1/60"


def test_a_setter_that_returns_and_changes_nothing_is_found_out(monkeypatch):
    body = plug_in(monkeypatch, SONY)
    body.ignored = {"shutterspeed"}
    (complaint,) = SettingsLock(Camera(), {"shutter": "1/60"}).apply()
    assert complaint.startswith("shutter is 0.4 s") and "set it to 1/60 s" in complaint


def test_a_turned_wheel_is_put_back_and_reported(monkeypatch):
    body = plug_in(monkeypatch)
    lock = SettingsLock(Camera(), {})
    lock.apply()
    body.values["aperture"] = "8"
    assert lock.apply() == []
    assert lock.changes == ["aperture from f/8 to f/4"]


def test_a_value_far_from_any_that_the_camera_has_is_refused(monkeypatch):
    plug_in(monkeypatch)
    with pytest.raises(UnshadeError, match="no ISO of 6400: the nearest is 400"):
        SettingsLock(Camera(), {"ISO": "6400"}).apply()


def test_what_an_unplugged_camera_cannot_be_given_back_is_listed(monkeypatch):
    body = plug_in(monkeypatch)
    lock = SettingsLock(Camera(), {})
    lock.apply()
    body.plugged_in = False
    assert "whitebalance Auto" in lock.restore()
