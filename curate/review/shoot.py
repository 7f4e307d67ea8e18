"""A shoot that the page follows. Its verdicts reach the store only with the check at its end."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from db import Flag, Frame, Scene


@dataclass
class Shoot:
    newest: Frame | None = None
    verdicts: dict[int, tuple[Flag, ...]] = field(default_factory=dict)
    followed: bool = False
    """Whether a page has asked for news."""

    def show(self, frame: Frame, flags: Iterable[Flag]) -> None:
        """Send the page to a frame that has just been stored and judged."""
        self.verdicts[frame.id] = tuple(flags)
        self.newest = frame

    def is_shooting(self, scene: Scene) -> bool:
        return bool(self.newest and self.newest.scene_id == scene.id and scene.checked_side is None)

    def with_verdicts(self, scene: Scene) -> Scene:
        """The scene as the photographer has been told of it, with the lights-off frame last."""
        frames = filter(None, (*scene.frames, scene.lights_off))
        return replace(scene, frames=tuple(map(self._judged, frames)))

    def _judged(self, frame: Frame) -> Frame:
        if (flags := self.verdicts.get(frame.id)) is None:
            return frame
        frame = replace(frame, flags=flags)
        if frame.status == "rejected":
            return frame
        return replace(frame, status="review" if any(flag.holds for flag in flags) else "accepted")
