"""A whole `capture import`: find, split, add, check, and say what happened."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from capture.disk import naming_a_full_disk
from capture.importing.folders import Batch, find_batches
from capture.importing.importer import Imported, Importer, too_few
from capture.importing.splitting import split_by_count, split_by_gap
from capture.importing.workers import WORKERS, release_memory
from curate.report import counted, print_scenes, say
from db import Store
from db.names import stored_text
from db.records import FEWEST_FRAMES
from unshade.cli.terminal import err, progress_bar
from unshade.errors import UnshadeError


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
    batches = _plan(roots, count, gap, problems)
    if dry_run:
        for batch in batches:
            names = ", ".join(shot.path.name for shot in batch.shots)
            say(f"{batch.name}: {len(batch.shots)} frames: {names}")
        say("Nothing was imported: this was a dry run.")
        return problems
    if db.exists():
        Store.open(db).require_writable()
    with naming_a_full_disk():
        scene_ids = _add_all(batches, db, encoding, problems)
    if scene_ids and check:
        release_memory()
        _check(Store.open(db), scene_ids, problems)
    if scene_ids and problems:  # a long import scrolls them out of sight
        say(f"Not everything went in: see {counted(len(problems), 'error')} above.")
    return problems


def _plan(roots: Sequence[Path], count: int | None, gap: float | None, problems: Problems) -> list[Batch]:
    if count is not None and gap is not None:
        raise UnshadeError("--split-count and --split-gap are two ways to do one thing. Give one.")
    batches = find_batches(roots, problems)
    if not batches and not problems:
        raise UnshadeError(
            f"no photographs in {roots[0]}. Give a folder of RAW, JPEG, PNG, TIFF, HEIC or EXR."
        )
    if count is not None:
        batches = [part for batch in batches for part in split_by_count(batch, count)]
    if gap is not None:
        batches = [part for batch in batches for part in split_by_gap(batch, gap)]
    for batch in batches:
        if len(batch.shots) < FEWEST_FRAMES:
            problems(str(too_few(batch)))
    return [batch for batch in batches if len(batch.shots) >= FEWEST_FRAMES]


def _add_all(batches: list[Batch], db: Path, encoding: str | None, problems: Problems) -> set[int]:
    scene_ids, done = set(), 0
    with ThreadPoolExecutor(WORKERS) as pool, progress_bar() as bar:
        task = bar.add_task("importing", total=sum(len(batch.shots) for batch in batches))
        importer = Importer(db, encoding, pool, problems, lambda frames: bar.advance(task, frames))
        for batch in batches:
            try:
                imported = importer.add(batch)
            except UnshadeError as error:
                problems(str(error))
            else:
                scene_ids.add(imported.scene.id)
                say(_describe(batch, imported))
            done += len(batch.shots)
            bar.update(task, completed=done)
    return scene_ids


def _describe(batch: Batch, imported: Imported) -> str:
    scene, added, reread = imported
    parts = [f"saved {counted(added, 'frame')}" if added else "already imported"]
    if 0 < added < len(scene.frames):
        parts.append(f"making {len(scene.frames)}")
    if scene.name != stored_text(batch.name):
        parts.append(f"from {batch.folder}")
    if reread:
        parts.append(f"now read as {str(scene.decoding.encoding).removeprefix('force-')}")
    if scene.virtual:
        parts.append("virtual")
    if added and (masked := sum(bool(frame.imported_mask) for frame in scene.frames)):
        parts.append(f"{masked} with masks")
    if added and (mapped := sum(not frame.linear for frame in scene.frames)):
        parts.append(f"{mapped} not truly linear")
    return f"{scene.name}: {', '.join(parts)}"


def _check(store: Store, scene_ids: set[int], problems: Problems) -> None:
    """Scenes that were there already count too: an import may have been stopped before its check."""
    unchecked = [scene for scene in store.unchecked_scenes() if scene.id in scene_ids]
    if not unchecked:
        return
    from curate.checks.scene import check_scenes

    with progress_bar() as bar:
        task = bar.add_task("checking", total=len(unchecked))
        failures = check_scenes(store, unchecked, on_done=lambda done, _: bar.update(task, completed=done))
    checked = store.scenes(scene.id for scene in unchecked)
    print_scenes(checked)
    for failure in failures:
        problems(failure)
    if flagged := sum(scene.status == "review" for scene in checked):
        say(f"{counted(flagged, 'scene')} in review: try `curate fix`, then `curate review`.")
