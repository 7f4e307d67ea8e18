"""Which scenes train and which validate."""

import json
from collections import Counter
from collections.abc import Iterable

from db.connection import Connection

VALIDATION_SHARE = 0.15


def assign_splits(connection: Connection, revision: int) -> None:
    """Give each newly accepted scene a side, for good.

    A quota, unlike a hash, gives even two scenes one of each. Real and virtual scenes
    have their own quotas, because training takes one kind or the other.
    """
    unassigned = "status = 'accepted' AND virtual = ? AND split IS NULL"
    for virtual in (False, True):
        groups = connection.rows(f"SELECT twin_group FROM scenes WHERE {unassigned} ORDER BY id", [virtual])
        if not groups:
            continue
        sizes = _sizes(connection, virtual)
        for group, size in Counter(row[0] for row in groups).items():
            total = sizes["train"] + sizes["validation"] + size
            short = sizes["train"] and sizes["validation"] < VALIDATION_SHARE * total
            side = "validation" if short else "train"
            connection.execute(
                "UPDATE scenes SET split = ?, revision = ? WHERE twin_group = ?", [side, revision, group]
            )
            sizes[side] += size


def _sizes(connection: Connection, virtual: bool) -> Counter[str]:
    counts = "SELECT split, count(*) FROM scenes WHERE status = 'accepted' AND virtual = ? GROUP BY split"
    return Counter({row[0]: row[1] for row in connection.rows(counts, [virtual])})


def link_duplicates(connection: Connection, scene_ids: Iterable[int]) -> list[int]:
    """Join these scenes' groups into one, on one side. Returns the ids of the scenes that changed.

    A side that a person chose comes first, and then the oldest scene's. A scene that a person has
    placed never moves, even if they put a near-duplicate of it on the other side.
    """
    groups = "SELECT twin_group FROM scenes WHERE id IN (SELECT value FROM json_each(?))"
    members = connection.rows(
        f"SELECT id, split, split_decided, twin_group FROM scenes WHERE twin_group IN ({groups}) "
        "ORDER BY split_decided DESC, split IS NULL, id",
        [json.dumps([int(scene_id) for scene_id in scene_ids])],
    )
    group, changed = min((member["id"] for member in members), default=None), []
    for member in members:
        side = member["split"] if member["split_decided"] else members[0]["split"]
        if (member["split"], member["twin_group"]) != (side, group):
            connection.update("scenes", member["id"], {"split": side, "twin_group": group})
            changed.append(member["id"])
    return changed


def follow(connection: Connection, scene_id: int) -> list[int]:
    """After undo or redo has moved a scene, move the near-duplicates found meanwhile. Returns the group."""
    side, group = connection.rows("SELECT split, twin_group FROM scenes WHERE id = ?", [scene_id])[0]
    connection.execute(
        "UPDATE scenes SET split = ? WHERE twin_group = ? AND NOT split_decided", [side, group]
    )
    link_duplicates(connection, [scene_id])
    return [row["id"] for row in connection.rows("SELECT id FROM scenes WHERE twin_group = ?", [group])]
