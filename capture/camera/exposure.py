"""Finding the longest shutter time that clips under none of a scene's lights."""

from collections.abc import Callable, Iterable

import numpy as np

from capture.camera.settings import MODE, SHUTTER, numbered, same_value
from capture.camera.tether import Tether
from unshade.errors import UnshadeError
from unshade.files import Photo

TARGET = 0.85
GLINTS = 0.002
"""The share of a frame that may clip: no exposure holds a specular highlight."""
MOST_SHOTS = 6
LONGEST = 30.0
METERING_SIDE = 512


def find_shutter(tether: Tether, lights: Iterable[int], set_light: Callable[[int], None]) -> str:
    """Lock and return that shutter time. Test shots are not stored."""
    setting = SHUTTER.read(tether.camera)
    times = {
        time: text for time, text in numbered(setting.choices if setting else ()).items() if time <= LONGEST
    }
    if not times:
        manual = MODE.is_safe(MODE.value(tether.camera))
        cure = "set it on the camera, and leave that option out" if manual else MODE.cure
        raise UnshadeError(f"--find-exposure cannot change the shutter speed of this camera: {cure}")
    for light in lights:
        set_light(light)
        _meter(tether, times)
        # A later light may shorten the time, but must not lengthen it.
        times = {time: text for time, text in times.items() if time <= tether.lock.exposure} or times
    return tether.lock.values[SHUTTER.label]


def _meter(tether: Tether, times: dict[float, str]) -> None:
    for _ in range(MOST_SHOTS):
        files = tether.shoot()
        photo, tried = files[0].decode(METERING_SIDE), tether.lock.exposure
        tether.camera.free(files)
        factor = _correction(photo)
        if photo.clipped.mean() > GLINTS:
            if tried <= min(times):
                raise UnshadeError(
                    "even the fastest shutter speed overexposes: lower the ISO or dim the lamp"
                )
            times = {time: text for time, text in times.items() if time < tried}
        best = max((time for time in times if time <= tried * factor), default=min(times))
        before = tether.lock.values.get(SHUTTER.label, "")
        tether.prompts.say(
            f"Test shot at {SHUTTER.show(before)}: the best speed is {SHUTTER.show(times[best])}."
        )
        tether.lock.values[SHUTTER.label] = times[best]
        if same_value(times[best], before) or (photo.info.linear and 1 / 2 < factor < 4):
            return


def _correction(photo: Photo) -> float:
    """By how much to multiply the exposure. A clipped frame says only that it is too long."""
    if photo.clipped.mean() > GLINTS:
        return 1 / 4
    peak = np.quantile(photo.pixels.max(axis=2), 1 - GLINTS)
    return TARGET / max(float(peak), 0.005)
