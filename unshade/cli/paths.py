"""Which photographs a command was given, and what their results are called."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from unshade.errors import UnshadeError
from unshade.files import is_photo

_RESULT_ENDINGS = ("_reflectance", "_shading", "_sheet", "_labels")

T = TypeVar("T")


def name_photos(paths: Sequence[Path], out: Path) -> dict[Path, Path]:
    """Each photograph among or under `paths`, once, with a name of its own relative to `out`."""
    found: dict[str, tuple[Path, Path]] = {}
    for path in paths:
        inside = _photos_under(path, out) if path.is_dir() else [path]
        if not inside:
            raise UnshadeError(f"{path} holds no photographs. Give a picture, or a folder of them.")
        for photo in inside:
            relative = photo.relative_to(path if path.is_dir() else path.parent)
            found.setdefault(os.path.realpath(photo), (photo, relative.parent / photo.stem))
    photos, names = zip(*found.values(), strict=True)
    return dict(zip(photos, distinct_names(photos, names), strict=True))


def distinct_names(photos: Sequence[Path], names: Sequence[Path]) -> list[Path]:
    """Lengthen the names that collide: by the photograph's folder, else its suffix, else a number."""
    folders = [photo.absolute().parent for photo in photos]
    names = _lengthen(names, folders, lambda name, folder: f"{folder.resolve().name}_{name}")
    suffixes = [photo.suffix[1:].lower() for photo in photos]
    names = _lengthen(names, suffixes, lambda name, suffix: f"{name}_{suffix}")
    taken: set[str] = set()
    for index, name in enumerate(names):
        number = 1
        while _key(names[index]) in taken:
            number += 1
            names[index] = name.with_name(f"{name.name}_{number}")
        taken.add(_key(names[index]))
    return names


def refuse_overwriting(results: Iterable[Path], inputs: set[str], overwrite: bool) -> None:
    """`inputs` are real paths, which are never written over."""
    for result in filter(os.path.lexists, results):
        if os.path.realpath(result) in inputs:
            raise UnshadeError(f"{result} is one of the inputs. Choose another --out.")
        if not overwrite:
            raise UnshadeError(f"{result} exists. Pass --overwrite, or choose another --out.")


def refuse_unwritable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UnshadeError(f"{nearest} is not a folder that can be written to. Choose another --out.")


def _photos_under(folder: Path, out: Path) -> list[Path]:
    """In order, without hidden files, masks, or the results of an earlier run into `out`."""
    photos, out = [], out.resolve()
    for top, folders, names in os.walk(folder, onerror=_reraise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        holds_results = Path(top).resolve().is_relative_to(out)
        here = [Path(top, name) for name in names if is_photo(name)]
        masks = {"mask.png", *(f"{photo.stem.lower()}_mask.png" for photo in here)}
        for photo in here:
            if not (photo.name.lower() in masks or (holds_results and photo.stem.endswith(_RESULT_ENDINGS))):
                photos.append(photo)
    return sorted(photos)


def _reraise(error: OSError) -> None:
    raise error


def _lengthen(names: Sequence[Path], marks: Sequence[T], longer: Callable[[str, T], str]) -> list[Path]:
    """Work its mark into each name that a photograph with another mark shares."""
    rivals = Counter(key for key, _ in set(zip(map(_key, names), marks, strict=True)))
    return [
        name.with_name(longer(name.name, mark)) if rivals[_key(name)] > 1 else name
        for name, mark in zip(names, marks, strict=True)
    ]


def _key(name: Path) -> str:
    """Names that differ only in case or in how accents are stored are one file on macOS."""
    return unicodedata.normalize("NFC", str(name)).casefold()
