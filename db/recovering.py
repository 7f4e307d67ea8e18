"""Giving originals back the rows that `scenes.db` has lost, from the catalogue."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from db import catalogue
from db.connection import Connection
from db.edits.intake import Columns, free_name, insert_frames, insert_scene
from db.edits.refresh import refresh
from db.originals import stored_files


class Recovered(NamedTuple):
    scene_ids: list[int]
    """The scenes that were made again, or that got frames back."""
    unknown: list[Path]
    """Originals whose scene is recorded nowhere."""


def recover(connection: Connection) -> Recovered:
    with connection.transaction():
        indexed = {row["file"] for row in connection.rows("SELECT file FROM frames")}
        strays = set(stored_files(connection.folder)) - indexed
        entries, scene_ids = catalogue.read(connection), []
        for scene, frames in _listed_scenes(entries):
            if any(frame["file"] in strays for frame in frames):
                scene_ids.append(_restore(connection, scene, frames))
        refresh(connection, scene_ids)
    listed = {entry["frame"]["file"] for entry in entries}
    placed = {entry["frame"]["file"] for entry in entries if "scene" in entry}
    return Recovered(scene_ids, [connection.folder / file for file in sorted((strays & listed) - placed)])


def _listed_scenes(entries: list[catalogue.Entry]) -> list[tuple[Columns, list[Columns]]]:
    scenes, frames = {}, defaultdict[tuple[str, str], dict[str, Columns]](dict)
    for entry in entries:
        if scene := entry.get("scene"):
            key = scene["name"], scene["created"]
            scenes[key] = scene
            frames[key][entry["frame"]["name"]] = entry["frame"]
    return [(scene, list(frames[key].values())) for key, scene in scenes.items()]


def _restore(connection: Connection, scene: Columns, frames: list[Columns]) -> int:
    """An older copy of the index may still have the scene, with some of its frames."""
    same = "SELECT id FROM scenes WHERE name = ? AND created = ?"
    scene_id = connection.value(same, [scene["name"], scene["created"]]) or insert_scene(
        connection, scene | {"name": free_name(connection, scene["name"])}
    )
    held = {row["file"] for row in connection.rows("SELECT file FROM frames WHERE scene_id = ?", [scene_id])}
    insert_frames(connection, scene_id, [frame for frame in frames if frame["file"] not in held])
    connection.update("scenes", scene_id, {"checked_side": None})
    return scene_id
