"""What follows from any change to a scene: its status, its revision, and its side of the split."""

import json
from collections.abc import Iterable

from db.connection import Connection
from db.edits.split import assign_splits
from db.status import STATUS_COLUMNS, frame_status, scene_status


def refresh(connection: Connection, scene_ids: Iterable[int]) -> None:
    revision = connection.next_number("scenes", "revision")
    for scene_id in scene_ids:
        connection.update("scenes", scene_id, _derived(connection, scene_id) | {"revision": revision})
    assign_splits(connection, revision)


def _derived(connection: Connection, scene_id: int) -> dict[str, object]:
    """Columns that repeat what the frames say, so that a large store is searched without them."""
    decision, flags = connection.rows("SELECT decision, flags FROM scenes WHERE id = ?", [scene_id])[0]
    frames = connection.rows(
        f"SELECT flags, {STATUS_COLUMNS} FROM frames WHERE scene_id = ? AND NOT lights_off", [scene_id]
    )
    statuses = [frame_status(frame) for frame in frames]
    status = scene_status(decision, statuses)
    listed = [flags, *(frame["flags"] for frame in frames if frame["decision"] != "rejected")]
    names = {name for text in listed for name, *_, fixed in json.loads(text) if not fixed}
    waiting = status == "review" or (status == "accepted" and "review" in statuses)
    return {"status": status, "waiting": waiting, "flag_names": json.dumps(sorted(names))}
