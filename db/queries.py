"""Finding scenes, and turning their rows into records."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from sqlite3 import Row
from typing import Any, cast

from db.connection import Connection
from db.names import stored_text
from db.records import Decoding, Frame, Outline, Scene, Status
from db.status import STATUS_COLUMNS, frame_flags, frame_status, read_flags
from unshade.errors import UnshadeError


def scenes(connection: Connection, ids: Iterable[int] | None = None) -> list[Scene]:
    if ids is None:
        return _scenes_where(connection, "1")
    return _scenes_where(connection, "id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])


def reload(connection: Connection, scene: Scene) -> Scene:
    return scenes(connection, [scene.id])[0]


def find(connection: Connection, name: str) -> Scene | None:
    return next(iter(_scenes_where(connection, "name = ?", [stored_text(name)])), None)


def scenes_holding(connection: Connection, sha256: str) -> list[Scene]:
    return _scenes_where(connection, "id IN (SELECT scene_id FROM frames WHERE sha256 = ?)", [sha256])


def scenes_in_groups(connection: Connection, groups: Iterable[int]) -> list[Scene]:
    among = "twin_group IN (SELECT value FROM json_each(?))"
    return _scenes_where(connection, among, [json.dumps(list(groups))])


def unchecked_scenes(connection: Connection, side: int) -> list[Scene]:
    larger = "SELECT 1 FROM frames WHERE scene_id = scenes.id AND max(width, height) > checked_side"
    unseen = f"checked_side IS NULL OR status = 'unchecked' OR (checked_side < ? AND EXISTS ({larger}))"
    return [scene for scene in _scenes_where(connection, unseen, [side]) if scene.frames]


def accepted_scenes(connection: Connection, side: int) -> list[Scene]:
    usable = []
    for scene in _scenes_where(connection, "status = 'accepted'"):
        frames = tuple(frame for frame in scene.frames if frame.status == "accepted")
        if not scene.checked_side and any(frame.to_reference is None for frame in frames):
            raise UnshadeError(
                f"scene {scene.name!r} is accepted but was never checked, so its frames may be "
                "misaligned: run `curate check` first"
            )
        if scene.checked_side and scene.checked_side < min(side, max(frames[0].size)):
            raise UnshadeError(
                f"scene {scene.name!r} was checked at {scene.checked_side} px only: "
                f"run `curate check --size {side}` first"
            )
        usable.append(replace(scene, frames=frames))
    return usable


def revision(connection: Connection) -> int:
    return connection.value("SELECT max(revision) FROM scenes") or 0


def outlines(connection: Connection, after_revision: int) -> list[Outline]:
    rows = connection.rows(
        "SELECT id, name, status, waiting, virtual, split, severity, "
        "(SELECT count(*) FROM frames WHERE scene_id = scenes.id AND NOT lights_off), "
        "flag_names, tags, note, revision FROM scenes WHERE revision > ?",
        [after_revision],
    )
    return sorted(
        Outline._make((*row[:3], *map(bool, row[3:5]), *row[5:8], *map(json.loads, row[8:10]), *row[10:]))
        for row in rows
    )


def frame_counts(connection: Connection) -> Counter[Status]:
    counts: Counter[Status] = Counter()
    for row in connection.rows(
        f"SELECT {STATUS_COLUMNS}, count(*) FROM frames WHERE NOT lights_off GROUP BY {STATUS_COLUMNS}"
    ):
        counts[frame_status(row)] += row[-1]
    return counts


def signatures(connection: Connection, after_revision: int) -> dict[int, bytes]:
    changed = "SELECT id, signature FROM scenes JOIN signatures ON scene_id = id WHERE revision > ?"
    return dict(sorted(map(tuple, connection.rows(changed, [after_revision]))))


def twins(connection: Connection, scene: Scene) -> list[str]:
    others = "SELECT name FROM scenes WHERE twin_group = ? AND id != ? ORDER BY id"
    return [row["name"] for row in connection.rows(others, [scene.group, scene.id])]


def frame_by_id(connection: Connection, scene_id: int, frame_id: int) -> Frame:
    scene = connection.rows("SELECT * FROM scenes WHERE id = ?", [scene_id])[0]
    with_ambient = "SELECT * FROM frames WHERE scene_id = ? AND (id = ? OR lights_off AND id < ?) ORDER BY id"
    partial = _scene(scene, connection.rows(with_ambient, [scene_id, frame_id, frame_id]))
    return partial.frames[0] if partial.frames else cast(Frame, partial.lights_off)


def _scenes_where(connection: Connection, condition: str, parameters: Sequence[Any] = ()) -> list[Scene]:
    with connection.transaction(write=False):
        rows = connection.rows(f"SELECT * FROM scenes WHERE {condition} ORDER BY id", parameters)
        ids = json.dumps([scene["id"] for scene in rows])
        frames = connection.rows(
            "SELECT * FROM frames WHERE scene_id IN (SELECT value FROM json_each(?)) ORDER BY id", [ids]
        )
    frames_of = defaultdict(list)
    for frame in frames:
        frames_of[frame["scene_id"]].append(frame)
    return [_scene(scene, frames_of[scene["id"]]) for scene in rows]


def _scene(row: Row, frames: list[Row]) -> Scene:
    balance = json.loads(row["balance"])
    decoding = Decoding(
        row["encoding"], tuple(balance) if balance else None, row["orientation"], bool(row["legacy"])
    )
    lights_off = next((_frame(frame, decoding, None) for frame in frames[::-1] if frame["lights_off"]), None)
    ambient = _ambient(lights_off, frames, decoding) if row["subtract"] and lights_off else None
    return Scene(
        id=row["id"],
        name=row["name"],
        status=row["status"],
        decision=row["decision"],
        virtual=bool(row["virtual"]),
        source=row["source"],
        created=datetime.fromisoformat(row["created"]).isoformat(timespec="seconds"),
        decoding=decoding,
        details=json.loads(row["details"]),
        frames=tuple(_frame(frame, decoding, ambient) for frame in frames if not frame["lights_off"]),
        lights_off=lights_off,
        flags=read_flags(row["flags"]),
        severity=row["severity"],
        tolerance=row["tolerance"],
        checked_side=row["checked_side"],
        split=row["split"],
        split_decided=bool(row["split_decided"]),
        group=row["twin_group"],
        tags=tuple(json.loads(row["tags"])),
        note=row["note"],
        revision=row["revision"],
    )


def _ambient(lights_off: Frame, frames: list[Row], decoding: Decoding) -> Frame | None:
    """It is too dark to align, so the camera is taken to stand where it did for the lit frame before."""
    if lights_off.status != "accepted":
        return None
    earlier = [row for row in frames if row["id"] < lights_off.id and row["to_reference"]]
    last = _frame(earlier[-1], decoding, None) if earlier else lights_off
    return replace(lights_off, to_reference=last.to_reference, registered=last.registered)


def _frame(row: Row, decoding: Decoding, ambient: Frame | None) -> Frame:
    flags = frame_flags(row)
    return Frame(
        id=row["id"],
        scene_id=row["scene_id"],
        name=row["name"],
        sha256=row["sha256"],
        file=row["file"],
        size=(row["width"], row["height"]),
        decoding=decoding._replace(orientation=row["orientation"]) if row["orientation"] else decoding,
        linear=bool(row["linear"]),
        settings=json.loads(row["settings"]),
        light=row["light"],
        status=frame_status(row),
        decision=row["decision"],
        flags=flags and tuple(flag for flag in flags if not flag.fixed),
        fixed=flags and tuple(flag for flag in flags if flag.fixed),
        to_reference=row["to_reference"] and json.loads(row["to_reference"]),
        registered=bool(row["registered"]),
        imported_mask=row["imported_mask"],
        found_mask=row["found_mask"],
        painted_mask=row["painted_mask"],
        ambient=ambient,
    )
