"""Checking a store's rows, and its files against their hashes."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from db import catalogue
from db.connection import Connection
from db.originals import fault
from db.pixels.masks import mask_id
from db.records import Original
from db.status import STATUS_COLUMNS, frame_status, scene_status

_FILES_PER_TASK = 16


class Verification(NamedTuple):
    files: int
    problems: list[str]
    leftovers: list[Path]
    """Files that never became frames, because a command was interrupted. They do no harm."""


def verify(connection: Connection, on_file: Callable[[int, int], None]) -> Verification:
    # Read before the rows, so that a frame which is being added is not taken for a lost one.
    listed = {entry["frame"]["file"] for entry in catalogue.read(connection)}
    problems = list(_row_problems(connection))
    frames = connection.rows(
        "SELECT scenes.name AS scene, frames.name, file, sha256 FROM frames "
        "JOIN scenes ON scenes.id = scene_id ORDER BY frames.id"
    )
    folder, indexed = connection.folder, {row["file"]: Original(row["sha256"], row["file"]) for row in frames}
    if indexed and not folder.is_dir():
        return Verification(0, [*problems, f"the folder {folder} is missing: move it with the store"], [])
    faults = _faults(folder, list(indexed.values()), on_file)
    problems += [
        f"{name} of {scene}: {folder.name}/{file} {faults[file]}"
        for scene, name, file, _ in frames
        if faults[file]
    ]
    strays = {f"originals/{path.name}" for path in folder.glob("originals/*")} - indexed.keys()
    if lost := strays & listed:
        problems.append(
            f"{connection.path.name} has lost the record of {len(lost):,} of the originals in {folder.name}: "
            "restore it from a backup, or run `curate recover`"
        )
    return Verification(len(indexed), problems, [folder / file for file in sorted(strays - lost)])


def _faults(
    folder: Path, files: list[Original], on_file: Callable[[int, int], None]
) -> dict[str, str | None]:
    def read(start: int) -> dict[str, str | None]:
        return {original.file: fault(folder, original) for original in files[start : start + _FILES_PER_TASK]}

    faults = {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for found in pool.map(read, range(0, len(files), _FILES_PER_TASK)):
            faults.update(found)
            on_file(len(faults), len(files))
    return faults


def _row_problems(connection: Connection) -> Iterator[str]:
    if not connection.path.stat().st_size:
        yield f"{connection.path.name} is an empty file: restore it from a backup"
    yield from (
        f"{connection.path.name}: {row[0]}"
        for row in connection.rows("PRAGMA integrity_check")
        if row[0] != "ok"
    )
    for table, row_id, parent, _ in connection.rows("PRAGMA foreign_key_check"):
        yield f"row {row_id} of {table} names a row of {parent} that is not there"
    for name, *content in connection.rows("SELECT id, width, height, bits FROM masks"):
        if mask_id(*content) != name:
            yield f"mask {name} is damaged"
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
