"""Telling a folder that was imported before from one that only shares its name, its path or some files."""

from pathlib import Path

from capture.importing.folders import SceneFiles
from db import Scene, Store
from db.names import stored_text


def path_of(source: SceneFiles) -> str:
    return stored_text(str(source.folder.resolve()))


def origin_of(source: SceneFiles) -> dict[str, str | None]:
    """What a scene keeps, among its details, to be recognised by."""
    return {"folder": stored_text(source.folder.resolve().name), "split_by": source.rule}


def earlier_import(store: Store, source: SceneFiles, hashes: set[str]) -> Scene | None:
    """The scene that these files belong to already. It holds some of them: a card's path is reused."""
    sharing = {scene.id: scene for sha256 in hashes for scene in store.scenes_holding(sha256)}
    from_here_first = sorted(sharing.values(), key=lambda scene: (scene.source != path_of(source), scene.id))
    return next((scene for scene in from_here_first if _is_from(scene, source, hashes)), None)


def _is_from(scene: Scene, source: SceneFiles, found: set[str]) -> bool:
    held = {frame.sha256 for frame in scene.all_frames}
    shared, origin = len(held & found), scene.details.get("origin", {})
    if found == held:
        return True
    if origin.get("split_by") != source.rule:
        return False
    same_name = origin == origin_of(source)
    if scene.source == path_of(source):
        return found <= held or 2 * shared >= len(held)
    if scene.source is not None and Path(scene.source).exists():
        # The first folder is still there, so this one is a backup only if it holds nothing new.
        return same_name and found <= held
    # The folder has been moved or renamed, and may have gained or lost a few files since.
    mostly_alike = 3 * shared >= 2 * len(held) and 2 * shared >= len(found)
    return mostly_alike or (same_name and (found <= held or held <= found))
