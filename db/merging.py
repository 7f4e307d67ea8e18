"""Bringing another store's scenes into this one."""

import json
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from db import queries
from db.connection import Connection
from db.edits.checks import link_duplicates
from db.edits.intake import free_name, insert_scene
from db.edits.refresh import refresh
from db.names import first_free
from db.originals import keep
from db.records import Original, Scene
from unshade.errors import UnshadeError

Row = dict[str, Any]


@dataclass
class Merged:
    added: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """Scenes that both stores had."""
    renamed: dict[str, str] = field(default_factory=dict)
    disputed: list[str] = field(default_factory=list)
    """Shared scenes on which the two decided differently; this store's decision stands."""


def merge(connection: Connection, other: Connection, on_file: Callable[[int, int], None]) -> Merged:
    """Copy what `other` has and this store lacks, all or nothing. Merging twice adds nothing."""
    connection.require_writable()
    if other.path == connection.path:
        raise UnshadeError(f"{connection.path.name} cannot be merged into itself: name the other store")
    with other.transaction(write=False):
        scenes = [scene for scene in queries.scenes(other) if scene.frames]
        tables = {
            table: [dict(row) for row in other.rows(f"SELECT * FROM {table} ORDER BY rowid")]
            for table in ("scenes", "frames", "masks", "signatures")
        }
    _copy_originals(connection, other, tables["frames"], on_file)
    with connection.transaction():
        return _merge_rows(connection, scenes, tables)


def _copy_originals(
    connection: Connection, other: Connection, frames: list[Row], on_file: Callable[[int, int], None]
) -> None:
    """Also repairs: a file that is missing or damaged here is copied again."""

    def copy(frame: Row) -> None:
        source, expected = other.folder / frame["file"], Original(frame["sha256"], frame["file"])
        if not source.is_file() or keep(connection.folder, source, source.name) != expected:
            raise UnshadeError(
                f"{source} is missing or damaged, so nothing was merged: "
                f"run `curate verify --db {other.path}`"
            )

    with ThreadPoolExecutor(4) as pool:
        for done, _ in enumerate(pool.map(copy, frames), 1):
            on_file(done, len(frames))


def _merge_rows(connection: Connection, scenes: list[Scene], tables: dict[str, list[Row]]) -> Merged:
    merged, ids, groups = Merged(), {}, defaultdict(list)
    rows = {row["id"]: row for row in tables["scenes"]}
    frames_of = defaultdict(list)
    for frame in tables["frames"]:
        frames_of[frame["scene_id"]].append(frame)
    ours = {key: scene for scene in queries.scenes(connection) if scene.frames for key in _identities(scene)}
    connection.db.conn.executemany(
        "INSERT OR IGNORE INTO masks VALUES (:id, :width, :height, :bits)", tables["masks"]
    )
    for scene in scenes:
        if same := next((ours[key] for key in _identities(scene) if key in ours), None):
            ids[scene.id] = _join_scene(connection, same, scene, frames_of[scene.id], merged)
        else:
            ids[scene.id] = _copy_scene(connection, rows[scene.id], frames_of[scene.id], merged)
        groups[scene.group].append(ids[scene.id])
    signatures = [
        (ids[row["scene_id"]], row["signature"]) for row in tables["signatures"] if row["scene_id"] in ids
    ]
    connection.db.conn.executemany("INSERT OR IGNORE INTO signatures VALUES (?, ?)", signatures)
    refresh(connection, ids.values())
    for members in groups.values():
        if len(members) > 1:
            link_duplicates(connection, members)
    return merged


def _copy_scene(connection: Connection, row: Row, frames: list[Row], merged: Merged) -> int:
    name = free_name(connection, row["name"])
    merged.added.append(name)
    if name != row["name"]:
        merged.renamed[row["name"]] = name
    scene_id = insert_scene(connection, row | {"id": None, "name": name})
    for frame in frames:
        connection.insert("frames", frame | {"id": None, "scene_id": scene_id})
    return scene_id


def _join_scene(connection: Connection, ours: Scene, theirs: Scene, frames: list[Row], merged: Merged) -> int:
    """Take their new frames and tags, and their decisions wherever none was made here."""
    merged.shared.append(ours.name)
    agree = [_agree(ours.decision, theirs.decision), *_join_frames(connection, ours, theirs, frames)]
    if not all(agree):
        merged.disputed.append(ours.name)
    note = ours.note if theirs.note in ours.note else "\n".join(filter(None, (ours.note, theirs.note)))
    tags = json.dumps(sorted({*ours.tags, *theirs.tags}))
    connection.update(
        "scenes", ours.id, {"decision": ours.decision or theirs.decision, "note": note, "tags": tags}
    )
    return ours.id


def _join_frames(connection: Connection, ours: Scene, theirs: Scene, frames: list[Row]) -> list[bool]:
    """Says of each frame that both have whether the decisions on it agree."""
    present = connection.rows("SELECT * FROM frames WHERE scene_id = ? ORDER BY id", [ours.id])
    unmatched, names, agree = list(present), {row["name"] for row in present}, []
    for frame in frames:
        if not _agree(ours.decision, theirs.decision):
            frame = frame | {"scene_decision": None}
        if same := next((row for row in unmatched if row["sha256"] == frame["sha256"]), None):
            unmatched.remove(same)
            agree.append(_agree(same["decision"], frame["decision"]))
            personal = ("decision", "scene_decision", "painted_mask")
            connection.update(
                "frames", same["id"], {column: same[column] or frame[column] for column in personal}
            )
        else:
            name = first_free(frame["name"], names.__contains__, keep_suffix=True)
            names.add(name)
            # Their check never saw it beside all of our frames.
            connection.insert(
                "frames", frame | {"id": None, "scene_id": ours.id, "name": name, "proposed": None}
            )
            connection.update("scenes", ours.id, {"checked_side": None})
    return agree


def _agree(ours: str | None, theirs: str | None) -> bool:
    return not ours or not theirs or ours == theirs


def _identities(scene: Scene) -> list[tuple[object, ...]]:
    """Closest first: the same files, or a copy of one scene that has since gained frames."""
    hashes = frozenset(frame.sha256 for frame in scene.frames)
    return [(hashes, scene.name), (hashes,), (scene.created, scene.frames[0].sha256)]
