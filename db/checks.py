"""Recording what the checks found."""

import json
import math
from collections.abc import Iterable

from db.history import Edit, History
from db.masks import Masks
from db.reading import Reading
from db.records import Flag, FrameCheck, Scene, SceneCheck


class Checks(Reading, History, Masks):
    def record_check(self, scene: Scene, check: SceneCheck) -> Scene:
        """Store a check made at this store's working size. Returns the scene as it now stands."""
        with self.transaction():
            for edit in self._check_edits(scene, check):
                self._update(edit.table, edit.row_id, edit.values)
            if check.signature is not None:
                self.db.execute(
                    "INSERT OR REPLACE INTO signatures VALUES (?, ?)", [scene.id, check.signature]
                )
            self._settle([scene.id])
            return self.reload(scene)

    def record_fix(self, scene: Scene, check: SceneCheck) -> Scene:
        """Store the check that followed a fix, as one step of undo."""
        with self._action(f"fix {scene.name}") as edits:
            edits += self._check_edits(scene, check)
        return self.reload(scene)

    def signatures(self, after_revision: int = 0) -> dict[int, bytes]:
        """Checked scenes' signatures by scene id: all, or those changed since `revision()` said this."""
        changed = "SELECT id, signature FROM scenes JOIN signatures ON scene_id = id WHERE revision > ?"
        return dict(sorted(map(tuple, self._rows(changed, [after_revision]))))

    def link_duplicates(self, scene_ids: Iterable[int]) -> None:
        """Keep these scenes, and any already linked to them, on one side of the split: the oldest's."""
        groups = "SELECT twin_group FROM scenes WHERE id IN (SELECT value FROM json_each(?))"
        with self.transaction():
            members = self._rows(
                f"SELECT id, split, twin_group FROM scenes WHERE twin_group IN ({groups}) ORDER BY id",
                [json.dumps([int(scene_id) for scene_id in scene_ids])],
            )
            side = next((member["split"] for member in members if member["split"]), None)
            moved = [
                row["id"] for row in members if (row["split"], row["twin_group"]) != (side, members[0]["id"])
            ]
            for scene_id in moved:
                self._update("scenes", scene_id, {"split": side, "twin_group": members[0]["id"]})
            self._settle(moved)

    def twins(self, scene: Scene) -> list[str]:
        """The names of its near-duplicates."""
        others = "SELECT name FROM scenes WHERE twin_group = ? AND id != ? ORDER BY id"
        return [row["name"] for row in self._rows(others, [scene.group, scene.id])]

    def _check_edits(self, scene: Scene, check: SceneCheck) -> list[Edit]:
        newest = self._value("SELECT max(id) FROM frames WHERE scene_id = ? AND NOT lights_off", [scene.id])
        saw_all = newest in {frame.id for frame in scene.frames}
        values: dict[str, object] = {"flags": _flags(check.flags), "severity": float(check.severity)}
        values |= {
            "tolerance": float(check.tolerance),
            "checked_side": self.working_side if saw_all else None,
        }
        frames = [
            Edit(scene.id, "frames", id, self._frame_values(found)) for id, found in check.frames.items()
        ]
        return [Edit(scene.id, "scenes", scene.id, values), *frames]

    def _frame_values(self, check: FrameCheck) -> dict[str, object]:
        matrix, excluded = check.to_reference, check.excluded
        return {
            "proposed": "review"
            if any(flag.holds and not flag.fixed for flag in check.flags)
            else "accepted",
            "flags": _flags(check.flags),
            "to_reference": None if matrix is None else json.dumps(matrix.tolist(), allow_nan=False),
            "registered": bool(check.registered) and matrix is not None,
            "found_mask": self._keep_mask(excluded) if excluded is not None and excluded.any() else None,
        }


def _flags(flags: list[Flag]) -> str:
    def plain(figure: float | None) -> float | None:
        return float(figure) if figure is not None and math.isfinite(figure) else None

    return json.dumps([[f.name, plain(f.figure), f.reason, bool(f.holds), bool(f.fixed)] for f in flags])
