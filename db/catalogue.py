"""A plain list, beside the originals, of the frame that each one is. It outlives a lost `scenes.db`.

A line is added after a frame's row has committed. So a file that is listed but has no row was lost
from the index, while one that is not listed was only left by an interrupted command.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from db.connection import Connection
from db.originals import named, stored_files

Entry = dict[str, dict[str, Any]]
"""Columns of "frame" and, where that is known, of "scene"."""

_SCENE = [
    "name",
    "created",
    "source",
    "virtual",
    "details",
    "encoding",
    "balance",
    "orientation",
    "subtract",
    "legacy",
]
_FRAME = [
    "name",
    "sha256",
    "file",
    "width",
    "height",
    "linear",
    "lights_off",
    "settings",
    "light",
    "orientation",
]


def begin(connection: Connection) -> None:
    """Make the list, if the store has none, from what it holds now. A folder left behind is not made anew."""
    left_behind = not connection.folder.is_dir() and connection.value("SELECT 1 FROM frames LIMIT 1")
    if not _path(connection).exists() and not left_behind:
        _append(connection, read(connection))


def note(connection: Connection, frame_ids: Iterable[int]) -> None:
    """List these frames as they now are, once the transaction in progress has committed."""
    entries = _entries(
        connection, "frames.id IN (SELECT value FROM json_each(?))", [json.dumps(list(frame_ids))]
    )
    connection.after_commit(lambda: _append(connection, entries))


def read(connection: Connection) -> list[Entry]:
    """Oldest first. A later line about a frame or a scene corrects an earlier one."""
    if not _path(connection).exists():
        return _entries(connection, "1", []) or _anonymous(connection)
    return [entry for line in _path(connection).read_bytes().splitlines() if (entry := _parse(line))]


def _parse(line: bytes) -> Entry | None:
    """None for a line that is damaged, or that a power cut has left half written."""
    try:
        entry = json.loads(line)
        frame = entry["frame"]
        if entry.keys() == {"frame"}:
            return entry if isinstance(frame["file"], str) else None
        whole = list(entry["scene"]) == _SCENE and list(frame) == _FRAME
        return entry if whole and named(frame["sha256"], frame["file"]).file == frame["file"] else None
    except (ValueError, KeyError, TypeError):
        return None


def _path(connection: Connection) -> Path:
    return connection.folder / "catalogue.jsonl"


def _anonymous(connection: Connection) -> list[Entry]:
    """Originals beside an empty index have lost theirs, and nothing says any more what they were."""
    return [{"frame": {"file": file}} for file in stored_files(connection.folder)]


def _entries(connection: Connection, condition: str, values: list[str]) -> list[Entry]:
    columns = [*(f"scenes.{name}" for name in _SCENE), *(f"frames.{name}" for name in _FRAME)]
    joined = "frames JOIN scenes ON scenes.id = scene_id"
    rows = connection.rows(
        f"SELECT {', '.join(columns)} FROM {joined} WHERE {condition} ORDER BY frames.id", values
    )
    return [
        {
            "scene": dict(zip(_SCENE, row, strict=False)),
            "frame": dict(zip(_FRAME, row[len(_SCENE) :], strict=True)),
        }
        for row in rows
    ]


def _append(connection: Connection, entries: list[Entry]) -> None:
    # The frames are saved already, and a disk too full for this line must not say otherwise.
    with suppress(OSError):
        connection.folder.mkdir(exist_ok=True)
        with _path(connection).open("ab", buffering=0) as file:
            file.write("".join(f"\n{json.dumps(entry)}" for entry in entries).encode())
