"""Loading libgphoto2, finding a camera with it, and what its errors mean."""

import ctypes
import shutil
import subprocess
from pathlib import PurePath
from typing import Any

from unshade.errors import UnshadeError

FAILED, NO_SUCH_SETTING, CARD_FULL, UNSUPPORTED = -1, -2, -3, -6
UNPLUGGED, CLAIMED, NO_CAMERA, BUSY = -52, -53, -105, -110

_MEANINGS = {
    FAILED: "the camera did not deliver the shot. The usual cause is autofocus failing in the dark: switch "
    "to manual focus. If focus is manual already, check the card and the cable",
    CARD_FULL: "the camera's card is full: empty or change it",
    UNSUPPORTED: "the camera does not take pictures over USB: set its USB mode to PC Remote or tethering",
    UNPLUGGED: "the camera no longer answers: wake it or plug it in again",
    NO_CAMERA: "no camera found: connect one by USB and switch it on, or practise with --camera virtual",
    BUSY: "the camera stays busy: leave its menus and playback, and let it finish writing",
}
# By the start of the process's name, which Linux cuts at 15 characters.
_HOLDERS = {
    "gvfsd-gphoto2": "run `gio mount -s gphoto2`",
    "gvfs-gphoto2": "run `gio mount -s gphoto2`",
    "ptpcamerad": "quit Photos, Image Capture and Preview, then run `killall ptpcamerad` and retry at once",
    "darktable": "quit it",
    "entangle": "quit it",
    "gphoto2": "quit it",
}


class CameraError(UnshadeError):
    """A fault that someone at the camera can cure, after which the shot can be tried again."""


def load_gphoto() -> Any:
    try:
        import gphoto2
    except (ImportError, OSError) as error:
        raise UnshadeError(
            f"tethering needs the gphoto2 package, which does not load ({error}). Install it with pip. "
            "It has no build for Windows or Alpine Linux: there, shoot to the card and use `capture import`"
        ) from None
    return gphoto2


def widget_text(gp: Any, widget: Any) -> str | None:
    """A setting's value, or None if it has none, like the aperture of a manual lens."""
    if gp.__version__ == "2.6.4" and widget.get_type() in (
        gp.GP_WIDGET_TEXT,
        gp.GP_WIDGET_RADIO,
        gp.GP_WIDGET_MENU,
    ):
        # That release segfaults on a missing value, so the C library under it is asked first.
        text = ctypes.c_char_p()
        library = ctypes.CDLL(gp._widget.__file__)
        library.gp_widget_get_value(ctypes.c_void_p(int(widget.this)), ctypes.byref(text))
        if text.value is None:
            return None
    value = widget.get_value()
    return None if value is None else str(value)


def connected_cameras(gp: Any) -> list[tuple[str, str]]:
    """Model and port of each. libgphoto2 also lists mounted cards, which cannot shoot."""
    return [(model, port) for model, port in gp.Camera.autodetect().items() if not port.startswith("disk:")]


def find_camera(gp: Any, wanted: str | None) -> tuple[str, str]:
    """The only camera, or the only one with that port or with that text in its model's name."""
    cameras = connected_cameras(gp)
    if not cameras:
        raise CameraError(_MEANINGS[NO_CAMERA])
    matches = [(model, port) for model, port in cameras if wanted == port or _names(wanted, model)]
    if len(matches) != 1:
        listing = ", ".join(f"{model} at {port}" for model, port in cameras)
        raise CameraError(f"give --camera the port or model of one of the connected cameras: {listing}")
    return matches[0]


def _names(wanted: str | None, model: str) -> bool:
    return wanted is None or wanted.casefold() in model.casefold()


def explain(error: Any) -> CameraError:
    """A GPhoto2Error as its likely cause and the cure."""
    if error.code == CLAIMED:
        return CameraError(_who_holds_the_camera())
    unknown = f"the camera stopped answering ({error}): switch it off and on, and check the cable"
    return CameraError(_MEANINGS.get(error.code, unknown))


def _who_holds_the_camera() -> str:
    running = _process_names()
    for holder, cure in _HOLDERS.items():
        if any(name.startswith(holder) for name in running):
            return f"the program {holder} is using the camera: {cure}"
    return "another program is using the camera: quit it, or on Linux run `gio mount -s gphoto2`"


def _process_names() -> list[str]:
    if not shutil.which("ps"):
        return []
    listing = subprocess.run(["ps", "-A", "-o", "comm="], capture_output=True, text=True, errors="replace")
    return [PurePath(line.strip()).name for line in listing.stdout.splitlines()]
