"""Accept and reject scenes and frames on a person's word."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from curate.selection import misaligned_frames, misaligned_scenes

if TYPE_CHECKING:
    from db import Decision, Scene, Store


def decide(
    store: Store, scenes: Sequence[Scene], frames: Sequence[str] | None, decision: Decision
) -> list[Scene]:
    """Decide on whole scenes, or on the frames with these names. Returns the scenes as they then stand."""
    if frames:
        store.decide_frames([scene.frame(name) for scene in scenes for name in frames], decision)
    else:
        store.decide(scenes, decision)
    return store.scenes(scene.id for scene in scenes)


def reject_misaligned(store: Store, *, only_frames: bool) -> list[Scene]:
    """A scene that a person has accepted stays so, and loses only the misaligned frames shot since."""
    with store.transaction():
        scenes = misaligned_scenes(store)
        whole = [scene for scene in scenes if not (only_frames or scene.decision)]
        partly = [scene for scene in scenes if only_frames or scene.decision]
        with store.one_step("reject what is misaligned"):
            store.decide(whole, "rejected")
            store.decide_frames([frame for scene in partly for frame in misaligned_frames(scene)], "rejected")
    return store.scenes(scene.id for scene in scenes)
