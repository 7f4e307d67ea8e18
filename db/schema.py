"""The tables, as a list of migrations. A store's format is the number of them that it has had."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = int.from_bytes(b"UNSH")


def _format_1(db: Database) -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.create_table("masks", {"id": str, "width": int, "height": int, "bits": bytes}, pk="id")
    db.create_table("runs", {"id": int, "path": str, "started": str, "details": str}, pk="id")
    db.create_table("actions", {"id": int, "time": str, "label": str, "changes": str}, pk="id")
    _create_scenes(db)
    _create_frames(db)
    db.create_table(
        "signatures",
        {"scene_id": int, "signature": bytes},
        pk="scene_id",
        foreign_keys=[("scene_id", "scenes", "id")],
    )


def _create_scenes(db: Database) -> None:
    shot = {"id": int, "name": str, "created": str, "source": str, "virtual": bool, "details": str}
    decoded = {"encoding": str, "balance": str, "orientation": int, "subtract": bool}
    checked = {"flags": str, "severity": float, "tolerance": float, "checked_side": int, "twin_group": int}
    curated = {"decision": str, "split": str, "tags": str, "note": str}
    derived = {"status": str, "waiting": bool, "flag_names": str, "revision": int}
    defaults = {"flags": "[]", "flag_names": "[]", "tags": "[]", "note": "", "severity": 0, "revision": 0}
    scenes = db.create_table(
        "scenes",
        shot | decoded | checked | curated | derived,
        pk="id",
        defaults=defaults,
        not_null={"name", "created", "virtual", "details", "subtract", *defaults},
    )
    scenes.create_index(["name"], unique=True)
    for columns in (["source"], ["twin_group"], ["revision"], ["status", "virtual", "split"]):
        scenes.create_index(columns)


def _create_frames(db: Database) -> None:
    kept = {"id": int, "scene_id": int, "name": str, "sha256": str, "file": str, "width": int, "height": int}
    shot = {"linear": bool, "lights_off": bool, "settings": str}
    optional = {"light": int, "orientation": int, "imported_mask": str}
    checked = {"proposed": str, "flags": str, "to_reference": str, "registered": bool, "found_mask": str}
    curated = {"decision": str, "scene_decision": str, "painted_mask": str}
    defaults = {"flags": "[]", "registered": 0}
    masks = [(f"{kind}_mask", "masks", "id") for kind in ("imported", "found", "painted")]
    frames = db.create_table(
        "frames",
        kept | shot | optional | checked | curated,
        pk="id",
        defaults=defaults,
        not_null={*kept, *shot, *defaults},
        foreign_keys=[("scene_id", "scenes", "id"), *masks],
    )
    frames.create_index(["scene_id", "name"], unique=True)
    frames.create_index(["sha256"])


def _format_2(db: Database) -> None:
    added = {
        "actions": ["author TEXT", "history TEXT", "undone INTEGER"],
        "scenes": ["legacy INTEGER NOT NULL DEFAULT 0", "split_decided INTEGER NOT NULL DEFAULT 0"],
        "frames": ["fixed_mask TEXT REFERENCES masks(id)", "uncovered INTEGER NOT NULL DEFAULT 0"],
    }
    for table, columns in added.items():
        for column in columns:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    # Their sizes, masks and registration were made before RAW files were cropped.
    db.execute("UPDATE scenes SET legacy = 1")
    db.execute("""
        UPDATE scenes SET split_decided = 1 WHERE (id, split) IN (
            SELECT json_extract(value, '$[0][0]'), json_extract(value, '$[0][3].split')
            FROM actions, json_each(changes))""")
    db.execute("""
        UPDATE frames SET fixed_mask = coalesce(painted_mask, found_mask) WHERE found_mask IS NOT NULL
            AND EXISTS (SELECT 1 FROM json_each(flags) WHERE json_extract(value, '$[4]'))""")
    db.execute("""
        UPDATE scenes SET status = 'review', waiting = 1 WHERE decision = 'accepted' AND 2 > (
            SELECT count(*) FROM frames WHERE scene_id = scenes.id AND NOT lights_off
            AND scene_decision IS NOT 'rejected'
            AND coalesce(frames.decision, scene_decision, proposed) = 'accepted')""")


MIGRATIONS: list[Callable[[Database], None]] = [_format_1, _format_2]
