"""The command `capture import`."""

from pathlib import Path
from typing import Annotated

import typer

from unshade.cli.options import EncodingOption, ForceEncodingOption, choose_encoding
from unshade.cli.terminal import DEFAULT_DB, DbOption


def import_command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The folders, which are searched at any depth.")
    ],
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
    split_count: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Cut each folder into scenes of N frames.")
    ] = None,
    split_gap: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Cut each folder wherever shooting paused for longer."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the scenes and store nothing.")] = False,
    no_check: Annotated[
        bool, typer.Option("--no-check", help="Leave the checks for a later `curate check`.")
    ] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Make a scene of each folder that holds photographs, and check it.

    A file that cannot be used is named, the rest are imported, and the exit status is 1.
    Importing a folder again adds its new files and masks, and restores any damaged originals.

    \b
    Examples:
      capture import shoot/
      capture import DCIM/100CANON --split-gap 120 --dry-run
    """
    from capture.importing.run import import_folders

    problems = import_folders(
        folders,
        db,
        encoding=choose_encoding(encoding, force_encoding),
        count=split_count,
        gap=split_gap,
        check=not no_check,
        dry_run=dry_run,
    )
    if problems:
        raise typer.Exit(1)
