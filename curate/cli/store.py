"""Commands on a store as a whole."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curate import report
from curate.cli.options import SizeOption, counting, open_store
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Merged, Verification


class Format(StrEnum):
    exr = "exr"
    png = "png"


def verify(db: DbOption = DEFAULT_DB) -> None:
    """Check the rows, and every original against its hash.

    Example: curate verify
    """
    with counting("Reading") as on_progress:
        verification = open_store(db).verify(on_progress)
    _print_verification(verification)


def merge(
    other: Annotated[
        Path, typer.Argument(metavar="OTHER.db", help="The store to copy from; it is not changed.")
    ],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Copy another store's scenes, checks and decisions into this one.

    Example: curate merge ../kim/scenes.db
    """
    theirs = open_store(other, read_only=True)
    from curate.merge import merge

    with counting("Copying") as on_progress:
        merged = merge(open_store(db, create=True), theirs, on_progress)
    _print_merged(merged)


def export(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    image_format: Annotated[Format, typer.Option("--format", help="Float EXR or 16-bit PNG.")] = Format.exr,
    size: SizeOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write the accepted scenes as plain folders.

    They are registered and linear, with masks, splits, a manifest and a data-set card.

    Example: curate export dataset
    """
    store = open_store(db, size)
    from curate.export.dataset import export

    scenes = export(store, folder, image_format.value)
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


def _print_merged(merged: "Merged") -> None:
    report.say(
        *(f"{old} is now {new}: another scene here has its name" for old, new in merged.renamed.items())
    )
    report.say(
        *(
            f"{name}: the two stores decided differently; this one's decision stands"
            for name in merged.disputed
        )
    )
    report.say(
        f"Added {report.counted(len(merged.added), 'scene')}; {len(merged.shared):,} were in both stores."
    )
