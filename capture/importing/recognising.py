"""Telling a folder that was imported before from another that only shares its name or its path."""

from collections.abc import Iterable
from pathlib import Path

from capture.importing.folders import Batch
from db import Scene, Store
from db.names import stored_text


def source_of(batch: Batch) -> str:
    return stored_text(str(batch.folder.resolve()))


def origin_of(batch: Batch) -> dict[str, str | None]:
    """What a scene keeps, among its details, to be recognised by."""
    return {"folder": stored_text(batch.folder.resolve().name), "split_by": batch.rule}


def earlier_import(store: Store, batch: Batch, hashes: Iterable[str]) -> Scene | None:
    """The scene that these files belong to already. It holds some of them: a card's path is reused."""
    found = set(hashes)
    sharing = {scene.id: scene for sha256 in found for scene in store.scenes_holding(sha256)}
    from_here_first = sorted(sharing.values(), key=lambda scene: (scene.source != source_of(batch), scene.id))
    return next((scene for scene in from_here_first if _is_from(scene, batch, found)), None)


def _is_from(scene: Scene, batch: Batch, found: set[str]) -> bool:
    held = {frame.sha256 for frame in scene.frames}
    same_origin = scene.details.get("origin") == origin_of(batch)
    if scene.source == source_of(batch):
        return found == held or (same_origin and (found <= held or 2 * len(held & found) >= len(held)))
    # Elsewhere, it is a copy with nothing new, or the folder itself, moved and then added to.
    moved = scene.source is not None and not Path(scene.source).exists()
    return same_origin and (found <= held or (moved and held <= found))
