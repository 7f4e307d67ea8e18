"""Getting one good exposure out of a camera: settings held, faults survived, nothing stale."""

import hashlib
import time
from collections.abc import Iterable

from capture.camera.device import Camera
from capture.camera.download import Download
from capture.camera.gphoto import CameraError
from capture.camera.lock import SettingsLock
from capture.camera.settings import APERTURE, FORMAT, ISO, SHUTTER, number, stops_apart
from capture.prompts import Prompts
from unshade.files import PhotoInfo

RECONNECT_WAITS = (0.2, 3.0)
"""Before each unasked new try. A camera that was plugged in again takes seconds to appear."""


class Tether:
    def __init__(
        self, camera: Camera, lock: SettingsLock, prompts: Prompts, earlier_hashes: Iterable[str]
    ) -> None:
        self.camera, self.lock, self.prompts = camera, lock, prompts
        self._seen = set(earlier_hashes)
        self._tolerated: set[str] = set()

    def hold_settings(self) -> None:
        """Ask for whatever only a hand on the camera can set, once."""
        while True:
            complaints = [complaint for complaint in self.lock.apply() if complaint not in self._tolerated]
            if self.lock.changes:
                self.prompts.say(f"Set {', '.join(self.lock.changes)}.")
            if not complaints or self._tolerate(complaints):
                return

    def shoot(self) -> list[Download]:
        """The files of a new shot, RAW first. After a fault: a new connection, and the settings again."""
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

    def confirm(self, info: PhotoInfo) -> None:
        """A camera can report one value and expose with another. The file knows which."""
        for rule, used in ((ISO, info.iso), (APERTURE, info.aperture), (SHUTTER, info.shutter)):
            locked = number(self.lock.values.get(rule.label))
            # Nikons cut their shutter times off at four decimals.
            if locked and used and stops_apart(locked, used) > 0.25 and abs(locked - used) > 1e-4:
                self.prompts.warn(f"The file's {rule.label} is {used:g}, though {locked:g} is locked.")

    def _tolerate(self, complaints: list[str]) -> bool:
        """False means that they were seen to on the camera."""
        self.camera.unlock_buttons()
        self.prompts.alert("camera", complaints)
        if self.prompts.choose("retry", "keep going", unattended="keep going") == "retry":
            return False
        self._tolerated.update(complaints)
        return True

    def _shoot_raw(self) -> list[Download]:
        """Some cameras hide their format, and some say RAW and send a JPEG. The file knows."""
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
            self.prompts.say(f"Passed over {self.camera.leftovers.pop(0)}, which is from an earlier shot.")
        if (digest := hashlib.sha256(files[0].content).hexdigest()) in self._seen:
            raise CameraError("the camera sends an earlier shot again: switch it off and on")
        self._seen.add(digest)
        return files
