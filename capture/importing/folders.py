"""Finding the folders that hold photographs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capture.importing.layouts import FrameFile, find_frames, is_multi_illumination
from unshade.dataset.manifest import SceneEntry, read_scene_entry
from unshade.errors import UnshadeError
from unshade.files import is_photo, why_unreadable

Complain = Callable[[str], None]

# What archivers, network drives and Windows leave among photographs.
_LITTER = frozenset({"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"})


@dataclass(frozen=True)
class SceneFiles:
    """The files that will make one scene."""

    name: str
    folder: Path
    files: list[FrameFile]
    manifest: SceneEntry | None = None
    """What `curate export` wrote about it."""
    rule: str | None = None
    """How its folder was split into scenes, if it was."""


def find_scenes(roots: Sequence[Path], complain: Complain, remark: Callable[[str], None]) -> list[SceneFiles]:
    """One for each folder, at any depth, that directly holds photographs.

    Every picture or video that is left out is named: in a remark if nothing is lost by that.
    """
    found = []
    seen: set[Path] = set()
    for root in _folders_among(roots, complain):
        for folder, paths in _walk(root, seen, complain):
            try:
                found.append(source := _scene_files(folder, [path for path in paths if is_photo(path)]))
            except UnshadeError as error:
                complain(str(error))
            else:
                _name_left_out(source, paths, complain, remark)
    return [source for source in found if source.files]


def _folders_among(roots: Sequence[Path], complain: Complain) -> list[Path]:
    for root in roots:
        if not root.exists():
            raise UnshadeError(f"{root} does not exist. Give a folder of photographs.")
    folders = [root for root in roots if root.is_dir()]
    if not folders:
        raise UnshadeError(f"{roots[0]} is a file. Give the folder that holds a scene's photographs.")
    # A shell's * brings loose files along.
    for root in roots:
        if root.is_file() and _looks_like_picture(root):
            complain(
                f"{root} was left out, because only folders are imported. Move it to its scene's folder."
            )
    return folders


def _looks_like_picture(path: Path) -> bool:
    return is_photo(path) or bool(why_unreadable(path))


def _walk(root: Path, seen: set[Path], complain: Complain) -> Iterator[tuple[Path, list[Path]]]:
    def unreadable(error: OSError) -> None:
        complain(f"{error.filename}: {error.strerror}. Make the folder readable.")

    for top, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(top)
        if folder.resolve() in seen or _is_passed_over(folder, root):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders.sort()
        paths = list(filter(_looks_like_picture, map(folder.joinpath, sorted(names))))
        if "probes" in folders and is_multi_illumination(paths):
            folders.remove("probes")
        if paths:
            yield folder, paths


def _is_passed_over(folder: Path, root: Path) -> bool:
    is_store = folder.suffix == ".files" and (folder / "originals").is_dir()
    return is_store or folder.name in _LITTER or (folder != root and folder.name.startswith("."))


def _scene_files(folder: Path, photographs: list[Path]) -> SceneFiles:
    files, manifest = find_frames(photographs), read_scene_entry(folder)
    named = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its own name)
    # BigTime keeps each scene in <id>/data.
    if named.name == "data" and any(file.mask for file in files):
        named = named.parent
    return SceneFiles(manifest.name if manifest else named.name.strip() or "scene", folder, files, manifest)


def _name_left_out(
    source: SceneFiles, paths: list[Path], complain: Complain, remark: Callable[[str], None]
) -> None:
    used = {path for file in source.files for path in file}
    stems = {file.path.stem.lower() for file in source.files}
    extras = []
    for path in paths:
        # A phone saves a short video under the name of each photograph.
        if (reason := why_unreadable(path)) and path.stem.lower() not in stems:
            complain(f"{path}: {reason}")
        elif path not in used:
            extras.append(path.name)
    if extras:
        remark(f"Left out of {source.folder}, as other versions of a frame or as extras: {', '.join(extras)}")
