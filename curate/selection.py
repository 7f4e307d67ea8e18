"""Choose the scenes and frames that a command acts on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from curate.checks.flags import GEOMETRY

if TYPE_CHECKING:
    from db import Frame, Scene, Store


def named_scenes(store: Store, names: Sequence[str]) -> list[Scene]:
    """All of them or an error, so that a slip in one name changes nothing."""
    with store.transaction(write=False):
        return list({scene.id: scene for scene in map(store.scene, names)}.values())


def due_for_check(store: Store, tolerance: float | None, again: bool) -> list[Scene]:
    """What is unchecked; with a tolerance, also what was checked at another."""
    unchecked = store.unchecked_scenes()
    if tolerance is None and not again:
        return unchecked
    due = {scene.id for scene in unchecked}
    scenes = (scene for scene in store.scenes() if scene.frames)
    return [scene for scene in scenes if again or scene.id in due or scene.tolerance != tolerance]


def misaligned_frames(scene: Scene) -> list[Frame]:
    """Those with a geometry flag that no person has ruled on."""
    waiting = (frame for frame in scene.frames if frame.status == "review")
    return [frame for frame in waiting if any(flag.holds and flag.name in GEOMETRY for flag in frame.flags)]


def misaligned_scenes(store: Store) -> list[Scene]:
    waiting = store.scenes(outline.id for outline in store.outlines() if outline.waiting)
    return [scene for scene in waiting if misaligned_frames(scene)]
