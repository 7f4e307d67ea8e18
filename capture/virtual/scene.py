"""What the virtual camera looks at: a rendered scene, its stray light, and its accidents."""

from collections.abc import Sequence

import cv2
import numpy as np

from capture.virtual.accidents import LASTING, Accident

SIZE = (288, 192)
BRIGHTEST = 0.75
STRAY_LIGHT = 0.01
FULL_WELL = 40_000
"""Electrons at white, which sets the noise."""


class VirtualScene:
    def __init__(self, seed: int, lights: int, accidents: Sequence[Accident] = ()) -> None:
        self.seed, self.lights, self.accidents = seed, lights, list(accidents)
        self._images: list[np.ndarray] = []
        self._shots = 0
        self._furthest = 0

    def render(self) -> list[np.ndarray]:
        """The scene under each light, at the camera's default exposure. The first is with the lights off."""
        from unshade.render import render_scene

        if not self._images:
            render = render_scene(self.seed, size=SIZE, lights=self.lights, kind="tabletop")
            lit = [image * BRIGHTEST / np.percentile(image.max(2), 99.9) for image in render.images]
            self._images = [image + STRAY_LIGHT * render.reflectance for image in (0, *lit)]
        return self._images

    def expose(self, light: int, gain: float) -> tuple[np.ndarray, float]:
        """The light on the sensor, and the factor by which the shutter strayed from its setting."""
        kinds = self._happening(light)
        drift = 0.5 if "drift" in kinds else 1.0
        image = self.render()[light - ("same-light" in kinds)]
        image = image * gain * drift * (0.005 if "dark" in kinds else 1) * (8 if "clip" in kinds else 1)
        if "move" in kinds:
            image = _with_object_moved(image, unlit=self.render()[0])
        if "bump" in kinds:
            image = _bumped(image)
        if "blur" in kinds:
            image = cv2.GaussianBlur(image, (0, 0), 3)
        self._shots += 1
        noise = np.random.default_rng([self.seed, light, self._shots]).standard_normal(image.shape)
        return image + noise * np.sqrt(image.clip(0) / FULL_WELL), drift

    def _happening(self, light: int) -> set[str]:
        self._furthest = max(self._furthest, light)
        now = {accident for accident in self.accidents if accident.light == light}
        lasting = [accident for accident in self.accidents if accident.kind in LASTING]
        self.accidents = [
            accident for accident in self.accidents if accident in lasting or accident not in now
        ]
        return {kind for kind, _ in now} | {kind for kind, start in lasting if start <= self._furthest}


def _bumped(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    nudge = cv2.getRotationMatrix2D((width / 2, height / 2), 0.4, 1) + np.array([[0, 0, 4.5], [0, 0, -3]])
    return cv2.warpAffine(
        image, nudge, (width, height), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )


def _with_object_moved(image: np.ndarray, unlit: np.ndarray) -> np.ndarray:
    """Slide the most patterned part of the scene sideways, as if something lying there was pushed."""
    radius, slide = image.shape[0] // 6, image.shape[0] // 20
    paint = np.log(unlit.mean(2) / STRAY_LIGHT + 0.01)
    pattern = cv2.blur(np.abs(cv2.Laplacian(paint, -1)), (2 * radius, 2 * radius))
    margin = radius + slide
    x, y = cv2.minMaxLoc(pattern[margin:-margin, margin:-margin])[3]
    disc = cv2.circle(np.zeros(paint.shape, np.uint8), (x + margin, y + margin), radius, 1, cv2.FILLED)
    return np.where(disc[..., None], np.roll(image, (slide // 2, slide), (0, 1)), image)
