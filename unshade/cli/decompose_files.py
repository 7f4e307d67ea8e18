"""Decomposing many photographs, where one bad file does not stop the rest."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unshade.cli.decomposer import Decomposer, Mask
from unshade.cli.paths import name_photos, refuse_overwriting, refuse_unwritable
from unshade.errors import UnshadeError
from unshade.files import write_image
from unshade.files.layers import Squeeze, save_layers
from unshade.image.sheet import sheet


@dataclass(frozen=True)
class Saved:
    photo: Path
    sheet: Path
    squeeze: Squeeze


class DecompositionJob:
    """Iterating does the work, and gives for each photograph what was saved or what went wrong."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        decomposer: Decomposer,
        *,
        mask: Path | None = None,
        suffix: str = ".exr",
        labels: bool = False,
        overwrite: bool = False,
    ):
        refuse_unwritable(out)
        self.decomposer, self.overwrite = decomposer, overwrite
        self.mask = Mask.read(mask) if mask else None
        suffixes = {"reflectance": suffix, "shading": suffix, "sheet": ".png"}
        suffixes |= {"labels": ".png"} if labels else {}
        self.results = {
            photo: {kind: out / f"{name}_{kind}{ending}" for kind, ending in suffixes.items()}
            for photo, name in name_photos(paths, out).items()
        }
        self.inputs = {os.path.realpath(path) for path in (*self.results, mask) if path}

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Saved | UnshadeError]:
        photos = list(self.results)
        # Each photograph is decoded while the one before it is split, and the first while torch loads.
        with ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(self._read, photos[0])
            self.decomposer.load()
            for photo, following in zip(photos, [*photos[1:], None], strict=True):
                reading = ahead
                if following:
                    ahead = reader.submit(self._read, following)
                yield self._finish(photo, reading)

    def _read(self, photo: Path) -> tuple[np.ndarray, np.ndarray | None]:
        refuse_overwriting(self.results[photo].values(), self.inputs, self.overwrite)
        return self.decomposer.read(photo, self.mask)

    def _finish(self, photo: Path, reading: Future) -> Saved | UnshadeError:
        try:
            image, inside = reading.result()
        except UnshadeError as error:
            return UnshadeError(str(error))  # without the traceback, which would keep the pixels alive
        try:
            return self._save(photo, image, inside)
        except UnshadeError as error:
            return UnshadeError(f"{photo}: {error}")
        except OSError as error:
            return UnshadeError(f"{photo}: its results cannot be saved ({error.strerror}). Check --out.")

    def _save(self, photo: Path, image: np.ndarray, inside: np.ndarray | None) -> Saved:
        files, layers = self.results[photo], self.decomposer.decompose(image, inside)
        with ThreadPoolExecutor(1) as writer:
            squeeze = writer.submit(save_layers, image, layers, files["reflectance"], files["shading"])
            picture = sheet(image, layers, inside)
        if "labels" in files:
            from unshade.tappen import label_map

            write_image(files["labels"], label_map(image, inside, self.decomposer.tappen), "srgb")
        saved = Saved(photo, files["sheet"], squeeze.result())
        write_image(saved.sheet, picture, "srgb")
        return saved
