"""A whole `capture import`: find, split, add, check, and say what happened."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rich.progress import Progress

from capture.importing.folders import SceneFiles, find_scenes
from capture.importing.importer import Imported, Importer, too_few
from capture.importing.splitting import split_by_count, split_by_gap
from capture.importing.workers import WORKERS, release_memory
from curate.report import counted, print_scenes, say
from db import Scene, Store
from db.names import stored_text
from db.records import FEWEST_FRAMES
from unshade.cli.terminal import err, progress_bar
from unshade.errors import UnshadeError

# Half of what the cache holds by default.
_FRAMES_BETWEEN_CHECKS = 120


class Problems(list[str]):
    """Each is printed as it is met."""

    def __call__(self, line: str) -> None:
        self.append(line)
        err.print(f"error: {line}", style="red")


def import_folders(
    roots: Sequence[Path],
    db: Path,
    *,
    encoding: str | None = None,
    count: int | None = None,
    gap: float | None = None,
    check: bool = True,
    dry_run: bool = False,
) -> list[str]:
    """Make a scene of each folder of photographs. Returns what was left out, and why."""
    problems = Problems()
    found = _plan(roots, count, gap, problems)
    if dry_run:
        for source in found:
            names = ", ".join(file.path.name for file in source.files)
            say(f"{source.name}: {len(source.files)} frames: {names}")
        say("Nothing was imported, because this was a dry run.")
        return problems
    if Store.exists(db):
        Store.open(db, create=True).require_writable()
    checked: list[Scene] = []
    with ThreadPoolExecutor(WORKERS) as pool, progress_bar() as bar:
        task = bar.add_task("Importing", total=sum(len(source.files) for source in found))
        importer = Importer(db, encoding, pool, problems, lambda frames: bar.advance(task, frames))
        for scene_ids in _add_all(importer, found):
            if check:
                checked += _check(importer.store, scene_ids, bar, problems)
    print_scenes(checked)
    if flagged := sum(scene.status == "review" for scene in checked):
        say(f"{counted(flagged, 'scene')} in review: try `curate fix`, then `curate review`.")
    if found and problems:  # A long import scrolls them out of sight.
        say(f"Not everything was imported: see {counted(len(problems), 'error')} above.")
    return problems


def _plan(
    roots: Sequence[Path], count: int | None, gap: float | None, problems: Problems
) -> list[SceneFiles]:
    if count is not None and gap is not None:
        raise UnshadeError("--split-count and --split-gap cannot be used together. Give one of them.")
    found = find_scenes(roots, problems, say)
    if not found and not problems:
        raise UnshadeError(
            f"there are no photographs in {roots[0]}. Give a folder of RAW, JPEG, PNG, TIFF or similar files."
        )
    if count is not None:
        found = [part for source in found for part in split_by_count(source, count)]
    if gap is not None:
        found = [part for source in found for part in split_by_gap(source, gap)]
    for source in found:
        if len(source.files) < FEWEST_FRAMES:
            problems(str(too_few(source)))
    return [source for source in found if len(source.files) >= FEWEST_FRAMES]


def _add_all(importer: Importer, found: list[SceneFiles]) -> Iterator[set[int]]:
    """Yields the ids of the scenes, a group at a time, while their frames are still in the cache."""
    waiting: dict[int, int] = {}
    for source in found:
        added = 0
        try:
            imported = importer.add(source)
        except UnshadeError as error:
            importer.complain(str(error))
        else:
            waiting[imported.scene.id], added = len(imported.scene.frames), imported.added
            say(_describe(source, imported))
        importer.advance(len(source.files) - added)
        if waiting and (source is found[-1] or sum(waiting.values()) >= _FRAMES_BETWEEN_CHECKS):
            yield set(waiting)
            waiting.clear()


def _describe(source: SceneFiles, imported: Imported) -> str:
    scene, added, restored, masked, reread = imported
    parts = [f"saved {counted(added, 'frame')}"] if added else []
    if 0 < added < len(scene.frames):
        parts.append(f"making {len(scene.frames)}")
    if restored:
        parts.append(f"restored {counted(restored, 'missing or damaged original')}")
    if masked:
        parts.append(f"took a new mask for {counted(masked, 'frame')}")
    parts = parts or ["already imported"]
    if scene.name != stored_text(source.name):
        parts.append(f"from {source.folder}")
    if reread:
        parts.append(f"now read as {str(scene.decoding.encoding).removeprefix('force-')}")
    if scene.status == "rejected":
        parts.append("rejected")
    if scene.virtual:
        parts.append("virtual")
    if added and (with_masks := sum(bool(frame.imported_mask) for frame in scene.frames)):
        parts.append(f"{with_masks} with masks")
    if added and (mapped := sum(not frame.linear for frame in scene.frames)):
        parts.append(f"{mapped} not truly linear")
    return f"{scene.name}: {', '.join(parts)}"


def _check(store: Store, scene_ids: set[int], bar: Progress, problems: Problems) -> list[Scene]:
    """Scenes that were there already count too: an import may have been stopped before its check."""
    unchecked = [scene for scene in store.unchecked_scenes() if scene.id in scene_ids]
    if not unchecked:
        return []
    from curate.checks.scene import check_scenes

    release_memory()
    task = bar.add_task("Checking", total=len(unchecked))
    for failure in check_scenes(store, unchecked, on_done=lambda done, _: bar.update(task, completed=done)):
        problems(failure)
    bar.remove_task(task)
    return store.scenes(scene.id for scene in unchecked)
