"""Adding scenes and frames. A file is on the disk before the row that names it commits."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from db import catalogue, queries
from db.connection import Connection, now
from db.edits.refresh import refresh
from db.names import first_free, stored_text
from db.pixels.masks import save_mask
from db.records import Frame, Scene
from unshade.errors import UnshadeError

Columns = dict[str, Any]


def free_name(connection: Connection, name: str) -> str:
    return first_free(stored_text(name), lambda free: _name_taken(connection, free))


def add_scene(connection: Connection, row: Columns) -> Scene:
    name = row["name"]
    if not name.strip():
        raise UnshadeError("a scene's name cannot be blank: give it one")
    with connection.transaction():
        if _name_taken(connection, name):
            raise UnshadeError(
                f"{connection.path.name} already has a scene named {name!r}: choose another name"
            )
        scene_id = insert_scene(connection, row | {"created": now()})
        refresh(connection, [scene_id])
        return queries.scenes(connection, [scene_id])[0]


def insert_scene(connection: Connection, row: Columns) -> int:
    """A new scene starts in a group of near-duplicates by itself."""
    scene_id = connection.insert("scenes", row | {"id": None})
    connection.update("scenes", scene_id, {"twin_group": scene_id})
    return scene_id


def update_scene(connection: Connection, scene: Scene, values: Columns) -> Scene:
    with connection.transaction():
        connection.update("scenes", scene.id, values)
        refresh(connection, [scene.id])
        return queries.reload(connection, scene)


def set_encoding(connection: Connection, scene: Scene, encoding: str | None, linear: bool) -> Scene:
    from unshade.files import is_raw

    frames = [frame for frame in scene.all_frames if not is_raw(connection.folder / frame.file)]
    with connection.transaction():
        for frame in frames:
            connection.update("frames", frame.id, {"linear": linear, "proposed": None, "flags": "[]"})
        scene = update_scene(connection, scene, {"encoding": encoding, "checked_side": None})
        catalogue.note(connection, (frame.id for frame in scene.all_frames))
        return scene


def set_imported_mask(connection: Connection, frame: Frame, valid: np.ndarray) -> bool:
    with connection.transaction():
        if (mask := _imported_mask(connection, valid)) == frame.imported_mask:
            return False
        connection.update("frames", frame.id, {"imported_mask": mask})
        connection.update("scenes", frame.scene_id, {"checked_side": None})
        refresh(connection, [frame.scene_id])
        return True


def add_frame(connection: Connection, row: Columns, valid: np.ndarray | None) -> Frame:
    scene_id = row["scene_id"]
    with connection.transaction():
        frame_id = _already_added(connection, row)
        if frame_id is None:
            (frame_id,) = insert_frames(
                connection, scene_id, [row | {"imported_mask": _imported_mask(connection, valid)}]
            )
            if not row["lights_off"]:
                connection.update("scenes", scene_id, {"checked_side": None})
            refresh(connection, [scene_id])
        return queries.frame_by_id(connection, scene_id, frame_id)


def insert_frames(connection: Connection, scene_id: int, rows: Iterable[Columns]) -> list[int]:
    """Each under its own name, which is numbered if the scene has it already. Returns their ids."""
    names = {row["name"] for row in connection.rows("SELECT name FROM frames WHERE scene_id = ?", [scene_id])}
    frame_ids = []
    for row in rows:
        names.add(name := first_free(row["name"], names.__contains__, keep_suffix=True))
        frame_ids.append(connection.insert("frames", row | {"id": None, "scene_id": scene_id, "name": name}))
    catalogue.note(connection, frame_ids)
    return frame_ids


def _already_added(connection: Connection, row: Columns) -> int | None:
    """The id of the frame that is this file under this name. A file of another size is refused."""
    for frame in connection.rows("SELECT * FROM frames WHERE scene_id = ?", [row["scene_id"]]):
        if (frame["width"], frame["height"]) != (row["width"], row["height"]):
            raise UnshadeError(
                f"{row['name']} is {row['width']} x {row['height']}, but {frame['name']} is "
                f"{frame['width']} x {frame['height']}: a scene's frames must have one size"
            )
        if (frame["name"], frame["sha256"]) == (row["name"], row["sha256"]):
            return frame["id"]
    return None


def _imported_mask(connection: Connection, valid: np.ndarray | None) -> str | None:
    return None if valid is None or valid.all() else save_mask(connection, np.logical_not(valid))


def _name_taken(connection: Connection, name: str) -> bool:
    return bool(connection.value("SELECT 1 FROM scenes WHERE name = ?", [name]))
