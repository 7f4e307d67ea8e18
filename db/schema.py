"""The tables, as a list of migrations. A store's format is the number of them that it has had."""

from collections.abc import Callable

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


MIGRATIONS: list[Callable[[Database], None]] = [_format_1]
