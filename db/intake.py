"""Adding scenes and frames. A file is on the disk before the row that names it commits."""

import hashlib
import itertools
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from db.connection import now
from db.masks import Masks
from db.reading import Reading
from db.records import Frame, Original, Scene, Split
from db.settling import Settling
from db.text import stored_text
from db.verifying import file_hash
from unshade.atomic import atomic_path
from unshade.errors import UnshadeError


def first_free(name: str, taken: Callable[[str], bool], *, keep_suffix: bool = False) -> str:
    """The first of desk, desk-2, desk-3... that is not taken."""
    suffix = PurePath(name).suffix if keep_suffix else ""
    numbered = (f"{name.removesuffix(suffix)}-{number}{suffix}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if not taken(free))


class Intake(Reading, Settling, Masks):
    def free_name(self, name: str) -> str:
        """`name`, numbered if a scene already has it."""
        return first_free(stored_text(name), self._name_taken)

    def add_scene(
        self,
        name: str,
        *,
        virtual: bool = False,
        source: str | None = None,
        encoding: str | None = None,
        balance: Sequence[float] | None = None,
        orientation: int | None = None,
        subtract: bool = False,
        split: Split | None = None,
        details: dict[str, Any] | None = None,
    ) -> Scene:
        """Start a scene. All its frames are decoded with this encoding, balance and orientation.

        With `subtract`, its lights-off frame is taken from the others. `details` is any JSON.
        """
        name = stored_text(name)
        if not name.strip():
            raise UnshadeError("a scene's name cannot be blank: give it one")
        row = {"name": name, "created": now(), "virtual": virtual, "source": source and stored_text(source)}
        row |= {"encoding": encoding, "balance": _balance(balance), "orientation": orientation}
        row |= {"subtract": subtract, "split": split, "details": json.dumps(details or {})}
        with self.transaction():
            if self._name_taken(name):
                raise UnshadeError(
                    f"{self.path.name} already has a scene named {name!r}: choose another name"
                )
            scene_id = self._insert("scenes", row)
            self._update("scenes", scene_id, {"twin_group": scene_id})
            self._settle([scene_id])
            return self.scenes([scene_id])[0]

    def update_scene(self, scene: Scene, details: dict[str, Any], *, subtract: bool = False) -> Scene:
        """Replace its details. Subtraction can be switched on, and then stays on."""
        values = {"details": json.dumps(details)} | ({"subtract": True} if subtract else {})
        with self.transaction():
            self._update("scenes", scene.id, values)
            self._settle([scene.id])
            return self.reload(scene)

    def set_encoding(self, scene: Scene, encoding: str | None, linear: bool) -> Scene:
        """Decode a scene in another way, which calls for a new check. RAW frames are always linear."""
        from unshade.files import is_raw

        frames = [
            frame for frame in (*scene.frames, scene.lights_off) if frame and not is_raw(self.original(frame))
        ]
        with self.transaction():
            self._update("scenes", scene.id, {"encoding": encoding, "checked_side": None})
            for frame in frames:
                self._update("frames", frame.id, {"linear": linear, "proposed": None, "flags": "[]"})
            self._settle([scene.id])
            return self.reload(scene)

    def keep(self, source: Path | bytes, name: str) -> Original:
        """Copy a file into the store's folder, durably. It takes no lock, so threads can overlap it."""
        self.require_writable()
        content = source.read_bytes() if isinstance(source, Path) else source
        sha256 = hashlib.sha256(content).hexdigest()
        suffix = re.search(r"\.[a-z0-9]{1,8}\Z|\Z", name.lower())
        original = Original(sha256, f"originals/{sha256}{suffix[0] if suffix else ''}")
        target = self.folder / original.file
        if not target.exists() or file_hash(target) != sha256:
            with atomic_path(target) as scratch:
                scratch.write_bytes(content)
        return original

    def original(self, frame: Frame | Original) -> Path:
        """Where the untouched file lies. Read it; never write it."""
        return self.folder / frame.file

    def add_frame(
        self,
        scene: Scene,
        source: Path | bytes | Original,
        name: str,
        *,
        size: tuple[int, int],
        linear: bool = True,
        settings: dict[str, Any] | None = None,
        light: int | None = None,
        lights_off: bool = False,
        valid: np.ndarray | None = None,
        orientation: int | None = None,
    ) -> Frame:
        """Save a frame; once this returns, no crash loses it.

        `size` is the upright full width and height, `valid` a mask of any size that came with the
        file, and `orientation` an exception to the scene's. The same file under the same name is
        added once; another file under that name is numbered.
        """
        original = source if isinstance(source, Original) else self.keep(source, name)
        row = {"scene_id": scene.id, **original._asdict(), "width": int(size[0]), "height": int(size[1])}
        row |= {"linear": bool(linear), "light": light, "lights_off": lights_off, "orientation": orientation}
        row |= {"settings": json.dumps(settings or {}, default=str)}
        with self.transaction():
            if valid is not None and not valid.all():
                row["imported_mask"] = self._keep_mask(np.logical_not(valid))
            frame_id = self._insert_frame(row, stored_text(name))
            return self._frame_by_id(scene.id, frame_id)

    def _insert_frame(self, row: dict[str, Any], name: str) -> int:
        scene_id = row["scene_id"]
        present = self._rows("SELECT * FROM frames WHERE scene_id = ?", [scene_id])
        for frame in present:
            if (frame["width"], frame["height"]) != (row["width"], row["height"]):
                raise UnshadeError(
                    f"{name} is {row['width']} x {row['height']}, but {frame['name']} is "
                    f"{frame['width']} x {frame['height']}: a scene's frames must have one size"
                )
            if (frame["name"], frame["sha256"]) == (name, row["sha256"]):
                return frame["id"]
        name = first_free(name, {frame["name"] for frame in present}.__contains__, keep_suffix=True)
        frame_id = self._insert("frames", row | {"name": name})
        if not row["lights_off"]:
            self._update("scenes", scene_id, {"checked_side": None})
        self._settle([scene_id])
        return frame_id

    def _name_taken(self, name: str) -> bool:
        return bool(self._value("SELECT 1 FROM scenes WHERE name = ?", [name]))


def _balance(balance: Sequence[float] | None) -> str:
    return json.dumps(None if balance is None else [float(gain) for gain in balance])
