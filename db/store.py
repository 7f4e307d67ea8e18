"""The store's whole interface. The work is done by the modules beside this one."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from db import catalogue, merging, originals, queries, recovering, verifying
from db.connection import Connection, is_lost
from db.edits import checks, decisions, intake, runs
from db.names import stored_tags, stored_text
from db.pixels.frames import Pixels
from db.records import Decision, Frame, Original, Outline, Run, Scene, SceneCheck, Split, Status, Working
from db.undo import History, Undone
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE

if TYPE_CHECKING:
    from unshade.files import Photo

OnFile = Callable[[int, int], None]
"""Told how many files are done, and how many there are."""


class Store:
    """`scenes.db` and the folder `scenes.files` beside it. Get one from `Store.open(path)`.

    It can be shared between threads and sent to other processes.
    """

    def __init__(self, connection: Connection, working_side: int, history: History | None = None) -> None:
        self.connection = connection
        self.path, self.folder, self.read_only = connection.path, connection.folder, connection.read_only
        self._history = history or History(connection)
        self._pixels = Pixels(connection, working_side)

    @classmethod
    def open(
        cls,
        path: Path | str,
        *,
        create: bool = False,
        rebuild: bool = False,
        read_only: bool = False,
        query_only: bool = False,
        working_side: int = WORKING_SIDE,
    ) -> Self:
        """Open the store at `path`. An older format is brought up to date, unless it is only read.

        `read_only` writes nothing in the store. `query_only` spares only the index: frames are cached in
        the store as usual, and `require_writable` still says whether another command could write.

        A store that `is_lost` is refused, even with `create`. Only `rebuild` starts its index again.
        """
        connection = Connection.open(path, create, read_only, query_only, rebuild)
        if not connection.query_only:
            catalogue.begin(connection)
        return cls(connection, working_side)

    @staticmethod
    def is_lost(path: Path) -> bool:
        """Whether this file is missing or empty, although the folder beside it holds photographs."""
        return is_lost(path.resolve())

    @staticmethod
    def exists(path: Path) -> bool:
        """Whether there is a store here, even a lost one."""
        return path.exists() or Store.is_lost(path)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.connection, self.working_side)

    @property
    def working_side(self) -> int:
        """The long side, in pixels, at which frames are decoded and checked."""
        return self._pixels.side

    @working_side.setter
    def working_side(self, side: int) -> None:
        self._pixels.side = side

    def at_size(self, working_side: int) -> Self:
        """This store, with its connections and its steps of undo, at another working size."""
        return type(self)(self.connection, working_side, self._history)

    def with_history(self, name: str) -> Self:
        """This store, with undo and redo reaching only the steps that this login makes under that name."""
        return type(self)(self.connection, self.working_side, History(self.connection, name))

    def require_writable(self) -> None:
        self.connection.require_writable()

    def transaction(self, *, write: bool = True) -> AbstractContextManager[None]:
        """All or nothing; an inner one joins the outer. Others wait meanwhile, so keep it short."""
        return self.connection.transaction(write=write)

    # Finding scenes

    def scenes(self, ids: Iterable[int] | None = None) -> list[Scene]:
        """Every scene, or those with these ids, oldest first."""
        return queries.scenes(self.connection, ids)

    def find(self, name: str) -> Scene | None:
        return queries.find(self.connection, name)

    def scene(self, name: str) -> Scene:
        if scene := self.find(name):
            return scene
        raise UnshadeError(f"no scene named {name!r} in {self.path.name}: `curate list` shows them")

    def reload(self, scene: Scene) -> Scene:
        """The scene as it stands now."""
        return queries.reload(self.connection, scene)

    def scenes_holding(self, sha256: str) -> list[Scene]:
        return queries.scenes_holding(self.connection, sha256)

    def unchecked_scenes(self) -> list[Scene]:
        """Those with a frame that no check has seen, at this store's working size at least."""
        return queries.unchecked_scenes(self.connection, self.working_side)

    def accepted_scenes(self) -> list[Scene]:
        """What training and export may use: accepted scenes, each with only its accepted frames."""
        return queries.accepted_scenes(self.connection, self.working_side)

    def revision(self) -> int:
        """Every later change to a scene gives that scene a higher revision than this."""
        return queries.revision(self.connection)

    def outlines(self, after_revision: int = 0) -> list[Outline]:
        """Every scene, oldest first, or those that have changed since `revision()` said this."""
        return queries.outlines(self.connection, after_revision)

    def matching(
        self, status: str | None = None, flag: str | None = None, tag: str | None = None
    ) -> list[Outline]:
        """The scenes that have all that is given."""
        return [
            outline
            for outline in self.outlines()
            if status in (None, outline.status)
            and flag in (None, *outline.flags)
            and (tag is None or stored_text(tag) in outline.tags)
        ]

    def frame_counts(self) -> Counter[Status]:
        """How many lit frames have each status."""
        return queries.frame_counts(self.connection)

    def signatures(self, after_revision: int = 0) -> dict[int, bytes]:
        """Checked scenes' signatures by scene id: all, or those changed since `revision()` said this."""
        return queries.signatures(self.connection, after_revision)

    def twins(self, scene: Scene) -> list[str]:
        """The names of its near-duplicates."""
        return queries.twins(self.connection, scene)

    # Pixels

    def original(self, frame: Frame | Original) -> Path:
        """Where the untouched file lies. Read it; never write it."""
        return self.folder / frame.file

    def decode(self, frame: Frame, *, full_size: bool = False) -> "Photo":
        """From the original, which must be intact, with what its file says. Nothing is cached."""
        return self._pixels.decode(frame, full_size)

    def working(self, frame: Frame) -> Working:
        """The frame at the working size, unregistered. Decoded once, then read from the cache."""
        return self._pixels.working(frame)

    def prime(self, frame: Frame, photo: "Photo") -> Working:
        """Cache a decode already made: `read_photo` with `frame.decoding`, at the working size."""
        return self._pixels.prime(frame, photo)

    def excluded(self, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        """What a person, or else the check, has masked out, in the frame's own coordinates."""
        return self._pixels.excluded(frame, shape)

    def aligned(self, frame: Frame, *, full_size: bool = False) -> Working:
        """`prepared`, with clipped pixels told apart from masked ones. Full size is never cached."""
        return self._pixels.aligned(frame, full_size)

    def prepared(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        """Linear (H, W, 3) pixels in the scene's coordinates, and the (H, W) mask of those to trust.

        Masked, clipped and transparent pixels are not valid, nor those that registration brings in
        from beyond the edge. The lights-off frame is subtracted if the scene asks for that.
        """
        pixels, clipped, valid = self.aligned(frame)
        return pixels, valid & ~clipped

    # Adding scenes and frames

    def free_name(self, name: str) -> str:
        """`name`, numbered if a scene already has it."""
        return intake.free_name(self.connection, name)

    def add_scene(
        self,
        name: str,
        *,
        virtual: bool = False,
        source: str | None = None,
        encoding: str | None = None,
        balance: Sequence[float] | None = None,
        orientation: int | None = None,
        legacy: bool = False,
        subtract: bool = False,
        split: Split | None = None,
        tags: Iterable[str] = (),
        details: dict[str, Any] | None = None,
    ) -> Scene:
        """Start a scene. All its frames are decoded with this encoding, balance and orientation.

        With `subtract`, its lights-off frame is taken from the others. `details` is any JSON.
        """
        gains = None if balance is None else [float(gain) for gain in balance]
        row = {"name": stored_text(name), "virtual": virtual, "source": source and stored_text(source)}
        row |= {
            "encoding": encoding,
            "balance": json.dumps(gains),
            "orientation": orientation,
            "legacy": legacy,
        }
        row |= {"subtract": subtract, "split": split, "details": json.dumps(details or {})}
        row |= {"tags": json.dumps(sorted(stored_tags(tags)))}
        return intake.add_scene(self.connection, row)

    def update_scene(self, scene: Scene, details: dict[str, Any], *, subtract: bool = False) -> Scene:
        """Replace its details. Subtraction can be switched on, and then stays on."""
        values = {"details": json.dumps(details)} | ({"subtract": True} if subtract else {})
        return intake.update_scene(self.connection, scene, values)

    def set_encoding(self, scene: Scene, encoding: str | None, linear: bool) -> Scene:
        """Decode a scene in another way, which calls for a new check. RAW frames are always linear."""
        return intake.set_encoding(self.connection, scene, encoding, linear)

    def keep(self, source: Path | bytes, name: str) -> Original:
        """Copy a file into the store's folder, durably. It takes no lock, so threads can overlap it."""
        self.require_writable()
        return originals.keep(self.folder, source, name)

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
        accepted: bool = False,
    ) -> Frame:
        """Save a frame; once this returns, no crash loses it.

        `size` is the upright full width and height, `valid` a mask of any size that came with the
        file, and `orientation` an exception to the scene's. The same file under the same name is
        added once; another file under that name is numbered. `accepted` is for a frame of an export,
        which is registered already and which a person had accepted.
        """
        original = source if isinstance(source, Original) else self.keep(source, name)
        row = {"scene_id": scene.id, **original._asdict(), "width": int(size[0]), "height": int(size[1])}
        row |= {"linear": bool(linear), "light": light, "lights_off": lights_off, "orientation": orientation}
        row |= {"name": stored_text(name), "settings": json.dumps(settings or {}, default=str)}
        if accepted:
            row |= {"decision": "accepted", "to_reference": json.dumps(np.eye(3).tolist())}
        return intake.add_frame(self.connection, row, valid)

    def restore(self, frame: Frame, source: Path) -> bool:
        """Replace the frame's original with this copy of it, if it is missing or damaged. Says if it was."""
        return bool(originals.fault(self.folder, frame)) and self.keep(source, frame.file).file == frame.file

    def set_imported_mask(self, frame: Frame, valid: np.ndarray) -> bool:
        """Give a frame the mask that came with it. Says if that is a change, which calls for a new check."""
        return intake.set_imported_mask(self.connection, frame, valid)

    def import_lock(self) -> AbstractContextManager[object]:
        """Hold it from looking for a folder's scene until that is saved, so that two imports make one."""
        from filelock import FileLock

        return FileLock(self.folder / "import.lock")

    def set_aside(self, frame: Frame) -> None:
        """Reject a frame that is being shot again. This is part of shooting, so no undo takes it back."""
        decisions.set_aside(self.connection, frame)

    # What the checks found

    def record_check(self, scene: Scene, check: SceneCheck) -> Scene:
        """Store a check made at this store's working size. Returns the scene as it now stands.

        The check is dropped if `changed_since(scene)`, so that it never overwrites later work.
        """
        return checks.record_check(self.connection, scene, check, self.working_side)

    def changed_since(self, scene: Scene) -> bool:
        """Whether its encoding, masks, fix or check have changed since this record of it was read."""
        return checks.changed_since(self.connection, scene)

    def record_fix(self, scene: Scene, check: SceneCheck) -> Scene:
        """Store the check that followed a fix, as one step of undo. Refused if `changed_since(scene)`."""
        return checks.record_fix(self._history, scene, check, self.working_side)

    def link_duplicates(self, scene_ids: Iterable[int]) -> None:
        """Keep these scenes, and any already linked to them, on one side of the split."""
        checks.link_duplicates(self.connection, scene_ids)

    # What a person decides. Each call is one step of undo.

    def decide(self, scenes: Sequence[Scene], decision: Decision) -> None:
        """Accept or reject scenes, with the frames that these records hold and no later ones.

        A frame that was rejected by itself stays so.
        """
        decisions.decide(self._history, scenes, decision)
        if decision == "rejected":
            self._pixels.cache.forget([frame for scene in scenes for frame in scene.all_frames])

    def decide_frames(self, frames: Sequence[Frame], decision: Decision | None) -> None:
        """Accept or reject single frames; None leaves them to their scene and its check again."""
        decisions.decide_frames(self._history, frames, decision)

    def tag(self, scenes: Sequence[Scene], add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        decisions.tag(self._history, scenes, add, remove)

    def set_note(self, scene: Scene, note: str) -> None:
        decisions.set_note(self._history, scene, note)

    def set_split(self, scenes: Sequence[Scene], split: Split) -> list[Scene]:
        """Move scenes to one side, and their near-duplicates with them. Returns them all."""
        return decisions.set_split(self._history, scenes, split)

    def paint_mask(self, frame: Frame, excluded: np.ndarray | None) -> None:
        """Replace the check's mask with a person's, in the frame's own coordinates. None goes back."""
        decisions.paint_mask(self._history, frame, excluded)

    def one_step(self, label: str) -> AbstractContextManager[None]:
        """Make what the block does one step of undo, without holding the lock meanwhile."""
        return self._history.one_step(label)

    def undo(self) -> Undone | None:
        """Take back the latest decision, fix, mask, tag, note or move. None if there is none.

        A store that has made steps reaches only those. A newly opened one reaches all of this login's.
        """
        return self._history.undo()

    def redo(self) -> Undone | None:
        """Make again the step that was last undone, unless a new one has been made since."""
        return self._history.redo()

    def last_action(self) -> str | None:
        """What `undo` would take back."""
        return self._history.next_label(forwards=False)

    def next_redo(self) -> str | None:
        """What `redo` would make again."""
        return self._history.next_label(forwards=True)

    # The store as a whole

    def record_run(self, path: Path, details: dict[str, Any]) -> None:
        """Note a run, or add to the details of one noted before. A read-only store notes nothing."""
        runs.record_run(self.connection, path, details)

    def runs(self) -> list[Run]:
        return runs.runs(self.connection)

    def merge(self, other: "Store", on_file: OnFile = lambda done, total: None) -> merging.Merged:
        """Copy what `other` has and this store lacks, all or nothing. Merging twice adds nothing."""
        return merging.merge(self.connection, other.connection, on_file)

    def verify(self, on_file: OnFile = lambda done, total: None) -> verifying.Verification:
        """Look for damage, and change nothing."""
        return verifying.verify(self.connection, on_file)

    def recover(self) -> recovering.Recovered:
        """Make scenes again of the originals that the index has lost. They come back unchecked."""
        return recovering.recover(self.connection)
