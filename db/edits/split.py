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
    """Keep these scenes, and any already linked to them, on one side of the split: the oldest's."""
    groups = "SELECT twin_group FROM scenes WHERE id IN (SELECT value FROM json_each(?))"
    with connection.transaction():
        members = connection.rows(
            f"SELECT id, split, twin_group FROM scenes WHERE twin_group IN ({groups}) ORDER BY id",
            [json.dumps([int(scene_id) for scene_id in scene_ids])],
        )
        side = next((member["split"] for member in members if member["split"]), None)
        moved = [
            row["id"] for row in members if (row["split"], row["twin_group"]) != (side, members[0]["id"])
        ]
        for scene_id in moved:
            connection.update("scenes", scene_id, {"split": side, "twin_group": members[0]["id"]})
    return moved
