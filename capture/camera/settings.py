"""What each make calls its settings, and which values spoil a set."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from capture.camera.device import Camera, Setting
from unshade.errors import UnshadeError


@dataclass(frozen=True)
class SettingRule:
    """One setting that matters: how to read it on any make, and which of its values are safe."""

    label: str
    keys: tuple[str, ...]
    """Its names across makes. The first that can be set is used."""
    is_safe: Callable[[str], bool]
    preferred: tuple[str, ...]
    """What to set instead of an unsafe value, as the makes spell it."""
    harm: str
    cure: str
    is_reliable: Callable[[Setting], bool] = lambda setting: True
    """False where libgphoto2 reports a value that means nothing, or the wrong thing."""

    def read(self, camera: Camera) -> Setting | None:
        """None where the camera lacks it or has no value for it, like the aperture of a manual lens."""
        settings = map(camera.read, self.keys)
        found = [setting for setting in settings if setting and setting.value and self.is_reliable(setting)]
        return max(found, key=lambda setting: bool(setting.choices), default=None)

    def value(self, camera: Camera) -> str:
        setting = self.read(camera)
        return (setting.value or "") if setting else ""

    def safe_choice(self, setting: Setting) -> str | None:
        """None if the camera offers none, or does not let it be set."""
        return next(filter(None, (nearest(value, setting.choices) for value in self.preferred)), None)

    def show(self, value: str | float) -> str:
        """A value as photographers write it, whichever way the camera spells it."""
        amount = number(value) if isinstance(value, str) else value
        if not amount:
            return str(value)
        if self is SHUTTER:
            return f"1/{1 / amount:.0f} s" if amount <= 1 / 4 else f"{round(amount, 1):g} s"
        return f"f/{amount:g}" if self is APERTURE else f"{amount:g}"

    def complaint(self, value: str) -> str:
        return f"{self.label} is {value}, so {self.harm}: {self.cure}"


def number(text: str | None) -> float | None:
    """The value of `100`, `f/8`, `1/2.5`, `0.7692s` or `8m`. None for `Auto`, `bulb` and the like."""
    match = re.fullmatch(
        r"(?:f/?)?(\d*\.?\d+)(?:/([1-9]\d*(?:\.\d+)?))?([sm]?)", (text or "").strip().lower()
    )
    if not match:
        return None
    return float(match[1]) / float(match[2] or 1) * (60 if match[3] == "m" else 1) or None


def stops_apart(first: float, second: float) -> float:
    return abs(math.log2(first / second))


def numbered(choices: Iterable[str]) -> dict[float, str]:
    return {value: choice for choice in choices if (value := number(choice))}


def nearest(value: str, choices: tuple[str, ...]) -> str | None:
    """The choice that spells this value, or for a number the closest."""
    wanted, offered = number(value), numbered(choices)
    if value not in choices and wanted and offered:
        return offered[min(offered, key=lambda choice: stops_apart(choice, wanted))]
    return value if value in choices else None


def same_value(first: str, second: str) -> bool:
    """Cameras list a value in one spelling and report it in another, such as `1/50` and `0.0200s`."""
    one, other = number(first), number(second)
    return stops_apart(one, other) < 0.05 if one and other else first == second


def requested(iso: str | None, aperture: str | None, shutter: str | None) -> dict[str, str]:
    """The options that were given, by their rules' labels."""
    given = {ISO: iso, APERTURE: aperture, SHUTTER: shutter}
    for rule, text in given.items():
        if text is not None and not number(text):
            raise UnshadeError(
                f"--{rule.label.lower()} {text!r} is not a number: give one such as {rule.preferred[0]}"
            )
    return {rule.label: text for rule, text in given.items() if text}


def _is_number(value: str) -> bool:
    return number(value) is not None


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda value: re.search(pattern, value, re.IGNORECASE) is not None


def _has_iris(aperture: Setting) -> bool:
    """These are how a Sony and a Canon report a lens with no contacts."""
    return aperture.value not in ("f/0", "implicit auto")


def _names_formats(setting: Setting) -> bool:
    """A Panasonic gives bare numbers. A Nikon that is newer than libgphoto2 gets an older one's names,
    which end before number 8, and by which "NEF (Raw)" chooses a JPEG.
    """
    misnamed = setting.key == "imagequality" and "Unknown value 0008" in setting.choices
    return not misnamed and not re.match(r"Unknown|\d+$", setting.value or "")


_DRIFTS = "the exposure may change between frames"

ISO = SettingRule("ISO", ("iso",), _is_number, ("100",), _DRIFTS, "choose a fixed ISO")
APERTURE = SettingRule(
    "aperture", ("f-number", "aperture"), _is_number, ("8",), _DRIFTS, "choose a fixed aperture", _has_iris
)
# Nikon's own key comes first. The common one is cut off at four decimals, and read-only on recent bodies.
SHUTTER = SettingRule(
    "shutter",
    ("shutterspeed2", "shutterspeed"),
    _is_number,
    ("1/30",),
    _DRIFTS,
    "choose a fixed shutter speed",
)
MODE = SettingRule(
    "exposure mode",
    ("autoexposuremode", "expprogram"),
    _matches("^(m|manual)$"),
    ("Manual", "M"),
    _DRIFTS,
    "turn the mode dial to M",
)
FORMAT = SettingRule(
    "format",
    ("imageformat", "imagequality"),
    _matches("raw|nef"),
    ("RAW", "NEF (Raw)"),
    "frames will be tone-mapped, not linear",
    "choose RAW",
    _names_formats,
)
# In the order in which they are set: the mode decides which of the others can be.
RULES = (
    MODE,
    SettingRule("auto ISO", ("autoiso", "isoauto"), _matches("^off$"), ("Off",), _DRIFTS, "switch it off"),
    SettingRule(
        "bracketing",
        ("aeb", "bracketing"),
        _matches("^off$"),
        ("off", "Off"),
        "each frame will have a different exposure",
        "switch it off",
    ),
    SettingRule(
        "drive",
        ("capturemode", "drivemode"),
        _matches("^(?!.*(bracketing|burst|continuous|pictures|timelapse))"),
        ("Single Shot", "Single"),
        "one release will take several shots",
        "choose single shots",
    ),
    ISO,
    APERTURE,
    SHUTTER,
    SettingRule(
        "white balance",
        ("whitebalance",),
        _matches("^(?!.*(auto|awb))"),
        ("Daylight",),
        "colours may change between frames",
        "choose Daylight",
    ),
    FORMAT,
    SettingRule(
        "focus",
        ("focusmode",),
        _matches("^(manual|mf)"),
        ("Manual",),
        "it will move between frames and fail in the dark",
        "focus once, then switch the lens to manual",
    ),
    SettingRule(
        "destination",
        ("capturetarget",),
        # Only a Sony says this. Other makes hand over what they wrote to their "Memory card".
        _matches("^(?!card$)"),
        ("card+sdram",),
        "no shot will reach the computer",
        "set it to save to the computer as well",
    ),
)
