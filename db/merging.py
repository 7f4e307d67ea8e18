"""Bringing another store's scenes into this one."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from db import originals
from db.connection import Connection
from db.edits.intake import Columns, free_name, insert_frames, insert_scene
from db.edits.refresh import refresh
from db.edits.split import link_duplicates
from db.records import Original
from db.status import read_flags
from unshade.errors import UnshadeError

_SCENE_CHECK = ("flags", "severity", "tolerance", "checked_side")
_FRAME_CHECK = ("proposed", "flags", "to_reference", "registered", "found_mask", "fixed_mask")
# Columns that are filled from the other store where they are empty here, and what users call each.
_FRAME_CHOICES = {
    "decision": "frame decisions",
    "scene_decision": "decision",
    "painted_mask": "painted masks",
    "imported_mask": "imported masks",
}


@dataclass
class Merged:
    added: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """Scenes that both stores had."""
    renamed: dict[str, str] = field(default_factory=dict)
    disputed: dict[str, list[str]] = field(default_factory=dict)
    """By scene, what the two stores have differently, such as "split". This store's stands."""
    restored: int = 0
    """How many originals were missing or damaged here, and have been replaced."""
    left_out: list[str] = field(default_factory=list)
    """Rejected frames whose original neither store has."""


class _Scene(NamedTuple):
    row: Columns
    frames: list[Columns]


def merge(connection: Connection, other: Connection, on_file: Callable[[int, int], None]) -> Merged:
    connection.require_writable()
    if other.path == connection.path:
        raise UnshadeError(f"{connection.path.name} cannot be merged into itself: name the other store")
    with other.transaction(write=False):
        theirs = _read_scenes(other)
        masks = other.rows("SELECT id, width, height, bits FROM masks")
        signatures = dict(map(tuple, other.rows("SELECT scene_id, signature FROM signatures")))
    merged = Merged()
    theirs = _copy_originals(connection, other, theirs, merged, on_file)
    with connection.transaction():
        for mask in masks:
            connection.execute("INSERT OR IGNORE INTO masks VALUES (?, ?, ?, ?)", tuple(mask))
        _merge_rows(connection, theirs, signatures, merged)
    return merged


def _read_scenes(connection: Connection) -> list[_Scene]:
    """Those that have frames."""
    frames_of = defaultdict(list)
    for frame in connection.rows("SELECT * FROM frames ORDER BY id"):
        frames_of[frame["scene_id"]].append(dict(frame))
    rows = connection.rows("SELECT * FROM scenes ORDER BY id")
    return [_Scene(dict(row), frames_of[row["id"]]) for row in rows if row["id"] in frames_of]


def _copy_originals(
    connection: Connection,
    other: Connection,
    scenes: list[_Scene],
    merged: Merged,
    on_file: Callable[[int, int], None],
) -> list[_Scene]:
    """Copy what is missing or damaged here. Returns the scenes, less rejected frames that cannot be had."""
    indexed = {row["file"] for row in connection.rows("SELECT file FROM frames")}
    files = list({Original(frame["sha256"], frame["file"]) for scene in scenes for frame in scene.frames})

    def copy(original: Original) -> str:
        # A row must not be able to name a file outside the folder.
        if original != originals.named(original.sha256, original.file):
            return "lost"
        if not originals.fault(connection.folder, original):
            return "present"
        if originals.fault(other.folder, original):
            return "present" if original.file in indexed else "lost"
        kept = originals.keep(connection.folder, other.folder / original.file, original.file)
        return "copied" if kept == original else "lost"

    outcome = {}
    with ThreadPoolExecutor(4) as pool:
        for original, result in zip(files, pool.map(copy, files), strict=True):
            outcome[original.file] = result
            on_file(len(outcome), len(files))
    merged.restored = sum(outcome.get(file) == "copied" for file in indexed)
    for scene in scenes:
        for frame in [frame for frame in scene.frames if outcome[frame["file"]] == "lost"]:
            name = f"{frame['name']} of {scene.row['name']}"
            if "rejected" not in (frame["decision"], frame["scene_decision"]):
                raise UnshadeError(
                    f"the original of {name} is missing or damaged in {other.path}, so nothing was merged: "
                    "in that store, import the photograph again or reject the frame"
                )
            merged.left_out.append(name)
            scene.frames.remove(frame)
    return [scene for scene in scenes if scene.frames]


def _merge_rows(
    connection: Connection, scenes: list[_Scene], signatures: dict[int, bytes], merged: Merged
) -> None:
    ours = {key: scene.row["id"] for scene in _read_scenes(connection) for key in _identities(scene)}
    groups = defaultdict(list)
    for scene in scenes:
        if scene_id := next((ours[key] for key in _identities(scene) if key in ours), None):
            _join(connection, scene_id, scene, merged)
        else:
            scene_id = _copy(connection, scene, merged)
        if signature := signatures.get(scene.row["id"]):
            connection.execute("INSERT OR IGNORE INTO signatures VALUES (?, ?)", [scene_id, signature])
        groups[scene.row["twin_group"]].append(scene_id)
    # A scene that has taken the other store's side also takes its near-duplicates here along.
    changed = {
        scene_id
        for members in groups.values()
        for scene_id in (*members, *link_duplicates(connection, members))
    }
    refresh(connection, changed)


