"""Recording what the checks found."""

import json
import math
from collections.abc import Iterable

from db import queries
from db.connection import Connection
from db.edits import split
from db.edits.refresh import refresh
from db.pixels.masks import save_mask
from db.records import Flag, Frame, FrameCheck, Scene, SceneCheck
from db.undo import Edit, History
from unshade.errors import UnshadeError


def record_check(connection: Connection, scene: Scene, check: SceneCheck, side: int) -> Scene:
    with connection.transaction():
        if not changed_since(connection, scene):
            for edit in _check_edits(connection, scene, check, side):
                connection.update(edit.table, edit.row_id, edit.values)
            if check.signature is not None:
                connection.execute(
                    "INSERT OR REPLACE INTO signatures VALUES (?, ?)", [scene.id, check.signature]
                )
            refresh(connection, [scene.id])
        return queries.reload(connection, scene)


def record_fix(history: History, scene: Scene, check: SceneCheck, side: int) -> Scene:
    with history.step(f"fix {scene.name}") as edits:
        if changed_since(history.connection, scene):
            raise UnshadeError(f"another command changed scene {scene.name!r} during the fix: fix it again")
        edits += _check_edits(history.connection, scene, check, side)
    return queries.reload(history.connection, scene)


def changed_since(connection: Connection, scene: Scene) -> bool:
    current = queries.reload(connection, scene)
    if current.revision == scene.revision:
        return False
    seen = {frame.id for frame in scene.frames}
    frames = [frame for frame in current.frames if frame.id in seen]
    newer_frames_checked = len(frames) < len(current.frames) and current.checked_side is not None
    checked_again = (
        current.checked_side not in (None, scene.checked_side) or current.tolerance != scene.tolerance
    )
    return (
        newer_frames_checked or checked_again or list(map(_basis, frames)) != list(map(_basis, scene.frames))
    )


def _basis(frame: Frame) -> tuple[object, ...]:
    """What a check reads of a frame, and what it would overwrite."""
    found = frame.flags, frame.fixed, frame.to_reference, frame.registered, frame.found_mask
    return frame.decoding, frame.imported_mask, frame.painted_mask, found


def link_duplicates(connection: Connection, scene_ids: Iterable[int]) -> None:
    with connection.transaction():
        refresh(connection, split.link_duplicates(connection, scene_ids))


def _check_edits(connection: Connection, scene: Scene, check: SceneCheck, side: int) -> list[Edit]:
    newest = connection.value("SELECT max(id) FROM frames WHERE scene_id = ? AND NOT lights_off", [scene.id])
    saw_all = newest in {frame.id for frame in scene.frames}
    values: dict[str, object] = {"flags": _flags(check.flags), "severity": float(check.severity)}
    values |= {
        "tolerance": float(check.tolerance),
        "checked_side": side if saw_all else None,
    }
    frames = [
        Edit(scene.id, "frames", frame.id, _frame_values(connection, frame, check.frames[frame.id]))
        for frame in scene.frames
        if frame.id in check.frames
    ]
    return [Edit(scene.id, "scenes", scene.id, values), *frames]


def _frame_values(connection: Connection, frame: Frame, check: FrameCheck) -> dict[str, object]:
    matrix, excluded = check.to_reference, check.excluded
    found_mask = save_mask(connection, excluded) if excluded is not None and excluded.any() else None
    held = any(flag.holds and not flag.fixed for flag in check.flags)
    fixed_by_masking = found_mask and any(flag.fixed for flag in check.flags)
    return {
        "proposed": "rejected" if check.left_out else "review" if held else "accepted",
        "flags": _flags(check.flags),
        "to_reference": None if matrix is None else json.dumps(matrix.tolist(), allow_nan=False),
        "registered": bool(check.registered) and matrix is not None,
        "found_mask": found_mask,
        "fixed_mask": frame.painted_mask or found_mask if fixed_by_masking else None,
    }


def _flags(flags: list[Flag]) -> str:
    def plain(figure: float | None) -> float | None:
        return float(figure) if figure is not None and math.isfinite(figure) else None

    return json.dumps([[f.name, plain(f.figure), f.reason, bool(f.holds), bool(f.fixed)] for f in flags])
