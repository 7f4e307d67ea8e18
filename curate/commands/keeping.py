"""Commands on a store as a whole."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from curate import batches, report
from curate.commands import SizeOption, counting, open_store, outcomes
from unshade.terminal import DEFAULT_DB, DbOption


class Format(StrEnum):
    exr = "exr"
    png = "png"


def verify(db: DbOption = DEFAULT_DB) -> None:
    """Check the rows, and every original against its hash.

    Example: curate verify
    """
    with counting("Reading") as on_progress:
        verdict = open_store(db).verify(on_progress)
    outcomes.print_verdict(verdict)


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
    with counting("Copying") as on_progress:
        merged = batches.merge(open_store(db, create=True), theirs, on_progress)
    outcomes.print_merged(merged)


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
    from curate.export import export

    scenes = export(store, folder, image_format.value)
    report.say(f"Exported {report.counted_scenes(scenes)} to {folder}")
