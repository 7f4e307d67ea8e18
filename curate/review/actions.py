"""What the review page can change."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from curate.decisions import decide_frames, decide_scenes
from db import Frame, Scene, Store
from unshade.errors import UnshadeError
from unshade.image.resize import shrunk_size

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


def find_scene(store: Store, scene_id: int) -> Scene:
    for scene in store.scenes([scene_id]):
        return scene
    raise UnshadeError("that scene is not in the store: reload the page")


def find_frame(scene: Scene, frame_id: int) -> Frame:
    for frame in (*scene.frames, scene.lights_off):
        if frame and frame.id == frame_id:
            return frame
    raise UnshadeError("that frame is not in the scene: reload the page")


class Decide(BaseModel):
    do: Literal["decide"]
    scene: int
    decision: Literal["accepted", "rejected"]
    seen: set[int]
    """The frames on the screen: one shot since then gets no decision."""

    def run(self, store: Store) -> None:
        scene = find_scene(store, self.scene)
        seen = tuple(frame for frame in scene.frames if frame.id in self.seen)
        decide_scenes(store, [replace(scene, frames=seen)], self.decision)


class Drop(BaseModel):
    do: Literal["drop", "restore"]
    scene: int
    frame: int

    def run(self, store: Store) -> None:
        frame = find_frame(find_scene(store, self.scene), self.frame)
        if self.do == "drop":
            decide_frames(store, [frame], "rejected")
        else:
            # A frame that the check left out comes back only if a person accepts it.
            decide_frames(store, [frame], None if frame.decision == "rejected" else "accepted")


class Check(BaseModel):
    do: Literal["check"]
    scene: int

    def run(self, store: Store) -> None:
        from curate.checks.scene import check_scene

        check_scene(store, find_scene(store, self.scene))


class Fix(BaseModel):
    do: Literal["fix"]
    scene: int

    def run(self, store: Store) -> None:
        from curate.fix import fix_scene

        fix_scene(store, find_scene(store, self.scene))


class Undo(BaseModel):
    do: Literal["undo", "redo"]

    def run(self, store: Store) -> dict[str, Any] | None:
        step = store.undo() if self.do == "undo" else store.redo()
        return {"label": step.label, "scene": step.scene_ids[0]} if step else None


class Tag(BaseModel):
    do: Literal["tag"]
    scene: int
    add: list[str]
    remove: list[str]

    def run(self, store: Store) -> None:
        store.tag([find_scene(store, self.scene)], self.add, self.remove)


class Note(BaseModel):
    do: Literal["note"]
    scene: int
    note: str

    def run(self, store: Store) -> None:
        store.set_note(find_scene(store, self.scene), self.note)


class Stroke(BaseModel):
    """One stroke of the brush, in pixels of the frame as shot, at the working size."""

    do: Literal["paint", "erase"]
    scene: int
    frame: int
    radius: float = Field(ge=0.5, le=2000)
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)

    def run(self, store: Store) -> None:
        line = np.floor([self.points[0], *self.points]).astype(np.int32)
        with store.transaction():
            frame = find_frame(find_scene(store, self.scene), self.frame)
            mask = store.excluded(frame, shrunk_size(*frame.size, store.working_side)[::-1]).astype(np.uint8)
            cv2.polylines(mask, [line], False, int(self.do == "paint"), round(2 * self.radius))
            store.paint_mask(frame, mask > 0)


class Unpaint(BaseModel):
    do: Literal["unpaint"]
    scene: int
    frame: int

    def run(self, store: Store) -> None:
        store.paint_mask(find_frame(find_scene(store, self.scene), self.frame), None)


Action = Annotated[
    Decide | Drop | Check | Fix | Undo | Tag | Note | Stroke | Unpaint, Field(discriminator="do")
]
