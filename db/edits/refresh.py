"""What follows from any change to a scene: its status, its revision, and its side of the split."""

import json
from collections.abc import Iterable

from db.connection import Connection
from db.edits.split import assign_splits
from db.pixels.masks import covers
from db.status import STATUS_COLUMNS, frame_flags, frame_status, read_flags, scene_status


def refresh(connection: Connection, scene_ids: Iterable[int]) -> None:
    """Bring up to date the columns that repeat what others say, so that a large store is quick to search."""
    revision = connection.next_number("scenes", "revision")
    for scene_id in scene_ids:
        _mark_uncovered(connection, scene_id)
        connection.update("scenes", scene_id, _summary(connection, scene_id) | {"revision": revision})
    assign_splits(connection, revision)


def _mark_uncovered(connection: Connection, scene_id: int) -> None:
    """Note the fixed frames whose mask no longer covers the one that the fix passed with."""
    frames = connection.rows(
        "SELECT id, coalesce(painted_mask, found_mask), fixed_mask FROM frames "
        "WHERE scene_id = ? AND (fixed_mask IS NOT NULL OR uncovered)",
        [scene_id],
    )
    for frame_id, mask, needed in frames:
        connection.update("frames", frame_id, {"uncovered": not covers(connection, mask, needed)})


def _summary(connection: Connection, scene_id: int) -> dict[str, object]:
    decision, flags = connection.rows("SELECT decision, flags FROM scenes WHERE id = ?", [scene_id])[0]
    frames = connection.rows(
        f"SELECT flags, {STATUS_COLUMNS} FROM frames WHERE scene_id = ? AND NOT lights_off", [scene_id]
    )
    statuses = [frame_status(frame) for frame in frames]
    status = scene_status(decision, statuses)
    listed = [read_flags(flags), *(frame_flags(frame) for frame in frames if frame["decision"] != "rejected")]
    names = {flag.name for some in listed for flag in some if not flag.fixed}
    waiting = status == "review" or (status == "accepted" and "review" in statuses)
    return {"status": status, "waiting": waiting, "flag_names": json.dumps(sorted(names))}
