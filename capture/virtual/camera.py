"""libgphoto2's own virtual camera, which answers real PTP and hands over the one file in a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from capture.camera.device import Camera, Setting
from capture.camera.download import Download
from capture.camera.settings import APERTURE, SHUTTER, number
from unshade.files import write_dng

Expose = Callable[[int, float], tuple[np.ndarray, float]]
"""From a light and an exposure, 1 at the camera's defaults, to the sensor's light and the shutter's error."""

DEFAULT_SHUTTER, DEFAULT_APERTURE = 0.01, 2.8
BALANCE = (1.9, 1.0, 1.5)


class VirtualCamera(Camera):
    def __init__(self, folder: Path, size: tuple[int, int], expose: Expose) -> None:
        self.folder, self.expose = folder, expose
        self.light = 1
        self.file = folder / "card" / "shot.jpg"
        self.file.parent.mkdir()
        # The driver notes the file's length once, when it first connects.
        self._write(np.zeros((*size[::-1], 3), np.float32), DEFAULT_SHUTTER, DEFAULT_APERTURE)
        super().__init__()

    def _connect(self) -> None:
        with self._own_home():
            super()._connect()

    def read(self, key: str) -> Setting | None:
        with self._own_home():
            return super().read(key)

    def _own_home(self) -> AbstractContextManager[None]:
        """libgphoto2 keeps some settings in the user's home, where a rehearsal has no business."""
        return _environment(HOME=str(self.folder), XDG_CONFIG_HOME=str(self.folder))

    def shoot(self, exposure: float, twins: bool) -> list[Download]:
        shutter = number(SHUTTER.value(self)) or DEFAULT_SHUTTER
        aperture = number(APERTURE.value(self)) or DEFAULT_APERTURE
        image, drift = self.expose(self.light, shutter / DEFAULT_SHUTTER * (DEFAULT_APERTURE / aperture) ** 2)
        self._write(image, shutter * drift, aperture)
        return super().shoot(exposure, twins)

    def _write(self, image: np.ndarray, shutter: float, aperture: float) -> None:
        taken = datetime.now()
        write_dng(self.file, image, balance=BALANCE, iso=100, aperture=aperture, shutter=shutter, taken=taken)


@contextmanager
def virtual_camera(size: tuple[int, int], expose: Expose) -> Iterator[VirtualCamera]:
    """gphoto2 chooses its USB driver on import, so a process has either this camera or real ones."""
    with (
        TemporaryDirectory(prefix="unshade-camera-") as folder,
        _environment(VCAMERADIR=str(Path(folder, "card"))),
    ):
        camera = VirtualCamera(Path(folder), size, expose)
        try:
            yield camera
        finally:
            camera.close()


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
