"""One connection to a camera: its settings as text, and shots as bytes."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, TypeVar

from capture.camera import gphoto
from capture.camera.download import Download
from capture.camera.gphoto import CameraError
from unshade.errors import UnshadeError

T = TypeVar("T")

BUSY_WAITS = (0.2, 0.5, 1.0, 2.0)
SONY_WARM_UP = 3.0
"""Seconds after connecting in which a Sony reports wrong settings and refuses to shoot."""
POLL_MS = 10
DRAIN_SECONDS = 2.0
TWIN_MARGIN = 5.0
"""Seconds, beyond the exposure, in which the second file of a RAW+JPEG shot must be announced."""
UNEXPECTED_TWIN_MARGIN = 1.0
"""The same after a JPEG from a camera that does not say that a RAW file follows."""
LONGEST_FOCUS_FAILURE = 60.0
"""Seconds beyond the exposure. A capture that fails later than this was waiting for a file."""


@dataclass(frozen=True)
class Setting:
    key: str
    value: str | None
    choices: tuple[str, ...]
    """Empty when the camera does not let it be set."""


class Camera:
    """Its methods raise errors that name a cause and a cure, never a bare libgphoto2 code."""

    def __init__(self, wanted: str | None = None) -> None:
        self.gp = gphoto.load_gphoto()
        self.virtual = "VCAMERADIR" in os.environ
        """That variable makes gphoto2 load its virtual driver, whoever set it."""
        self.leftovers: list[str] = []
        """Files that the camera announced between shots. They are neither downloaded nor deleted."""
        self._announced: list[Any] = []
        self._handle: Any = None
        with self._explained():
            self.model, self.port = gphoto.find_camera(self.gp, wanted)
            self._connect()

    @property
    def handle(self) -> Any:
        if self._handle is None:
            raise gphoto.explain(self.gp.GPhoto2Error(gphoto.UNPLUGGED))
        return self._handle

    def _connect(self) -> None:
        ports, models = self.gp.PortInfoList(), self.gp.CameraAbilitiesList()
        ports.load()
        models.load()
        handle = self.gp.Camera()
        handle.set_port_info(ports[ports.lookup_path(self.port)])
        handle.set_abilities(models[models.lookup_model(self.model)])
        handle.init()
        self._handle = handle
        if "sony" in self.model.lower():
            time.sleep(SONY_WARM_UP)

    def reconnect(self) -> None:
        """With a new handle, because a second `init` of an old one corrupts the heap."""
        self.close()
        with self._explained():
            # A camera that is plugged in again comes back on another port.
            if (self.model, self.port) not in gphoto.connected_cameras(self.gp):
                self.model, self.port = gphoto.find_camera(self.gp, self.model)
            self._connect()

    def close(self) -> None:
        with suppress(self.gp.GPhoto2Error, CameraError):
            self.handle.exit()
        self._handle = None

    def require_capture(self) -> None:
        if not self.handle.get_abilities().operations & self.gp.GP_OPERATION_CAPTURE_IMAGE:
            raise gphoto.explain(self.gp.GPhoto2Error(gphoto.UNSUPPORTED))

    def read(self, key: str) -> Setting | None:
        """None if this camera has no such setting."""
        with self._explained():
            try:
                widget = self._patiently(self.handle.get_single_config, key)
            except self.gp.GPhoto2Error as error:
                if error.code in (gphoto.NO_SUCH_SETTING, gphoto.UNSUPPORTED):
                    return None
                raise
        is_list = widget.get_type() in (self.gp.GP_WIDGET_RADIO, self.gp.GP_WIDGET_MENU)
        choices = tuple(widget.get_choices()) if is_list and not widget.get_readonly() else ()
        value = gphoto.widget_text(self.gp, widget)
        # A Canon marks nothing read-only: it offers the one value that the dial allows.
        return Setting(key, value, () if choices == (value,) else choices)

    def write(self, key: str, value: str) -> None:
        """Ask for a value. Only reading it back tells whether the camera took it."""
        with self._explained():
            widget = self._patiently(self.handle.get_single_config, key)
            widget.set_value(value)
            self._patiently(self.handle.set_single_config, key, widget)

    def unlock_buttons(self) -> None:
        """A Nikon locks its buttons at every tethered shot. This frees them until the next one."""
        with suppress(CameraError):
            self.write("controlmode", "0")

    def free_space(self) -> int | None:
        """Bytes free on the fullest card, if the camera says."""
        with suppress(self.gp.GPhoto2Error):
            told, memory = self.gp.GP_STORAGEINFO_FREESPACEKBYTES, self.gp.GP_STORAGEINFO_ST_FIXED_RAM
            cards = [storage for storage in self.handle.get_storageinfo() if storage.type != memory]
            return min((card.freekbytes * 1024 for card in cards if card.fields & told), default=None)
        return None

    def shoot(self, exposure: float, twins: bool) -> list[Download]:
        """Take one picture and download it at once, RAW first. `twins` says that RAW+JPEG is set."""
        with self._explained():
            self._drain()
            path = self._capture(exposure)
            self.leftovers += [stale.name for stale in self._announced]
            self._announced.clear()
            files = [self._download(path)]
            if twins or files[0].is_developed:
                self._listen(exposure + (TWIN_MARGIN if twins else UNEXPECTED_TWIN_MARGIN), for_file=True)
            while self._announced:
                files.append(self._download(self._announced.pop(0)))
        if twins and all(file.is_developed for file in files):
            raise CameraError("the camera sent only the JPEG of a RAW+JPEG shot: set it to RAW alone")
        return sorted(files, key=lambda file: file.is_developed)

    def free(self, files: list[Download]) -> None:
        """Delete our own shot from the camera's RAM. A file in a subfolder is on the card, and stays."""
        for file in files:
            if PurePosixPath(file.folder).parent == PurePosixPath("/"):
                with suppress(self.gp.GPhoto2Error):
                    self.handle.file_delete(file.folder, file.name)

    def _capture(self, exposure: float) -> Any:
        start = time.monotonic()
        try:
            return self._patiently(self.handle.capture, self.gp.GP_CAPTURE_IMAGE)
        except self.gp.GPhoto2Error as error:
            waited = time.monotonic() - start
            if error.code != gphoto.FAILED or waited < exposure + LONGEST_FOCUS_FAILURE:
                raise
        # Not a CameraError, because each new try would wait as long and fail in the same way.
        raise UnshadeError(
            f"the camera did not hand over its picture in {waited:.0f} seconds, as happens when it is newer "
            "than libgphoto2. Run `pip install --upgrade gphoto2`, or shoot to the card and use "
            "`capture import`"
        )

    def _download(self, path: Any) -> Download:
        # The CameraFile owns the memory that is being copied, so it must have a name until then.
        file = self._patiently(self.handle.file_get, path.folder, path.name, self.gp.GP_FILE_TYPE_NORMAL)
        return Download(path.folder, path.name, bytes(file.get_data_and_size()))

    def _drain(self) -> None:
        self._listen(DRAIN_SECONDS, for_file=False)

    def _listen(self, seconds: float, for_file: bool) -> None:
        """Take events until a file is announced, or else until the camera falls silent.

        The deadline is our own: drivers overrun their timeouts, and some never run out of events.
        """
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not (for_file and self._announced):
            kind, path = self.handle.wait_for_event(POLL_MS)
            if kind == self.gp.GP_EVENT_FILE_ADDED:
                self._announced.append(path)
            elif kind == self.gp.GP_EVENT_TIMEOUT and not for_file:
                return

    def _patiently(self, call: Callable[..., T], *arguments: Any) -> T:
        for wait in BUSY_WAITS:
            try:
                return call(*arguments)
            except self.gp.GPhoto2Error as error:
                if error.code != gphoto.BUSY:
                    raise
            time.sleep(wait)
            self._drain()
        return call(*arguments)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self.gp.GPhoto2Error as error:
            raise gphoto.explain(error) from None
