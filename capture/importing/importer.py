"""Bringing one batch of files into the store."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from capture.importing.agreement import Decoded, Standard, decode_first, decode_to, most_typical_first
from capture.importing.folders import Batch, Complain
from capture.importing.layouts import Shot
from capture.importing.recognising import earlier_import
from capture.importing.saving import save_frames
from capture.importing.workers import WORKERS, successes
from db import Original, Scene, Store
from db.originals import file_hash
from db.records import FEWEST_FRAMES, Decoding
from unshade.errors import UnshadeError
from unshade.files import NEEDS_ENCODING, Header, read_header
from unshade.image.resize import WORKING_SIDE

_FRAMES_PER_COMMIT = 4
_SMALL_FILE = 2**23


class Imported(NamedTuple):
    scene: Scene
    added: int
    reread: bool
    """Whether its earlier frames were given another encoding."""


class _File(NamedTuple):
    shot: Shot
    header: Header
    sha256: str


@dataclass
class Importer:
    db: Path
    encoding: str | None
    pool: Executor
    complain: Complain
    advance: Callable[[int], None]
    """Told how many more frames have been saved."""

    @cached_property
    def store(self) -> Store:
        """Opened on first use, so that an import of nothing makes no store."""
        return Store.open(self.db, create=True)

    def add(self, batch: Batch) -> Imported:
        files = list(successes(self.pool, _identify, batch.shots, self.complain))
        scene = earlier_import(self.store, batch, (f.sha256 for f in files)) if self.db.exists() else None
        encoding = self._encoding_for(files, scene)
        if not scene:
            started = self._start(batch, files, encoding)
            return Imported(started, len(started.frames), False)
        reread = encoding != scene.decoding.encoding
        if reread:
            scene = self.store.set_encoding(scene, encoding, linear=encoding == "force-linear")
        extended = self._extend(scene, batch, files)
        return Imported(extended, len(extended.frames) - len(scene.frames), reread)

    def _encoding_for(self, files: list[_File], scene: Scene | None) -> str | None:
        """A scene keeps the encoding that it came with, unless another is forced."""
        if self.encoding and self.encoding.startswith("force-"):
            return self.encoding
        encoding = scene.decoding.encoding if scene else self.encoding
        asking = next((file.shot.path for file in files if file.header.needs_encoding), None)
        if scene and asking and self.encoding and self.encoding != (encoding or "").removeprefix("force-"):
            raise UnshadeError(
                f"{asking.parent} was imported with another encoding. "
                f"To read all of it as {self.encoding}, use --force-encoding {self.encoding}."
            )
        if asking and not encoding:
            raise UnshadeError(f"{asking}: {NEEDS_ENCODING}")
        return encoding

    def _start(self, batch: Batch, files: list[_File], encoding: str | None) -> Scene:
        shots = [file.shot for file in files]
        for shot in most_typical_first({file.shot: file.header for file in files}):
            try:
                first, standard = decode_first(shot, encoding, WORKING_SIDE)
            except UnshadeError as error:
                self.complain(str(error))
                shots.remove(shot)
                continue
            frames = self._decode(shots, standard, first)
            # Nothing is copied until there is a scene to show for it.
            enough = list(islice(frames, FEWEST_FRAMES))
            if len(enough) < FEWEST_FRAMES:
                break
            return self._save(batch, standard.decoding, chain(enough, frames))
        raise too_few(batch)

    def _extend(self, scene: Scene, batch: Batch, files: list[_File]) -> Scene:
        held = {frame.sha256 for frame in scene.frames}
        shots = [file.shot for file in files if file.sha256 not in held]
        if not shots:
            return scene
        standard = Standard(scene.frames[0].size, scene.decoding, self.store.working(scene.frames[0]).pixels)
        return self._save(batch, scene, self._decode(shots, standard))

    def _decode(
        self, shots: list[Shot], standard: Standard, done: Decoded | None = None
    ) -> Iterator[Decoded]:
        def decode(shot: Shot) -> Decoded:
            return done if done and done.shot == shot else decode_to(standard, WORKING_SIDE, shot)

        return successes(self.pool, decode, shots, self.complain)

    def _save(self, batch: Batch, into: Scene | Decoding, frames: Iterator[Decoded]) -> Scene:
        """Files are copied on threads of their own, so that waiting for the disk holds up no decoding."""
        store = self.store

        def keep(frame: Decoded) -> tuple[Decoded, Original]:
            return frame, store.keep(frame.shot.path, frame.shot.path.name)

        # Small files wait mostly for their sync, which they can share. A large one is held in memory.
        small = max(shot.path.stat().st_size for shot in batch.shots if shot.path.exists()) < _SMALL_FILE
        with ThreadPoolExecutor(WORKERS + 1 if small else 1) as copiers:
            kept = successes(copiers, keep, frames, self.complain)
            while some := list(islice(kept, _FRAMES_PER_COMMIT)):
                into = save_frames(store, batch, into, some)
                self.advance(len(some))
                some.clear()
        if not isinstance(into, Scene):
            raise too_few(batch)
        return store.reload(into)


def too_few(batch: Batch) -> UnshadeError:
    alone = len(batch.shots) == 1
    what = f"{batch.shots[0].path} is alone" if alone else f"{batch.folder} has too few usable frames"
    return UnshadeError(f"{what}: scene {batch.name!r} takes two or more. Add another lighting.")


def _identify(shot: Shot) -> _File:
    header = read_header(shot.path)
    try:
        return _File(shot, header, file_hash(shot.path))
    except OSError as error:
        raise UnshadeError(f"{shot.path}: {error.strerror}. Copy it from its card or disk again.") from None
