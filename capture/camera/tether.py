"""Getting one new shot out of a camera: holding its settings, and reconnecting after a fault."""

import hashlib
import time
from collections.abc import Iterable, Iterator

from capture.camera.device import Camera
from capture.camera.download import Download
from capture.camera.gphoto import CameraError
from capture.camera.lock import SettingsLock
from capture.camera.settings import APERTURE, FORMAT, ISO, SHUTTER, number, stops_apart
from capture.prompts import Prompts
from unshade.files import PhotoInfo

RECONNECT_WAITS = (0.2, 3.0)
"""Seconds before each automatic retry. A camera that was plugged in again takes seconds to appear."""


class Tether:
    def __init__(
        self, camera: Camera, lock: SettingsLock, prompts: Prompts, earlier_hashes: Iterable[str]
    ) -> None:
        self.camera, self.lock, self.prompts = camera, lock, prompts
        self._seen = set(earlier_hashes)
        self._tolerated: set[str] = set()

    def hold_settings(self) -> None:
        """Apply the lock, and ask the user for what the computer cannot set. Each fault is raised once."""
        while True:
            complaints = [complaint for complaint in self.lock.apply() if complaint not in self._tolerated]
            if self.lock.changes:
                self.prompts.say(f"Set {', '.join(self.lock.changes)}.")
            if not complaints or self._tolerate(complaints):
                return

    def shoot(self) -> list[Download]:
        """The files of a new shot, RAW first. After a fault it reconnects and tries again."""
        waits, connected = list(RECONNECT_WAITS), True
        while True:
            try:
                if not connected:
                    self.camera.reconnect()
                return self._shoot_raw()
            except CameraError as error:
                connected = False
                if waits:
                    self.prompts.say("The shot failed. Connecting again...")
                    time.sleep(waits.pop(0))
                elif self.prompts.yes:
                    raise
                else:
                    self.prompts.alert("camera", [str(error)])
                    self.prompts.choose("retry", unattended="stop")

    def mismatches(self, info: PhotoInfo) -> Iterator[str]:
        """Where a file was not exposed as locked, as happens with an Auto ISO that the camera hides."""
        for rule, used in ((ISO, info.iso), (APERTURE, info.aperture), (SHUTTER, info.shutter)):
            locked = number(self.lock.values.get(rule.label))
            # Nikons cut their shutter times off at four decimals.
            if locked and used and stops_apart(locked, used) > 0.25 and abs(locked - used) > 1e-4:
                cure = "switch Auto ISO off" if rule is ISO else "check the mode and the dials"
                was, wanted = rule.show(used), rule.show(locked)
                yield f"it was shot with {rule.label} {was}, not the locked {wanted}: {cure} on the camera"

    def _tolerate(self, complaints: list[str]) -> bool:
        """True if the user goes on in spite of them, and False to look at the camera again."""
        self.camera.unlock_buttons()
        self.prompts.alert("camera", complaints)
        if self.prompts.choose("retry", "keep going", unattended="keep going") == "retry":
            return False
        self._tolerated.update(complaints)
        return True

    def _shoot_raw(self) -> list[Download]:
        """Some cameras hide their format, and some say RAW and send a JPEG, so the file is checked."""
        while (files := self._shoot_once())[0].is_developed:
            told = any(complaint.endswith(FORMAT.cure) for complaint in self._tolerated)
            if told or self._tolerate([FORMAT.complaint("JPEG or HEIF")]):
                break
            self.camera.free(files)
            self.lock.values.pop(FORMAT.label, None)
        return files

    def _shoot_once(self) -> list[Download]:
        self.hold_settings()
        self.prompts.count_down()
        files = self.camera.shoot(self.lock.exposure, self.lock.twins)
        while self.camera.leftovers:
            self.prompts.say(f"Skipped {self.camera.leftovers.pop(0)}, which is left from an earlier shot.")
        if (digest := hashlib.sha256(files[0].content).hexdigest()) in self._seen:
            raise CameraError("the camera sent an earlier shot again: switch it off and on")
        self._seen.add(digest)
        return files
