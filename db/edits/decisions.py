"""What a person decides. No check overrides it."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from db import queries
from db.connection import Connection
from db.edits.refresh import refresh
from db.names import stored_tags, stored_text
from db.pixels.masks import save_mask
from db.records import Decision, Frame, Scene, Split
from db.undo import Edit, History

VERBS = {"accepted": "accept", "rejected": "reject"}


def decide(history: History, scenes: Sequence[Scene], decision: Decision) -> None:
    with history.step(f"{VERBS[decision]} {_named(scenes)}") as edits:
        for scene in scenes:
            edits.append(_scene_edit(scene, decision=decision))
            edits += [_frame_edit(frame, scene_decision=decision) for frame in scene.frames]


def decide_frames(history: History, frames: Sequence[Frame], decision: Decision | None) -> None:
    verb = VERBS[decision] if decision else "restore"
    with history.step(f"{verb} {_named_frames(history.connection, frames)}") as edits:
        edits += [_frame_edit(frame, decision=decision) for frame in frames]


def set_aside(connection: Connection, frame: Frame) -> None:
    with connection.transaction():
        connection.update("frames", frame.id, {"decision": "rejected"})
        refresh(connection, [frame.scene_id])


def tag(history: History, scenes: Sequence[Scene], add: Iterable[str], remove: Iterable[str]) -> None:
    added, removed = stored_tags(add), stored_tags(remove)
    with history.step(f"tag {_named(scenes)}") as edits:
        for scene in queries.scenes(history.connection, (scene.id for scene in scenes)):
            edits.append(_scene_edit(scene, tags=json.dumps(sorted((set(scene.tags) - removed) | added))))


def set_note(history: History, scene: Scene, note: str) -> None:
    with history.step(f"note on {scene.name}") as edits:
        edits.append(_scene_edit(scene, note=stored_text(note)))


def set_split(history: History, scenes: Sequence[Scene], split: Split) -> list[Scene]:
    with history.step(f"move {_named(scenes)} to {split}") as edits:
        moved = queries.scenes_in_groups(history.connection, (scene.group for scene in scenes))
        edits += [_scene_edit(scene, split=split, split_decided=True) for scene in moved]
    return queries.scenes(history.connection, (scene.id for scene in moved))


def paint_mask(history: History, frame: Frame, excluded: np.ndarray | None) -> None:
    with history.step(f"mask on {_named_frames(history.connection, [frame])}") as edits:
        painted = None if excluded is None else save_mask(history.connection, excluded)
        edits.append(_frame_edit(frame, painted_mask=painted))


def _named_frames(connection: Connection, frames: Sequence[Frame]) -> str:
    if len(frames) != 1:
        return f"{len(frames)} frames"
    scene = connection.value("SELECT name FROM scenes WHERE id = ?", [frames[0].scene_id])
    return f"{frames[0].name} of {scene}"


def _named(scenes: Sequence[Scene]) -> str:
    return scenes[0].name if len(scenes) == 1 else f"{len(scenes)} scenes"


def _scene_edit(scene: Scene, **values: object) -> Edit:
    return Edit(scene.id, "scenes", scene.id, values)


def _frame_edit(frame: Frame, **values: object) -> Edit:
    return Edit(frame.scene_id, "frames", frame.id, values)
