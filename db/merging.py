"""Bringing another store's scenes into this one."""

import json
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from db.checks import Checks
from db.intake import Intake, first_free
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


class Merging(Intake, Checks):
    def merge(self, other: Intake, on_file: Callable[[int, int], None] = lambda done, total: None) -> Merged:
        """Copy what `other` has and this store lacks, all or nothing. Merging twice adds nothing."""
        self.require_writable()
        if other.path == self.path:
            raise UnshadeError(f"{self.path.name} cannot be merged into itself: name the other store")
        with other.transaction(write=False):
            scenes = [scene for scene in other.scenes() if scene.frames]
            tables = {
                table: [dict(row) for row in other._rows(f"SELECT * FROM {table} ORDER BY rowid")]
                for table in ("scenes", "frames", "masks", "signatures")
            }
        self._copy_originals(other, tables["frames"], on_file)
        with self.transaction():
            return self._merge_rows(scenes, tables)

    def _copy_originals(self, other: Intake, frames: list[Row], on_file: Callable[[int, int], None]) -> None:
        """Also repairs: a file that is missing or damaged here is copied again."""

        def copy(frame: Row) -> None:
            source, expected = other.folder / frame["file"], Original(frame["sha256"], frame["file"])
            if not source.is_file() or self.keep(source, source.name) != expected:
                raise UnshadeError(
                    f"{source} is missing or damaged, so nothing was merged: "
                    f"run `curate verify --db {other.path}`"
                )

        with ThreadPoolExecutor(4) as pool:
            for done, _ in enumerate(pool.map(copy, frames), 1):
                on_file(done, len(frames))

    def _merge_rows(self, scenes: list[Scene], tables: dict[str, list[Row]]) -> Merged:
        merged, ids, groups = Merged(), {}, defaultdict(list)
        rows = {row["id"]: row for row in tables["scenes"]}
        frames_of = defaultdict(list)
        for frame in tables["frames"]:
            frames_of[frame["scene_id"]].append(frame)
        ours = {key: scene for scene in self.scenes() if scene.frames for key in _identities(scene)}
        self.db.conn.executemany(
            "INSERT OR IGNORE INTO masks VALUES (:id, :width, :height, :bits)", tables["masks"]
        )
        for scene in scenes:
            if same := next((ours[key] for key in _identities(scene) if key in ours), None):
                ids[scene.id] = self._join_scene(same, scene, frames_of[scene.id], merged)
            else:
                ids[scene.id] = self._copy_scene(rows[scene.id], frames_of[scene.id], merged)
            groups[scene.group].append(ids[scene.id])
        signatures = [
            (ids[row["scene_id"]], row["signature"]) for row in tables["signatures"] if row["scene_id"] in ids
        ]
        self.db.conn.executemany("INSERT OR IGNORE INTO signatures VALUES (?, ?)", signatures)
        self._settle(ids.values())
        for members in groups.values():
            if len(members) > 1:
                self.link_duplicates(members)
        return merged

    def _copy_scene(self, row: Row, frames: list[Row], merged: Merged) -> int:
        name = self.free_name(row["name"])
        merged.added.append(name)
        if name != row["name"]:
            merged.renamed[row["name"]] = name
        scene_id = self._insert("scenes", row | {"id": None, "name": name})
        self._update("scenes", scene_id, {"twin_group": scene_id})
        for frame in frames:
            self._insert("frames", frame | {"id": None, "scene_id": scene_id})
        return scene_id

    def _join_scene(self, ours: Scene, theirs: Scene, frames: list[Row], merged: Merged) -> int:
        """Take their new frames and tags, and their decisions wherever none was made here."""
        merged.shared.append(ours.name)
        agree = [_agree(ours.decision, theirs.decision), *self._join_frames(ours, theirs, frames)]
        if not all(agree):
            merged.disputed.append(ours.name)
        note = ours.note if theirs.note in ours.note else "\n".join(filter(None, (ours.note, theirs.note)))
        tags = json.dumps(sorted({*ours.tags, *theirs.tags}))
        self._update(
            "scenes", ours.id, {"decision": ours.decision or theirs.decision, "note": note, "tags": tags}
        )
        return ours.id

    def _join_frames(self, ours: Scene, theirs: Scene, frames: list[Row]) -> list[bool]:
        """Says of each frame that both have whether the decisions on it agree."""
        present = self._rows("SELECT * FROM frames WHERE scene_id = ? ORDER BY id", [ours.id])
        unmatched, names, agree = list(present), {row["name"] for row in present}, []
        for frame in frames:
            if not _agree(ours.decision, theirs.decision):
                frame = frame | {"scene_decision": None}
            if same := next((row for row in unmatched if row["sha256"] == frame["sha256"]), None):
                unmatched.remove(same)
                agree.append(_agree(same["decision"], frame["decision"]))
                personal = ("decision", "scene_decision", "painted_mask")
                self._update(
                    "frames", same["id"], {column: same[column] or frame[column] for column in personal}
                )
            else:
                name = first_free(frame["name"], names.__contains__, keep_suffix=True)
                names.add(name)
                # Their check never saw it beside all of our frames.
                self._insert(
                    "frames", frame | {"id": None, "scene_id": ours.id, "name": name, "proposed": None}
                )
                self._update("scenes", ours.id, {"checked_side": None})
        return agree


def _agree(ours: str | None, theirs: str | None) -> bool:
    return not ours or not theirs or ours == theirs


def _identities(scene: Scene) -> list[tuple[object, ...]]:
    """Closest first: the same files, or a copy of one scene that has since gained frames."""
    hashes = frozenset(frame.sha256 for frame in scene.frames)
    return [(hashes, scene.name), (hashes,), (scene.created, scene.frames[0].sha256)]