def _identities(scene: _Scene) -> list[tuple[object, ...]]:
    """Closest first: the same files, or a copy of one scene that has since gained frames."""
    row, first = scene.row, scene.frames[0]
    hashes = frozenset(frame["sha256"] for frame in scene.frames)
    # No mask or registration fits a scene that the two stores frame differently. Only RAW has a balance.
    uncropped = bool(row["legacy"] and row["balance"] != "null")
    framing = first["width"], first["height"], row["orientation"], uncropped
    start = row["created"], row["source"], first["sha256"]
    return [(framing, hashes, row["name"]), (framing, hashes), (framing, start)]


def _copy(connection: Connection, scene: _Scene, merged: Merged) -> int:
    name = free_name(connection, scene.row["name"])
    merged.added.append(name)
    if name != scene.row["name"]:
        merged.renamed[scene.row["name"]] = name
    scene_id = insert_scene(connection, scene.row | {"name": name})
    insert_frames(connection, scene_id, scene.frames)
    return scene_id


def _join(connection: Connection, scene_id: int, theirs: _Scene, merged: Merged) -> None:
    """Take what was done there and not here. Where both did something else, this store's stands."""
    ours = dict(connection.rows("SELECT * FROM scenes WHERE id = ?", [scene_id])[0])
    frames = [
        dict(row)
        for row in connection.rows("SELECT * FROM frames WHERE scene_id = ? ORDER BY id", [scene_id])
    ]
    disputed = set(_join_choices(ours, theirs.row))
    pairs, only_ours, only_theirs = [], list(frames), []
    for frame in theirs.frames:
        if "decision" in disputed:
            frame["scene_decision"] = None
        if same := next((row for row in only_ours if row["sha256"] == frame["sha256"]), None):
            only_ours.remove(same)
            pairs.append((same, frame))
        else:
            only_theirs.append(frame)
    disputed.update(_join_checks(ours, theirs.row, pairs, only_ours, only_theirs))
    for our_frame, their_frame in pairs:
        masked = their_frame["imported_mask"] and not our_frame["imported_mask"]
        # Dropping a frame can clear another's flag, as when the two had the same light.
        dropped = their_frame["decision"] == "rejected" and not our_frame["decision"]
        if masked or (dropped and any(row["proposed"] == "review" for row in frames if row is not our_frame)):
            ours["checked_side"] = None
        disputed.update(
            word for column, word in _FRAME_CHOICES.items() if not _fill(our_frame, their_frame, column)
        )
    connection.update("scenes", scene_id, ours)
    for frame in frames:
        connection.update("frames", frame["id"], frame)
    insert_frames(connection, scene_id, only_theirs)
    merged.shared.append(ours["name"])
    if disputed:
        merged.disputed[ours["name"]] = sorted(disputed)


def _fill(ours: Columns, theirs: Columns, column: str) -> bool:
    """Take their value if there is none here. Returns whether the two agree."""
    ours[column] = ours[column] or theirs[column]
    return theirs[column] in (None, ours[column])


def _join_choices(ours: Columns, theirs: Columns) -> Iterator[str]:
    """Change our row, and name what the two disagree on."""
    if not _fill(ours, theirs, "decision"):
        yield "decision"
    ours["split"] = ours["split"] or theirs["split"]
    if theirs["split_decided"] and not ours["split_decided"]:
        ours |= {"split": theirs["split"], "split_decided": True}
    if theirs["split_decided"] and ours["split"] != theirs["split"]:
        yield "split"
    if theirs["note"] not in ours["note"]:
        ours["note"] = (
            theirs["note"] if ours["note"] in theirs["note"] else f"{ours['note']}\n{theirs['note']}"
        )
    ours["tags"] = json.dumps(sorted({*json.loads(ours["tags"]), *json.loads(theirs["tags"])}))
    ours["subtract"] |= theirs["subtract"]


def _join_checks(
    ours: Columns,
    theirs: Columns,
    pairs: list[tuple[Columns, Columns]],
    only_ours: list[Columns],
    only_theirs: list[Columns],
) -> Iterator[str]:
    """Keep one store's check whole, since its frames share a reference: theirs if it has fixed more."""
    our_fixes, their_fixes = ({fix for pair in pairs for fix in _fixes(pair[side])} for side in (0, 1))
    alike = ours["encoding"] == theirs["encoding"]
    if not alike:
        yield "encoding"
    saw_more = theirs["checked_side"] and (not ours["checked_side"] or (only_theirs and not only_ours))
    newer = their_fixes > our_fixes or (their_fixes == our_fixes and saw_more)
    if take := alike and newer:
        ours |= {column: theirs[column] for column in _SCENE_CHECK}
        for our_frame, their_frame in pairs:
            our_frame |= {column: their_frame[column] for column in _FRAME_CHECK}
    elif their_fixes - our_fixes:
        yield "fix"
    for unseen in only_ours if take else only_theirs:
        if not unseen["lights_off"]:
            # It was registered to the other check's reference, which may be somewhere else.
            unseen |= {"proposed": None, "to_reference": None, "registered": False}
            ours["checked_side"] = None


def _fixes(frame: Columns) -> set[tuple[str, str]]:
    done = [flag.name for flag in read_flags(frame["flags"]) if flag.fixed]
    return {(frame["sha256"], what) for what in [*done, *["registered"] * frame["registered"]]}
