"""Finding scenes, and turning their rows into records."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from sqlite3 import Row
from typing import Any, cast

from db.connection import Connection
from db.records import FEWEST_FRAMES, Decoding, Flag, Frame, Scene
from db.status import frame_status
from db.text import stored_text
from unshade.errors import UnshadeError


class Reading(Connection):
    def scenes(self, ids: Iterable[int] | None = None) -> list[Scene]:
        """Every scene, or those with these ids, oldest first."""
        if ids is None:
            return self._scenes_where("1")
        return self._scenes_where("id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])

    def find(self, name: str) -> Scene | None:
        return next(iter(self._scenes_where("name = ?", [stored_text(name)])), None)

    def scene(self, name: str) -> Scene:
        if scene := self.find(name):
            return scene
        raise UnshadeError(f"no scene named {name!r} in {self.path.name}: `curate list` shows them")

    def reload(self, scene: Scene) -> Scene:
        """The scene as it stands now."""
        return self.scenes([scene.id])[0]

    def scenes_holding(self, sha256: str) -> list[Scene]:
        return self._scenes_where("id IN (SELECT scene_id FROM frames WHERE sha256 = ?)", [sha256])

    def unchecked_scenes(self) -> list[Scene]:
        """Those with a frame that no check has seen, at this store's working size at least."""
        larger = "SELECT 1 FROM frames WHERE scene_id = scenes.id AND max(width, height) > checked_side"
        unseen = f"checked_side IS NULL OR status = 'unchecked' OR (checked_side < ? AND EXISTS ({larger}))"
        return [scene for scene in self._scenes_where(unseen, [self.working_side]) if scene.frames]

    def accepted_scenes(self) -> list[Scene]:
        """What training and export may use: accepted scenes, each with only its accepted frames."""
        usable = []
        for scene in self._scenes_where("status = 'accepted'"):
            frames = tuple(frame for frame in scene.frames if frame.status == "accepted")
            if len(frames) >= FEWEST_FRAMES:
                self._require_check_at_size(scene)
                usable.append(replace(scene, frames=frames))
        return usable

    def _require_check_at_size(self, scene: Scene) -> None:
        if scene.checked_side and scene.checked_side < min(self.working_side, max(scene.frames[0].size)):
            raise UnshadeError(
                f"scene {scene.name!r} was checked at {scene.checked_side} px only: "
                f"run `curate check --size {self.working_side}` first"
            )

    def _frame_by_id(self, scene_id: int, frame_id: int) -> Frame:
        scene = self._rows("SELECT * FROM scenes WHERE id = ?", [scene_id])[0]
        with_ambient = (
            "SELECT * FROM frames WHERE scene_id = ? AND (id = ? OR lights_off AND id < ?) ORDER BY id"
        )
        partial = _scene(scene, self._rows(with_ambient, [scene_id, frame_id, frame_id]))
        return partial.frames[0] if partial.frames else cast(Frame, partial.lights_off)

    def _scenes_where(self, condition: str, parameters: Sequence[Any] = ()) -> list[Scene]:
        with self.transaction(write=False):
            scenes = self._rows(f"SELECT * FROM scenes WHERE {condition} ORDER BY id", parameters)
            ids = json.dumps([scene["id"] for scene in scenes])
            frames = self._rows(
                "SELECT * FROM frames WHERE scene_id IN (SELECT value FROM json_each(?)) ORDER BY id", [ids]
            )
        frames_of = defaultdict(list)
        for frame in frames:
            frames_of[frame["scene_id"]].append(frame)
        return [_scene(scene, frames_of[scene["id"]]) for scene in scenes]


def _flags(text: str) -> tuple[Flag, ...]:
    return () if text == "[]" else tuple(Flag(*fields) for fields in json.loads(text))


def _scene(row: Row, frames: list[Row]) -> Scene:
    balance = json.loads(row["balance"])
    decoding = Decoding(row["encoding"], tuple(balance) if balance else None, row["orientation"])
    lights_off = next((_frame(frame, decoding, None) for frame in frames[::-1] if frame["lights_off"]), None)
    ambient = _ambient(lights_off, frames, decoding) if row["subtract"] and lights_off else None
    return Scene(
        id=row["id"],
        name=row["name"],
        status=row["status"],
        decision=row["decision"],
        virtual=bool(row["virtual"]),
        source=row["source"],
        created=row["created"],
        decoding=decoding,
        details=json.loads(row["details"]),
        frames=tuple(_frame(frame, decoding, ambient) for frame in frames if not frame["lights_off"]),
        lights_off=lights_off,
        flags=_flags(row["flags"]),
        severity=row["severity"],
        tolerance=row["tolerance"],
        checked_side=row["checked_side"],
        split=row["split"],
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
    flags = _flags(row["flags"])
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
