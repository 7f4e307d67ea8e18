"""Checking, fixing and merging many scenes. One that fails does not stop the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Merged, Scene, Store

OnProgress = Callable[[int, int], None]


def due_for_check(store: Store, tolerance: float | None, again: bool) -> list[Scene]:
    """What is unchecked; with a tolerance, also what was checked at another."""
    unchecked = store.unchecked_scenes()
    if tolerance is None and not again:
        return unchecked
    due = {scene.id for scene in unchecked}
    scenes = (scene for scene in store.scenes() if scene.frames)
    return [scene for scene in scenes if again or scene.id in due or scene.tolerance != tolerance]


def check(
    store: Store, scenes: Sequence[Scene], tolerance: float | None, on_progress: OnProgress
) -> list[str]:
    """Returns why any scene could not be checked."""
    if not scenes:
        return []
    from curate.check import check_scenes

    return check_scenes(store, scenes, tolerance, on_progress)


def fix(store: Store, scenes: Sequence[Scene], on_progress: OnProgress) -> list[str]:
    """All in one step of undo. Returns why any scene could not be tried."""
    from curate.fix import fix_scene

    store.require_writable()
    failures = []
    with store.one_step(f"fix {len(scenes)} scenes"):
        for done, scene in enumerate(scenes, 1):
            try:
                fix_scene(store, scene)
            except UnshadeError as error:
                failures.append(f"{scene.name}: {error}")
            on_progress(done, len(scenes))
    return failures


def merge(store: Store, other: Store, on_progress: OnProgress) -> Merged:
    """Two people may have shot the same thing, so near-duplicates are looked for afresh."""
    from curate.duplicates import link_duplicates

    merged = store.merge(other, on_progress)
    if merged.added:
        link_duplicates(store, len(merged.added))
    return merged
