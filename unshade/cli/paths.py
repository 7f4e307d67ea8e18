"""Which photographs a command was given, and what their results are called."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from unshade.errors import UnshadeError
from unshade.files import is_photo, pair_masks, why_unreadable

_RESULT_ENDINGS = ("_reflectance", "_shading", "_sheet", "_labels", "_layers")

T = TypeVar("T")


class Input(NamedTuple):
    path: Path
    name: Path
    """Of its results, relative to the output folder and without a suffix. No two inputs share one."""
    mask: Path | None


def find_photos(paths: Sequence[Path], out: Path) -> tuple[list[Input], list[UnshadeError]]:
    """Each photograph among or under `paths` once, and an error for each video or picture left out.

    Masks are paired with their photographs, and are no inputs themselves.
    """
    names: dict[Path, Path] = {}
    left_out: list[UnshadeError] = []
    for path in paths:
        files = _pictures_under(path, out) if path.is_dir() else [path]
        if not files:
            raise UnshadeError(f"{path} holds no photographs. Give a picture, or a folder of them.")
        for file in files:
            if path.is_dir() and (reason := why_unreadable(file)):
                left_out.append(UnshadeError(f"{file}: {reason}"))
            else:
                names.setdefault(
                    file, (file.parent.relative_to(path) if path.is_dir() else Path()) / file.stem
                )
    masks = _with_masks(names)
    once: dict[str, Path] = {}
    for photo in filter(masks.__contains__, names):
        once.setdefault(os.path.realpath(photo), photo)
    photos = list(once.values())
    if not photos and not left_out:
        raise UnshadeError(f"{paths[0]} is only a mask, or holds only masks. Give the photographs too.")
    distinct = distinct_names(photos, [names[photo] for photo in photos])
    return [Input(photo, name, masks[photo]) for photo, name in zip(photos, distinct, strict=True)], left_out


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
            raise UnshadeError(
                f"{result} is one of the inputs, and is never written over. Choose another --out."
            )
        if not overwrite:
            raise UnshadeError(
                f"{result} exists already. Pass --overwrite to replace it, or choose another --out."
            )


def refuse_unwritable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UnshadeError(f"{nearest} is not a folder that can be written to. Choose another --out.")


def _pictures_under(folder: Path, out: Path) -> list[Path]:
    """And videos. In order, without hidden files or the results of an earlier run into `out`."""
    pictures, out = [], out.resolve()
    for top, folders, names in os.walk(folder, onerror=_reraise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        holds_results = Path(top).resolve().is_relative_to(out)
        for file in (Path(top, name) for name in names):
            if (is_photo(file) or why_unreadable(file)) and not (
                holds_results and file.stem.endswith(_RESULT_ENDINGS)
            ):
                pictures.append(file)
    return sorted(pictures)


def _with_masks(files: Iterable[Path]) -> dict[Path, Path | None]:
    """`NAME_mask.png` counts wherever it lies beside `NAME`, but `mask.png` only if it is among `files`."""
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file)
    masks: dict[Path, Path | None] = {}
    for folder, given in by_folder.items():
        masks |= pair_masks([*given, *folder.glob("*_[mM][aA][sS][kK].[pP][nN][gG]")])
    return masks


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
