"""Holding a camera's settings for a scene, and giving the user's own back."""

import time
from collections.abc import Mapping
from contextlib import suppress

from capture.camera.device import Camera, Setting
from capture.camera.gphoto import CameraError
from capture.camera.settings import (
    FORMAT,
    RULES,
    SHUTTER,
    SettingRule,
    nearest,
    number,
    same_value,
    stops_apart,
)
from unshade.errors import UnshadeError

READ_BACK_PAUSE = 0.15
STABLE_READS = 6
MOST_READS = 200
ATTEMPTS = 3
NEAREST_STOPS = 0.6


class SettingsLock:
    def __init__(self, camera: Camera, wanted: Mapping[str, str]) -> None:
        self.camera = camera
        self.values = dict(wanted)
        """Keyed by the rules' labels: the wanted values, and after `apply` the camera's own spellings."""
        self.changes: list[str] = []
        """What the last `apply` had to change, in words."""
        self._originals: dict[str, str] = {}

    @property
    def exposure(self) -> float:
        return number(self.values.get(SHUTTER.label)) or 0.0

    @property
    def twins(self) -> bool:
        return "+" in self.values.get(FORMAT.label, "")

    def apply(self) -> list[str]:
        """Put every setting at its locked value. Returns what is still wrong, each with its cure."""
        self.changes = []
        return [complaint for rule in RULES if (complaint := self._hold(rule))]

    def require(self, asked: Mapping[str, str]) -> None:
        """Refuse options that contradict the settings with which the scene was begun."""
        for rule in RULES:
            if wanted := asked.get(rule.label):
                setting, locked = rule.read(self.camera), self.values.get(rule.label, "not locked")
                if not same_value(nearest(wanted, setting.choices if setting else ()) or wanted, locked):
                    raise UnshadeError(
                        f"the scene was begun with {rule.label} {rule.show(locked)}, and all its frames must "
                        f"match: leave out --{rule.label.lower()}, or start another scene"
                    )

    def restore(self) -> list[str]:
        """Returns the user's settings that could not be put back."""
        left = dict(self._originals)
        with suppress(CameraError):
            for key, value in reversed(self._originals.items()):
                if same_value(self._set(key, value), value):
                    del left[key]
        return [f"{key} {value}" for key, value in left.items()]

    def _hold(self, rule: SettingRule) -> str | None:
        setting, locked = rule.read(self.camera), self.values.get(rule.label)
        if setting is None or setting.value is None:
            if not locked:
                return None
            return f"the camera does not report its {rule.label}: set it to {rule.show(locked)} by hand"
        value, target = setting.value, self._target(rule, setting)
        if target and setting.choices and not same_value(value, target):
            self._originals.setdefault(setting.key, value)
            value = self._set(setting.key, target)
        if value != setting.value:
            self.changes.append(f"{rule.label} from {rule.show(setting.value)} to {rule.show(value)}")
        if not rule.is_safe(value):
            return rule.complaint(value)
        if locked and target and not same_value(value, target):
            return (
                f"{rule.label} is {rule.show(value)}, and the camera does not let the computer change it: "
                f"set it to {rule.show(target)} on the camera"
            )
        self.values[rule.label] = value
        return None

    def _target(self, rule: SettingRule, setting: Setting) -> str | None:
        """The camera's own spelling of the locked value, or a safe value if the present one is unsafe."""
        if locked := self.values.get(rule.label):
            target = nearest(locked, setting.choices) or locked
            asked, offered = number(locked), number(target)
            if asked and offered and stops_apart(asked, offered) > NEAREST_STOPS:
                raise UnshadeError(
                    f"the camera has no {rule.label} of {rule.show(locked)}: "
                    f"the nearest is {rule.show(target)}"
                )
            return target
        return None if rule.is_safe(setting.value or "") else rule.safe_choice(setting)

    def _set(self, key: str, target: str) -> str:
        """Returns the value at which the camera came to rest."""
        for _ in range(ATTEMPTS):
            with suppress(CameraError):  # A refusal shows as a value that is not the target.
                self.camera.write(key, target)
            value = self._read_until_stable(key, target)
            if same_value(value, target):
                break
        return value

    def _read_until_stable(self, key: str, target: str) -> str:
        """A setter may return early: a Sony walks to a value one step at a time, and can overshoot."""
        readings = [self._read(key)]
        while len(readings) < MOST_READS:
            needed = 2 if same_value(readings[-1], target) else STABLE_READS
            if readings[-needed:] == [readings[-1]] * needed:
                break
            time.sleep(READ_BACK_PAUSE)
            readings.append(self._read(key))
        return readings[-1]

    def _read(self, key: str) -> str:
        setting = self.camera.read(key)
        return (setting and setting.value) or ""
