"""Adding scenes and frames. A file is on the disk before the row that names it commits."""

from typing import Any

import numpy as np

from db import queries
from db.connection import Connection, now
from db.edits.refresh import refresh
from db.names import first_free, stored_text
from db.pixels.masks import save_mask
from db.records import Frame, Scene
from unshade.errors import UnshadeError

Row = dict[str, Any]


def free_name(connection: Connection, name: str) -> str:
    return first_free(stored_text(name), lambda free: _name_taken(connection, free))


def add_scene(connection: Connection, row: Row) -> Scene:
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


def insert_scene(connection: Connection, row: Row) -> int:
    """A new scene starts in a group of near-duplicates by itself."""
    scene_id = connection.insert("scenes", row)
    connection.update("scenes", scene_id, {"twin_group": scene_id})
    return scene_id


def update_scene(connection: Connection, scene: Scene, values: Row) -> Scene:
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
        return update_scene(connection, scene, {"encoding": encoding, "checked_side": None})


def add_frame(connection: Connection, row: Row, name: str, valid: np.ndarray | None) -> Frame:
    with connection.transaction():
        if valid is not None and not valid.all():
            row["imported_mask"] = save_mask(connection, np.logical_not(valid))
        return queries.frame_by_id(connection, row["scene_id"], _insert_frame(connection, row, name))


def _insert_frame(connection: Connection, row: Row, name: str) -> int:
    scene_id = row["scene_id"]
    present = connection.rows("SELECT * FROM frames WHERE scene_id = ?", [scene_id])
    for frame in present:
        if (frame["width"], frame["height"]) != (row["width"], row["height"]):
            raise UnshadeError(
                f"{name} is {row['width']} x {row['height']}, but {frame['name']} is "
                f"{frame['width']} x {frame['height']}: a scene's frames must have one size"
            )
        if (frame["name"], frame["sha256"]) == (name, row["sha256"]):
            return frame["id"]
    name = first_free(name, {frame["name"] for frame in present}.__contains__, keep_suffix=True)
    frame_id = connection.insert("frames", row | {"name": name})
    if not row["lights_off"]:
        connection.update("scenes", scene_id, {"checked_side": None})
    refresh(connection, [scene_id])
    return frame_id


def _name_taken(connection: Connection, name: str) -> bool:
    return bool(connection.value("SELECT 1 FROM scenes WHERE name = ?", [name]))
