"""Accept and reject scenes and frames on a person's word. Each function is one step of undo."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from curate.checks import flags
from curate.selection import misaligned_frames, misaligned_scenes
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Decision, Frame, Scene, Store


def decide_scenes(store: Store, scenes: Sequence[Scene], decision: Decision) -> None:
    """The decision covers the frames that these records hold, and none that were added since."""
    if decision == "accepted":
        _check_first(store, [scene.id for scene in scenes])
    store.decide(scenes, decision)


def decide_frames(store: Store, frames: Sequence[Frame], decision: Decision | None) -> None:
    """Accept or drop single frames. None leaves them to their scene and its check again."""
    scene_ids = [frame.scene_id for frame in frames]
    if decision == "accepted":
        _check_first(store, scene_ids)
    restored = {frame.scene_id for frame in frames if frame.decision == "rejected" != decision}
    verb = {"accepted": "accept", "rejected": "reject", None: "restore"}[decision]
    with store.one_step(f"{verb} {', '.join(frame.name for frame in frames)}"):
        store.decide_frames(frames, decision)
        # A frame repeats the light of another only while that other is kept.
        for scene in store.scenes(scene_ids):
            if scene.checked_side and (scene.id in restored or (decision == "rejected" and _repeats(scene))):
                from curate.checks.scene import check_again

                check_again(store, scene)


def reject_misaligned(store: Store, *, only_frames: bool) -> list[Scene]:
    """A scene that a person has accepted stays so, and loses only the misaligned frames shot since."""
    with store.one_step("reject what is misaligned"):
        scenes = misaligned_scenes(store)
        whole = [scene for scene in scenes if not (only_frames or scene.decision)]
        partly = [scene for scene in scenes if only_frames or scene.decision]
        decide_scenes(store, whole, "rejected")
        decide_frames(store, [frame for scene in partly for frame in misaligned_frames(scene)], "rejected")
    return store.scenes(scene.id for scene in scenes)


def _check_first(store: Store, scene_ids: Sequence[int]) -> None:
    """Only a check finds the shifts to register and the objects to mask."""
    unchecked = [scene for scene in store.scenes(scene_ids) if scene.frames and not scene.checked_side]
    if unchecked:
        from curate.checks.scene import check_scenes

        if failures := check_scenes(store, unchecked):
            raise UnshadeError(f"nothing was accepted, because a scene could not be checked: {failures[0]}")


def _repeats(scene: Scene) -> bool:
    kept = (frame for frame in scene.frames if frame.decision != "rejected")
    return any(flags.SAME_LIGHT in frame.flag_names for frame in kept)
