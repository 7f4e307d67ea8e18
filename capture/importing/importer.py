"""Bringing one scene's files into the store."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from capture.importing.decoding import (
    Decoded,
    SceneFormat,
    decode_first,
    decode_like,
    most_typical_first,
    read_valid,
)
from capture.importing.folders import Complain, SceneFiles
from capture.importing.layouts import FrameFile
from capture.importing.recognising import earlier_import
from capture.importing.saving import save_frames
from capture.importing.workers import WORKERS, successes
from db import Decoding, Frame, Original, Scene, Store
from db.originals import file_hash
from db.records import FEWEST_FRAMES
from unshade.errors import UnshadeError
from unshade.files import NEEDS_ENCODING, Header, PhotoInfo, read_header

_FRAMES_PER_COMMIT = 4
_SMALL_FILE = 2**23


class Imported(NamedTuple):
    scene: Scene
    added: int
    restored: int = 0
    """How many of its originals were missing or damaged, and have been replaced."""
    masked: int = 0
    """How many of its earlier frames got a new mask."""
    reread: bool = False
    """Whether its earlier frames were given another encoding."""


class _Identity(NamedTuple):
    header: Header
    sha256: str


_Files = dict[FrameFile, _Identity]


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

    def add(self, source: SceneFiles) -> Imported:
        files = dict(successes(self.pool, _identify, source.files, self.complain))
        # No store is made until there is a scene to put in it.
        started = None if self.db.exists() else self._start(source, files)
        with self.store.import_lock():
            if scene := earlier_import(self.store, source, {file.sha256 for file in files.values()}):
                return self._update(scene, source, files)
            scene = self._save(source, files, *(started or self._start(source, files)))
            return Imported(scene, len(scene.frames))

    def _encoding_for(self, files: _Files, scene: Scene | None) -> str | None:
        """A scene keeps the encoding that it came with, unless another is forced."""
        if self.encoding and self.encoding.startswith("force-"):
            return self.encoding
        encoding = scene.decoding.encoding if scene else self.encoding
        asking = next((file.path for file in files if files[file].header.needs_encoding), None)
        if scene and asking and self.encoding and self.encoding != (encoding or "").removeprefix("force-"):
            raise UnshadeError(
                f"{asking.parent} was imported with another encoding. "
                f"To read all of it as {self.encoding}, use --force-encoding {self.encoding}."
            )
        if asking and not encoding:
            raise UnshadeError(f"{asking}: {NEEDS_ENCODING}")
        return encoding

    def _start(self, source: SceneFiles, files: _Files) -> tuple[Decoding, Iterator[Decoded]]:
        """A new scene's decoding and frames, once enough of them have been seen to decode."""
        encoding, usable = self._encoding_for(files, None), list(files)
        for file in most_typical_first({file: identity.header for file, identity in files.items()}):
            try:
                first, common = decode_first(file, encoding)
            except UnshadeError as error:
                self.complain(str(error))
                usable.remove(file)
                continue
            frames = self._decode(usable, common, first)
            enough = list(islice(frames, FEWEST_FRAMES))
            if len(enough) < FEWEST_FRAMES:
                break
            return common.decoding, chain(enough, frames)
        raise too_few(source)

    def _update(self, scene: Scene, source: SceneFiles, files: _Files) -> Imported:
        """Bring a scene that was imported before up to date with its folder."""
        store, pool = self.store, self.pool
        by_hash = {identity.sha256: file for file, identity in files.items()}
        known = [(frame, by_hash[frame.sha256]) for frame in scene.all_frames if frame.sha256 in by_hash]
        restored = sum(
            successes(pool, lambda pair: store.restore(pair[0], pair[1].path), known, self.complain)
        )
        masked = sum(
            successes(pool, lambda pair: self._take_mask(*pair, files[pair[1]].header), known, self.complain)
        )
        encoding = self._encoding_for(files, scene)
        if reread := encoding != scene.decoding.encoding:
            scene = store.set_encoding(scene, encoding, linear=encoding == "force-linear")
        held = {frame.sha256 for frame in scene.all_frames}
        if new := [file for file, identity in files.items() if identity.sha256 not in held]:
            intact = known[0][0]
            common = SceneFormat(intact.size, scene.decoding, store.working(intact).pixels)
            self._save(source, files, scene, self._decode(new, common))
        updated = store.reload(scene)
        return Imported(updated, len(updated.frames) - len(scene.frames), restored, masked, reread)

    def _take_mask(self, frame: Frame, file: FrameFile, header: Header) -> bool:
        stored = PhotoInfo(*frame.size, frame.decoding.orientation or header.orientation)
        valid = read_valid(file, header.orientation, stored)
        return valid is not None and self.store.set_imported_mask(frame, valid)

    def _decode(
        self, files: list[FrameFile], common: SceneFormat, done: Decoded | None = None
    ) -> Iterator[Decoded]:
        def decode(file: FrameFile) -> Decoded:
            return done if done and done.file == file else decode_like(common, file)

        return successes(self.pool, decode, files, self.complain)

    def _save(
        self, source: SceneFiles, files: _Files, into: Scene | Decoding, frames: Iterator[Decoded]
    ) -> Scene:
        """Files are copied on threads of their own, so that waiting for the disk holds up no decoding."""
        store = self.store

        def keep(frame: Decoded) -> tuple[Decoded, Original]:
            path = frame.file.path
            original = store.keep(path, path.name)
            if original.sha256 != files[frame.file].sha256:
                raise UnshadeError(
                    f"{path}: it changed while it was being read. Let any copying finish, or try another "
                    "card reader, and import it again."
                )
            return frame, original

        # Small files wait mostly for their sync, which they can share. A large one is held in memory.
        small = max(file.path.stat().st_size for file in files) < _SMALL_FILE
        with ThreadPoolExecutor(WORKERS + 1 if small else 1) as copiers:
            kept = successes(copiers, keep, frames, self.complain)
            while some := list(islice(kept, _FRAMES_PER_COMMIT)):
                into = save_frames(store, source, into, some)
                self.advance(len(some))
                some.clear()
        if not isinstance(into, Scene):
            raise too_few(source)
        return store.reload(into)


def too_few(source: SceneFiles) -> UnshadeError:
    if len(source.files) == 1:
        what = f"{source.files[0].path} is the only photograph of scene {source.name!r}"
    else:
        what = f"{source.folder} has too few usable photographs for scene {source.name!r}"
    return UnshadeError(f"{what}. A scene needs two or more, so add one under another light.")


def _identify(file: FrameFile) -> tuple[FrameFile, _Identity]:
    header = read_header(file.path)
    try:
        return file, _Identity(header, file_hash(file.path))
    except OSError as error:
        raise UnshadeError(f"{file.path}: {error.strerror}. Copy it from its card or disk again.") from None
