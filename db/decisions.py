"""What a person decides. No check overrides it, and each call is one step of undo."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from db.history import Edit, History
from db.masks import Masks
from db.reading import Reading
from db.records import Decision, Frame, Scene, Split
from db.text import stored_text

VERBS = {"accepted": "accept", "rejected": "reject"}


class Decisions(Reading, History, Masks):
    def decide(self, scenes: Sequence[Scene], decision: Decision) -> None:
        """Accept or reject scenes, with the frames that these records hold and no later ones.

        A frame that was rejected by itself stays so.
        """
        with self._action(f"{VERBS[decision]} {_named(scenes)}") as edits:
            for scene in scenes:
                edits.append(_scene_edit(scene, decision=decision))
                edits += [_frame_edit(frame, scene_decision=decision) for frame in scene.frames]

    def decide_frames(self, frames: Sequence[Frame], decision: Decision | None) -> None:
        """Accept or reject single frames; None leaves them to their scene and its check again."""
        verb = VERBS[decision] if decision else "restore"
        with self._action(f"{verb} {self._named_frames(frames)}") as edits:
            edits += [_frame_edit(frame, decision=decision) for frame in frames]

    def tag(self, scenes: Sequence[Scene], add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        added, removed = ({stored_text(tag).strip() for tag in tags} - {""} for tags in (add, remove))
        with self._action(f"tag {_named(scenes)}") as edits:
            for scene in self.scenes(scene.id for scene in scenes):
                edits.append(_scene_edit(scene, tags=json.dumps(sorted((set(scene.tags) - removed) | added))))

    def set_note(self, scene: Scene, note: str) -> None:
        with self._action(f"note on {scene.name}") as edits:
            edits.append(_scene_edit(scene, note=stored_text(note)))

    def set_split(self, scenes: Sequence[Scene], split: Split) -> list[Scene]:
        """Move scenes to one side, and their near-duplicates with them. Returns them all."""
        groups = json.dumps([scene.group for scene in scenes])
        with self._action(f"move {_named(scenes)} to {split}") as edits:
            moved = self._scenes_where("twin_group IN (SELECT value FROM json_each(?))", [groups])
            edits += [_scene_edit(scene, split=split) for scene in moved]
        return self.scenes(scene.id for scene in moved)

    def paint_mask(self, frame: Frame, excluded: np.ndarray | None) -> None:
        """Replace the check's mask with a person's, in the frame's own coordinates. None goes back."""
        with self._action(f"mask on {self._named_frames([frame])}") as edits:
            painted = None if excluded is None else self._keep_mask(excluded)
            edits.append(_frame_edit(frame, painted_mask=painted))

    def _named_frames(self, frames: Sequence[Frame]) -> str:
        if len(frames) != 1:
            return f"{len(frames)} frames"
        scene = self._value("SELECT name FROM scenes WHERE id = ?", [frames[0].scene_id])
        return f"{frames[0].name} of {scene}"


def _named(scenes: Sequence[Scene]) -> str:
    return scenes[0].name if len(scenes) == 1 else f"{len(scenes)} scenes"


def _scene_edit(scene: Scene, **values: object) -> Edit:
    return Edit(scene.id, "scenes", scene.id, values)


def _frame_edit(frame: Frame, **values: object) -> Edit:
    return Edit(frame.scene_id, "frames", frame.id, values)
