"""The shooting loop: for each light, take a shot, check it, and keep or retake it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from capture.camera.exposure import find_shutter
from capture.camera.settings import APERTURE, ISO, SHUTTER
from capture.camera.tether import Tether
from capture.prompts import Prompts
from capture.session.plan import LIGHTS_OFF, ShootPlan
from capture.session.recorder import SavedShot, SceneRecorder
from capture.virtual.camera import VirtualCamera
from curate.checks import flags
from db import Flag, Frame

ShowFrame = Callable[[Frame, list[Flag]], None]


@dataclass
class ShootingLoop:
    plan: ShootPlan
    recorder: SceneRecorder
    tether: Tether
    switch: Callable[[int], None]
    prompts: Prompts
    show: ShowFrame | None = None
    _started: bool = False
    _kept_flags: set[Flag] = field(default_factory=set)

    def run(self) -> None:
        wanted = dict(self.plan.settings)
        if self.recorder.frames:
            self._say_locked()
        elif self.plan.find_exposure:
            wanted[SHUTTER.label] = self._find_shutter()
        for light in self.recorder.missing:
            while not self._settle(self._expose(light, wanted)):
                pass
        self.prompts.banner("done")

    def _find_shutter(self) -> str:
        lights = range(1, self.plan.lights + 1)
        return find_shutter(self.tether, lights, lambda light: self._set_light(light, "test"))

    def _expose(self, light: int, wanted: dict[str, str]) -> SavedShot:
        self._set_light(light, "light")
        first = not self.recorder.frames
        if first:
            # Until a frame is kept, the exposure can still be corrected on the camera.
            self.tether.lock.values = dict(wanted)
        files = self.tether.shoot()
        self.prompts.ring()
        shot = self.recorder.receive(files[0], light, self.tether.lock.values)
        self.tether.camera.free(files)
        if first:
            self._say_locked()
            self.tether.camera.unlock_buttons()
        return self._with_mismatches(shot)

    def _with_mismatches(self, shot: SavedShot) -> SavedShot:
        """Flag a file that was not exposed as locked, unless the user has kept just such a one before."""
        found = [
            Flag(flags.SETTINGS_CHANGED, None, reason) for reason in self.tether.mismatches(shot.photo.info)
        ]
        if not found:
            return shot
        others = [flag for flag in shot.flags if flag.name != flags.SETTINGS_CHANGED]
        return replace(
            shot, flags=others + [flag._replace(holds=flag not in self._kept_flags) for flag in found]
        )

    def _set_light(self, light: int, purpose: str) -> None:
        """Lights that switch themselves wait for a key only once."""
        rig, off = self.plan.rig, light == LIGHTS_OFF
        self.prompts.banner("lights off" if off else f"{purpose} {light}/{self.plan.lights}")
        lamps = f": lamp {' + '.join(map(str, rig.lamps(light)))} on" if rig.lightings else ""
        self.prompts.say("Lights off." if off else f"{purpose.title()} {light} of {self.plan.lights}{lamps}.")
        self.switch(light)
        if isinstance(self.tether.camera, VirtualCamera):
            self.tether.camera.light = light
        if not (rig.automatic and self._started):
            self.prompts.choose("shoot", unattended="shoot")
        self._started = True

    def _settle(self, shot: SavedShot) -> bool:
        """Report what the checks found. False means that the light is to be shot again."""
        if self.show:
            self.show(shot.frame, shot.flags)
        outcome = "The checks flagged it." if shot.faults else "It passed the checks."
        self.prompts.say(f"Saved {shot.frame.name}. {outcome}")
        for flag in shot.flags:
            if not flag.holds:
                self.prompts.say(f"For information, {flag.reason}.")
        if shot.faults:
            headline = shot.faults[0].name.replace("-", " ")
            self.prompts.alert(headline, [f"{flag.name}: {flag.reason}" for flag in shot.faults])
            return self._decide(shot)
        self.recorder.keep(shot)
        return True

    def _decide(self, shot: SavedShot) -> bool:
        if shot.frame.light == LIGHTS_OFF:
            # No later check sees this frame, and subtracting a lit one would spoil all the others.
            self.recorder.set_aside(shot)
            return self.prompts.choose("retake", "keep going", unattended="keep going") != "retake"
        if any(flag.name in (flags.SHIFTED, flags.MOVED_OBJECT) for flag in shot.faults):
            self.prompts.say(
                "Retake it only if everything is back in its place. Otherwise keep it, and `curate fix` will "
                "align the frame or mask what moved."
            )
        if self.prompts.choose("retake", "keep", unattended="keep") == "retake":
            self.recorder.set_aside(shot)
            return False
        self._kept_flags.update(shot.faults)
        self.recorder.keep(shot)
        return True

    def _say_locked(self) -> None:
        values = self.tether.lock.values
        rules = [rule for rule in (ISO, APERTURE, SHUTTER) if rule.label in values]
        if locked := [f"{rule.label} {rule.show(values[rule.label])}" for rule in rules]:
            self.prompts.say(f"Locked for this scene: {', '.join(locked)}.")
