"""What follows from any change to a scene: its status, and its side of the split."""

import json
from collections import Counter
from collections.abc import Iterable

from db.connection import Connection
from db.status import STATUS_COLUMNS, frame_status, scene_status

VALIDATION_SHARE = 0.15


class Settling(Connection):
    def revision(self) -> int:
        """Every later change to a scene gives that scene a higher revision than this."""
        return self._value("SELECT max(revision) FROM scenes") or 0

    def _settle(self, scene_ids: Iterable[int]) -> None:
        revision = self._next_number("scenes", "revision")
        for scene_id in scene_ids:
            self._update("scenes", scene_id, self._derived(scene_id) | {"revision": revision})
        self._deal_splits(revision)

    def _derived(self, scene_id: int) -> dict[str, object]:
        """Columns that repeat what the frames say, so that a large store is searched without them."""
        decision, flags = self._rows("SELECT decision, flags FROM scenes WHERE id = ?", [scene_id])[0]
        frames = self._rows(
            f"SELECT flags, {STATUS_COLUMNS} FROM frames WHERE scene_id = ? AND NOT lights_off", [scene_id]
        )
        statuses = [frame_status(frame) for frame in frames]
        status = scene_status(decision, statuses)
        listed = [flags, *(frame["flags"] for frame in frames if frame["decision"] != "rejected")]
        names = {name for text in listed for name, *_, fixed in json.loads(text) if not fixed}
        waiting = status == "review" or (status == "accepted" and "review" in statuses)
        return {"status": status, "waiting": waiting, "flag_names": json.dumps(sorted(names))}

    def _deal_splits(self, revision: int) -> None:
        """Give each newly accepted scene a side, for good.

        Dealing by quota, not by a hash, gives even two scenes one of each. Real and virtual scenes
        have their own quotas, because training takes one kind or the other.
        """
        undealt = "status = 'accepted' AND virtual = ? AND split IS NULL"
        for virtual in (False, True):
            groups = self._rows(f"SELECT twin_group FROM scenes WHERE {undealt} ORDER BY id", [virtual])
            if not groups:
                continue
            dealt = self._dealt(virtual)
            for group, size in Counter(row[0] for row in groups).items():
                total = dealt["train"] + dealt["validation"] + size
                short = dealt["train"] and dealt["validation"] < VALIDATION_SHARE * total
                side = "validation" if short else "train"
                self.db.execute(
                    "UPDATE scenes SET split = ?, revision = ? WHERE twin_group = ?", [side, revision, group]
                )
                dealt[side] += size

    def _dealt(self, virtual: bool) -> Counter[str]:
        counts = "SELECT split, count(*) FROM scenes WHERE status = 'accepted' AND virtual = ? GROUP BY split"
        return Counter({row[0]: row[1] for row in self._rows(counts, [virtual])})
