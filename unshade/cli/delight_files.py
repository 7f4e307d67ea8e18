"""De-lighting many photographs, where one bad file does not stop the rest."""

import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from unshade.cli.decomposer import Decomposer, read_region
from unshade.cli.paths import Input, find_photos, refuse_overwriting, refuse_unwritable
from unshade.edit.delight import Delighter
from unshade.errors import DISK_FULL, UnshadeError, explain_os_error
from unshade.files.resaving import StoredPhoto, resaved_suffix

_IN_FLIGHT = 2
"""Photographs being read ahead, and as many again being written, while one is with the network."""


class _Loaded(NamedTuple):
    photo: StoredPhoto
    inside: np.ndarray | None
    preview: np.ndarray
    preview_inside: np.ndarray | None


class DelightJob:
    """Iterating does the work, and gives for each photograph the file written or what went wrong."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        decomposer: Decomposer,
        strength: float,
        overwrite: bool = False,
    ):
        if not 0 <= strength <= 1:
            raise UnshadeError(f"--strength must be from 0 to 1, not {strength}.")
        refuse_unwritable(out)
        self.decomposer, self.strength, self.overwrite = replace(decomposer, quick=True), strength, overwrite
        found, self.left_out = find_photos(paths, out)
        # Results have their originals' names, so only their place tells an earlier run's from an input.
        nested = any(path.resolve() in out.resolve().parents for path in paths)
        self.photos = [
            photo for photo in found if not (nested and out.resolve() in photo.path.resolve().parents)
        ]
        self.results = _result_paths(self.photos, out)
        self.inputs = {
            os.path.realpath(path) for photo in self.photos for path in (photo.path, photo.mask) if path
        }

    def __len__(self) -> int:
        return len(self.left_out) + len(self.photos)

    def __iter__(self) -> Iterator[Path | UnshadeError]:
        yield from self.left_out
        delighter = Delighter(self.decomposer.decompose, self.strength)
        with ThreadPoolExecutor(2 * _IN_FLIGHT) as pool:
            reading = deque(pool.submit(self._read, photo) for photo in self.photos[:_IN_FLIGHT])
            writing: deque[tuple[Input, Future]] = deque()
            self.decomposer.load()
            for index, photo in enumerate(self.photos, _IN_FLIGHT):
                reading.extend(pool.submit(self._read, later) for later in self.photos[index : index + 1])
                work: Future = reading.popleft()
                if not work.exception():
                    loaded = work.result()
                    gain = delighter.gain(
                        loaded.preview, loaded.preview_inside, max(loaded.photo.stored.shape[:2])
                    )
                    work = pool.submit(loaded.photo.save, self.results[photo], gain, loaded.inside)
                writing.append((photo, work))
                if len(writing) > _IN_FLIGHT:
                    yield self._outcome(*writing.popleft())
            while writing:
                yield self._outcome(*writing.popleft())

    def _read(self, photo: Input) -> _Loaded:
        refuse_overwriting([self.results[photo]], self.inputs, self.overwrite)
        stored = StoredPhoto.read(photo.path, self.decomposer.encoding)
        preview = stored.preview()
        inside, counted = None, preview.valid
        if photo.mask:
            inside = read_region(photo.mask, stored.upright)
            cover = cv2.resize(inside * np.uint8(255), counted.shape[::-1], interpolation=cv2.INTER_AREA)
            counted = counted & (cover >= max(cover.max(), 1))
        if not counted.any():
            raise UnshadeError(
                f"{photo.path}: all of it is transparent or masked, so there is nothing to de-light."
            )
        return _Loaded(stored, inside, preview.pixels, None if counted.all() else counted)

    def _outcome(self, photo: Input, work: Future) -> Path | UnshadeError:
        try:
            work.result()
        except UnshadeError as error:
            return UnshadeError(str(error))  # without the traceback, which would keep the pixels alive
        except OSError as error:
            if error.errno in DISK_FULL:
                raise  # the next photograph would fare no better
            return UnshadeError(f"{photo.path}: its result cannot be saved. {explain_os_error(error)}")
        return self.results[photo]


def _result_paths(photos: Sequence[Input], out: Path) -> dict[Input, Path]:
    """Each photograph's own name, unless another's result would have it too."""
    suffixes = {photo: photo.path.suffix for photo in photos}
    for photo in photos:
        with suppress(UnshadeError):  # It is reported when the photograph is read.
            suffixes[photo] = resaved_suffix(photo.path)
    own = {photo: photo.name.with_name(photo.path.stem + suffixes[photo]) for photo in photos}
    uses = Counter(str(name).casefold() for name in own.values())
    return {
        photo: out / (name if uses[str(name).casefold()] == 1 else f"{photo.name}{suffixes[photo]}")
        for photo, name in own.items()
    }
