"""Decomposing many photographs, where one bad file does not stop the rest."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unshade.atomic import atomic_paths
from unshade.cli.decomposer import Decomposer
from unshade.cli.options import LayerFormat
from unshade.cli.paths import Input, find_photos, refuse_overwriting, refuse_unwritable
from unshade.errors import DISK_FULL, UnshadeError, explain_os_error
from unshade.files import write_image
from unshade.files.layers import Headroom, write_layers
from unshade.image.sheet import sheet


class Saved(NamedTuple):
    photo: Path
    sheet: Path
    fit: Headroom


class DecompositionJob:
    """Iterating does the work, and gives for each photograph what was saved or what went wrong."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        decomposer: Decomposer,
        *,
        mask: Path | None = None,
        layer_format: LayerFormat = LayerFormat.EXR,
        labels: bool = False,
        overwrite: bool = False,
    ):
        refuse_unwritable(out)
        if mask and not mask.is_file():
            raise UnshadeError(f"--mask {mask} is not a file. Give the path of a picture.")
        self.out, self.decomposer, self.labels, self.overwrite = out, decomposer, labels, overwrite
        found, self.left_out = find_photos(paths, out)
        self.photos = [photo._replace(mask=mask or photo.mask) for photo in found]
        self.inputs = {
            os.path.realpath(path) for photo in self.photos for path in (photo.path, photo.mask) if path
        }
        layers = [f"reflectance.{layer_format}", f"shading.{layer_format}"]
        if layer_format == LayerFormat.MULTILAYER:
            layers = ["layers.exr"]
        self.endings = ["sheet.png", *(["labels.png"] if labels else []), *layers]

    def __len__(self) -> int:
        return len(self.left_out) + len(self.photos)

    def __iter__(self) -> Iterator[Saved | UnshadeError]:
        yield from self.left_out
        if not self.photos:
            return
        # Each photograph is decoded while the one before it is decomposed, and the first while torch loads.
        with ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(self._read, self.photos[0])
            self.decomposer.load()
            for photo, following in zip(self.photos, [*self.photos[1:], None], strict=True):
                reading = ahead
                if following:
                    ahead = reader.submit(self._read, following)
                yield self._finish(photo, reading)

    def _results(self, photo: Input) -> list[Path]:
        return [self.out / f"{photo.name}_{ending}" for ending in self.endings]

    def _read(self, photo: Input) -> tuple[np.ndarray, np.ndarray | None]:
        refuse_overwriting(self._results(photo), self.inputs, self.overwrite)
        return self.decomposer.read(photo.path, photo.mask)

    def _finish(self, photo: Input, reading: Future) -> Saved | UnshadeError:
        try:
            image, inside = reading.result()
        except UnshadeError as error:
            return UnshadeError(str(error))  # without the traceback, which would keep the pixels alive
        try:
            return self._save(photo, image, inside)
        except UnshadeError as error:
            return UnshadeError(f"{photo.path}: {error}")
        except OSError as error:
            if error.errno in DISK_FULL:
                raise  # the next photograph would fare no better
            return UnshadeError(f"{photo.path}: its results cannot be saved. {explain_os_error(error)}")

    def _save(self, photo: Input, image: np.ndarray, inside: np.ndarray | None) -> Saved:
        layers, results = self.decomposer.decompose(image, inside), self._results(photo)
        with atomic_paths(results) as (sheet_file, *files), ThreadPoolExecutor(1) as writer:
            label_file = files.pop(0) if self.labels else None
            writing = writer.submit(write_layers, image, layers, *files)
            write_image(sheet_file, sheet(image, layers, inside), "srgb")
            if label_file:
                from unshade.tappen import label_map

                write_image(label_file, label_map(image, inside, self.decomposer.tappen), "srgb")
            return Saved(photo.path, results[0], writing.result())
