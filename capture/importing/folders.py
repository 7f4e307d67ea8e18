"""Finding the folders that hold photographs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capture.importing.layouts import Shot, find_shots, is_multi_illumination
from curate.export.sheets import SHEET_NAME, SceneSheet, read_sheet
from unshade.errors import UnshadeError
from unshade.files import is_photo

Complain = Callable[[str], None]

# What archivers, network drives and Windows leave among photographs.
_LITTER = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})


@dataclass(frozen=True)
class Batch:
    """The files of one scene to be."""

    name: str
    folder: Path
    shots: list[Shot]
    sheet: SceneSheet | None = None
    """What `curate export` wrote about it."""
    rule: str | None = None
    """How its folder was split into scenes, if it was."""


def find_batches(roots: Sequence[Path], complain: Complain) -> list[Batch]:
    """One for each folder, at any depth, that directly holds photographs."""
    batches = []
    seen: set[Path] = set()
    for root in _folders_among(roots):
        for folder, files in _walk(root, seen, complain):
            try:
                batches.append(_batch(folder, files))
            except UnshadeError as error:
                complain(str(error))
    return [batch for batch in batches if batch.shots]


def _folders_among(roots: Sequence[Path]) -> list[Path]:
    for root in roots:
        if not root.exists():
            raise UnshadeError(f"{root} does not exist. Give a folder of photographs.")
    # A shell's * brings loose files along.
    folders = [root for root in roots if root.is_dir()]
    if not folders:
        raise UnshadeError(f"{roots[0]} is a file. Give the folder that holds a scene's photographs.")
    return folders


def _walk(root: Path, seen: set[Path], complain: Complain) -> Iterator[tuple[Path, list[Path]]]:
    def unreadable(error: OSError) -> None:
        complain(f"{error.filename}: {error.strerror}. Make the folder readable.")

    for top, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(top)
        files = [folder / name for name in names if is_photo(name)]
        if folder.resolve() in seen or _is_passed_over(folder, root):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders.sort()
        if "probes" in folders and is_multi_illumination(files):
            folders.remove("probes")
        if files:
            yield folder, files


def _is_passed_over(folder: Path, root: Path) -> bool:
    is_store = folder.suffix == ".files" and (folder / "originals").is_dir()
    return is_store or folder.name in _LITTER or (folder != root and folder.name.startswith("."))


def _batch(folder: Path, files: list[Path]) -> Batch:
    shots = find_shots(files)
    sheet = read_sheet(folder / SHEET_NAME)
    named = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its own name)
    # BigTime keeps each scene in <id>/data.
    if named.name == "data" and any(shot.mask for shot in shots):
        named = named.parent
    return Batch(sheet.name if sheet else named.name.strip() or "scene", folder, shots, sheet)
