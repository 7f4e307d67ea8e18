"""A scene while it is being shot: each download is checked and saved in one step."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from capture.camera.download import Download
from capture.session.plan import LIGHTS_OFF, ShootPlan, standing_frames
from curate.checks.live import LiveCheck, LiveResult
from db import Flag, Frame, Original, Scene, Store
from unshade.errors import UnshadeError
from unshade.files import Photo, PhotoInfo

LIGHTS_ON_SHARE = 0.9
"""A lights-off frame that has this much of a lit frame's light was taken with a lamp on."""


@dataclass(frozen=True)
class SavedShot:
    frame: Frame
    photo: Photo
    flags: list[Flag]
    verdict: LiveResult | None
    """None for the lights-off frame, which the checks never see."""

    @property
    def faults(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.holds]


class SceneRecorder:
    def __init__(self, store: Store, plan: ShootPlan, scene: Scene | None, virtual: bool) -> None:
        store.require_writable()
        self.store, self.plan, self.virtual = store, plan, virtual
        self.scene = scene
        """None until the first frame, so that a shoot which gets none leaves no trace."""
        self._checks = LiveCheck()
        self._dimmest = float("inf")
        for frame in self.frames:
            if frame.light != LIGHTS_OFF:
                photo = store.decode(frame)
                self._compare_with(photo, self._checks.judge(photo))
        if scene:
            details = scene.details | plan.details
            self.scene = store.update_scene(scene, details, subtract=plan.subtract)

    @property
    def frames(self) -> list[Frame]:
        return standing_frames(self.scene)

    @property
    def missing(self) -> list[int]:
        done = {frame.light for frame in self.frames}
        return [light for light in self.plan.sequence if light not in done]

    def receive(self, file: Download, light: int, locked: dict[str, str]) -> SavedShot:
        """Once this returns the frame is in the store, whatever is then decided about it."""
        decoding = self.scene.decoding._asdict() if self.scene else {}
        with ThreadPoolExecutor(1) as disk:
            saving = disk.submit(self._save, file)
            photo = file.decode(self.store.working_side, **decoding)
            self._require_same_size(file, photo.info)
            verdict = None if light == LIGHTS_OFF else self._checks.judge(photo)
            frame = self._record(saving.result(), file.filename, photo.info, light, locked)
        self.store.prime(frame, photo)
        return SavedShot(frame, photo, list(verdict.flags) if verdict else self._lamp_left_on(photo), verdict)

    def keep(self, shot: SavedShot) -> None:
        if shot.verdict:
            self._compare_with(shot.photo, shot.verdict)

    def set_aside(self, shot: SavedShot) -> None:
        """It stays in the store, rejected."""
        self.store.set_aside(shot.frame)
        (self.scene,) = self.store.scenes([shot.frame.scene_id])

    def _compare_with(self, photo: Photo, verdict: LiveResult) -> None:
        self._checks.keep(verdict)
        if verdict.passed:
            self._dimmest = min(self._dimmest, float(photo.pixels.mean()))

    def _lamp_left_on(self, photo: Photo) -> list[Flag]:
        share = float(photo.pixels.mean()) / self._dimmest
        reason = f"it has {share:.0%} of the light of a lit frame: switch every lamp off"
        return [Flag("lamp-on", share, reason)] if share > LIGHTS_ON_SHARE else []

    def _require_same_size(self, file: Download, info: PhotoInfo) -> None:
        if self.scene and self.scene.frames and (size := self.scene.frames[0].size) != info.size:
            raise UnshadeError(
                f"{file.filename} is {info.width} x {info.height}, but the scene is {size[0]} x {size[1]}: "
                "set the camera's format and crop back, or start another scene"
            )

    def _save(self, file: Download) -> Original:
        original = self.store.keep(file.content, file.filename)
        # The camera's copy may be deleted next.
        if self.store.original(original).read_bytes() != file.content:
            raise UnshadeError(
                f"{file.filename} was damaged when written to disk: give --db a path on another disk"
            )
        return original

    def _record(
        self, original: Original, name: str, info: PhotoInfo, light: int, locked: dict[str, str]
    ) -> Frame:
        details = self.plan.details | {"locked": locked}
        with self.store.transaction():
            scene = self.store.update_scene(self.scene, details) if self.scene else None
            scene = scene or self._begin(info, details)
            frame = self.store.add_frame(
                scene,
                original,
                name,
                size=info.size,
                linear=info.linear,
                settings=info.settings,
                light=light,
                lights_off=light == LIGHTS_OFF,
            )
        self.scene = self.store.reload(scene)
        return frame

    def _begin(self, info: PhotoInfo, details: dict[str, Any]) -> Scene:
        unnamed = f"virtual-{self.plan.seed}" if self.plan.virtual else "scene"
        return self.store.add_scene(
            self.plan.name or self.store.free_name(unnamed),
            virtual=self.virtual,
            balance=info.balance,
            orientation=info.orientation,
            subtract=self.plan.subtract,
            details=details,
        )
