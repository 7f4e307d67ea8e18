"""Rescue a scene: register what shifted, mask what moved, check again, and accept only what then passes."""

from dataclasses import replace

from curate.check import check_scene
from curate.inspection import inspect_scene
from curate.mending import mended
from db import Scene, Store


def fix_scene(store: Store, scene: Scene) -> Scene:
    """Fix what can be fixed, as one step of undo, and return the scene as it then stands."""
    store.require_writable()
    if scene.checked_side is None:
        # Only a check looks for near-duplicates, and a fix would pass for one.
        scene = check_scene(store, scene)
    # A shift that a larger check found may be within the tolerance at this size.
    store = store.at_size(max(store.working_side, scene.checked_side or 0))
    check = replace(inspect_scene(store, scene, scene.tolerance), flags=list(scene.flags))
    return store.record_fix(scene, mended(store, scene, check, {frame.id for frame in scene.frames}))
