"""Commands on a store as a whole."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curate import report
from curate.cli.options import SizeOption, counting, open_store
from unshade.cli.options import DeviceOption
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Merged, Verification


class ExportFormat(StrEnum):
    exr = "exr"
    png = "png"


def verify(db: DbOption = DEFAULT_DB) -> None:
    """Look for damage in the store's index and in every original. Nothing is changed.

    Example: curate verify
    """
    with counting("Reading") as on_progress:
        verification = open_store(db, read_only=True).verify(on_progress)
    _print_verification(verification)


def recover(db: DbOption = DEFAULT_DB) -> None:
    """Rebuild the scenes that a lost, emptied or outdated scenes.db no longer lists.

    Their photographs, names and camera settings come back. Their masks, decisions, tags, notes and
    splits do not, so restore or merge a backup first if you have one.

    Example: curate recover
    """
    from db import Store

    store = Store.open(db, rebuild=True)
    scene_ids, unknown = store.recover()
    if scene_ids:
        report.print_table(
            (scene.name, report.counted(len(scene.frames), "frame")) for scene in store.scenes(scene_ids)
        )
        report.say(f"Recovered {report.counted(len(scene_ids), 'scene')}. Next: `curate check`.")
    elif not unknown:
        report.say("The store has lost nothing, so there is nothing to recover.")
    if unknown:
        raise UnshadeError(
            f"nothing records the scenes of {report.counted(len(unknown), 'photograph')} in "
            f"{unknown[0].parent}. Copy them into a folder for each scene and import "
            "those, or import that folder with --split-gap."
        )


def merge(
    other: Annotated[
        Path, typer.Argument(metavar="OTHER.db", help="The store to copy from; it is not changed.")
    ],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy another store's scenes, checks, fixes and decisions into this one.

    Example: curate merge ../kim/scenes.db
    """
    theirs = open_store(other, read_only=True)
    from curate.merge import merge
    from db import Store

    # Merging a backup is one way to rebuild a lost index.
    was_lost = Store.is_lost(db)
    with counting("Copying") as on_progress:
        store = open_store(db, create=True, rebuild=True)
        merged = merge(store, theirs, on_progress)
    if was_lost:
        report.say(
            f"{db} was missing or empty. Run `curate recover` to get back any scenes that {other} lacks."
        )
    _print_merged(merged, len(store.unchecked_scenes()))


def export(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    image_format: Annotated[
        ExportFormat, typer.Option("--format", help="Float EXR or 16-bit PNG.")
    ] = ExportFormat.exr,
    reflectance: Annotated[
        bool,
        typer.Option("--reflectance", help="Add each scene's reflectance, estimated from all its frames."),
    ] = False,
    device: DeviceOption = None,
    size: SizeOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write the accepted scenes as plain folders.

    The frames are aligned and in linear light. Masks, splits, a manifest and a data-set card come with them.

    Example: curate export dataset
    """
    store = open_store(db, size, query_only=True)
    from curate.export.dataset import export

    scenes = export(store, folder, image_format.value, reflectance, device)
    report.say(f"Exported {report.counted_scenes(scenes)} to {folder}")


def _print_verification(verification: "Verification") -> None:
    report.say(*verification.problems)
    if verification.leftovers:
        report.say(
            f"An interrupted command left {report.counted(len(verification.leftovers), 'file')} "
            "that never became a frame:",
            *(f"  {path}" for path in verification.leftovers),
        )
    if verification.problems:
        raise UnshadeError(
            f"found {report.counted(len(verification.problems), 'problem')}, listed above. To replace a "
            "missing or damaged original, import its folder again or `curate merge` a backup of the store."
        )
    report.say(f"No damage found in the index or in its {report.counted(verification.files, 'original')}.")


def _print_merged(merged: "Merged", unchecked: int) -> None:
    for old, new in merged.renamed.items():
        report.say(f"{old} is now {new}, because another scene here has its name.")
    for name, what in merged.disputed.items():
        report.say(
            f"{name}: the two stores differ in its {' and '.join(what)}. This store's version was kept."
        )
    for frame in merged.left_out:
        report.say(f"{frame} was left out: it was rejected, and its original is lost.")
    if merged.restored:
        report.say(f"Restored {report.counted(merged.restored, 'missing or damaged original')}.")
    report.say(
        f"Added {report.counted(len(merged.added), 'scene')}; {len(merged.shared):,} were in both stores."
    )
    if unchecked:
        report.say(f"Next: `curate check`, for {report.counted(unchecked, 'unchecked scene')}.")
