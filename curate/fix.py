"""Fix a scene: register what shifted, mask what moved, check again, and accept only what then passes."""

from collections.abc import Callable, Sequence

from curate.checks.scene import check_again, check_scene
from db import Scene, Store
from unshade.errors import UnshadeError


def fix_scene(store: Store, scene: Scene) -> Scene:
    """Fix what can be fixed, as one step of undo, and return the scene as it then stands."""
    store.require_writable()
    if scene.checked_side is None:
        # Only a check looks for near-duplicates, and a fix would pass for one.
        scene = check_scene(store, scene)
    return check_again(store, scene, fix=True)


def fix_scenes(store: Store, scenes: Sequence[Scene], on_progress: Callable[[int, int], None]) -> list[str]:
    """All in one step of undo. Returns why any scene could not be tried."""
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
