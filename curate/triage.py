"""Choosing the scenes and frames that a command acts on, and deciding on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from curate.flags import GEOMETRY

if TYPE_CHECKING:
    from db import Decision, Frame, Scene, Store


def named_scenes(store: Store, names: Sequence[str]) -> list[Scene]:
    """All of them or an error, so that a slip in one name changes nothing."""
    with store.transaction(write=False):
        return list({scene.id: scene for scene in map(store.scene, names)}.values())


def misaligned_frames(scene: Scene) -> list[Frame]:
    """Those with a geometry flag that no person has ruled on."""
    waiting = (frame for frame in scene.frames if frame.status == "review")
    return [frame for frame in waiting if any(flag.holds and flag.name in GEOMETRY for flag in frame.flags)]


def misaligned_scenes(store: Store) -> list[Scene]:
    waiting = store.scenes(outline.id for outline in store.outlines() if outline.waiting)
    return [scene for scene in waiting if misaligned_frames(scene)]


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
