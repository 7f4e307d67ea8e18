"""Checking a store's rows, and its files against their hashes."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from db.connection import Connection
from db.originals import file_hash
from db.pixels.masks import mask_id
from db.status import STATUS_COLUMNS, frame_status, scene_status

BATCH = 16


class Verification(NamedTuple):
    files: int
    problems: list[str]
    strays: list[Path]
    """Files that no row names, as an interrupted import leaves. They do no harm."""


def verify(connection: Connection, on_file: Callable[[int, int], None]) -> Verification:
    """Look for damage, and change nothing."""
    problems = list(_row_problems(connection))
    frames = connection.rows(
        "SELECT scenes.name AS scene, frames.name, file, sha256 FROM frames "
        "JOIN scenes ON scenes.id = scene_id ORDER BY frames.id"
    )
    hashes = {frame["file"]: frame["sha256"] for frame in frames}
    if hashes and not connection.folder.is_dir():
        return Verification(
            0, [*problems, f"the folder {connection.folder} is missing: move it with the store"], []
        )
    faults = _faults(connection, hashes, on_file)
    for scene, name, file, _ in frames:
        if faults[file]:
            problems.append(f"{name} of {scene}: {connection.folder.name}/{file} {faults[file]}")
    strays = [
        path for path in connection.folder.glob("originals/*") if f"originals/{path.name}" not in hashes
    ]
    return Verification(len(hashes), problems, strays)


def _faults(
    connection: Connection, hashes: dict[str, str], on_file: Callable[[int, int], None]
) -> dict[str, str | None]:
    def read(files: list[str]) -> dict[str, str | None]:
        return {file: _fault(connection, file, hashes[file]) for file in files}

    files, faults = list(hashes), {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for found in pool.map(read, (files[start : start + BATCH] for start in range(0, len(files), BATCH))):
            faults.update(found)
            on_file(len(faults), len(files))
    return faults


def _fault(connection: Connection, file: str, sha256: str) -> str | None:
    try:
        return None if file_hash(connection.folder / file) == sha256 else "has changed"
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def _row_problems(connection: Connection) -> Iterator[str]:
    yield from (
        f"{connection.path.name}: {row[0]}"
        for row in connection.rows("PRAGMA integrity_check")
        if row[0] != "ok"
    )
    for table, row_id, parent, _ in connection.rows("PRAGMA foreign_key_check"):
        yield f"row {row_id} of {table} names a row of {parent} that is not there"
    for name, *content in connection.rows("SELECT id, width, height, bits FROM masks"):
        if mask_id(*content) != name:
            yield f"mask {name} has changed"
    yield from _status_problems(connection)


def _status_problems(connection: Connection) -> Iterator[str]:
    with connection.transaction(write=False):
        scenes = connection.rows("SELECT id, name, decision, status FROM scenes")
        frames = connection.rows(f"SELECT scene_id, {STATUS_COLUMNS} FROM frames WHERE NOT lights_off")
    statuses = defaultdict(list)
    for frame in frames:
        statuses[frame["scene_id"]].append(frame_status(frame))
    for scene_id, name, decision, status in scenes:
        if scene_status(decision, statuses[scene_id]) != status:
            yield f"the status of {name} does not follow from its frames"
