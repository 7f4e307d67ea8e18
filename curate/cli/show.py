"""Commands that only read."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

import typer

from curate import report
from curate.checks import flags
from curate.cli.options import JsonOption, open_store
from curate.listing import print_json, scene_json
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError


class Status(StrEnum):
    accepted = "accepted"
    review = "review"
    rejected = "rejected"
    unchecked = "unchecked"


def list_scenes(
    status: Annotated[Status | None, typer.Option(help="Only scenes with this status.")] = None,
    flag: Annotated[str | None, typer.Option(help="Only scenes with this flag.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only scenes with this tag.")] = None,
    json: JsonOption = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """List the scenes.

    Example: curate list --status review
    """
    if flag is not None and flag not in flags.ALL:
        raise UnshadeError(f"there is no flag {flag!r}: choose from {', '.join(flags.ALL)}")
    store = open_store(db, read_only=True)
    outlines = store.matching(status, flag, tag)
    if json:
        print_json([scene_json(scene) for scene in store.scenes(outline.id for outline in outlines)])
    else:
        report.print_outlines(outlines)


def show(
    scene: Annotated[str, typer.Argument(help="The name of the scene.")],
    json: JsonOption = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show a scene's frames, settings and flags.

    Example: curate show desk
    """
    store = open_store(db, read_only=True)
    found = store.scene(scene)
    if json:
        print_json(scene_json(found) | {"duplicates": store.twins(found)})
    else:
        report.print_details(found, store.twins(found))


def stats(json: JsonOption = False, db: DbOption = DEFAULT_DB) -> None:
    """Count scenes, frames, flags and tags.

    Example: curate stats
    """
    from curate.stats import store_stats

    counts = store_stats(open_store(db, read_only=True))
    if json:
        print_json(counts)
    else:
        _print_counts(counts)


def _print_counts(counts: Mapping[str, Mapping[str, int]]) -> None:
    report.print_table(
        (title, ", ".join(f"{number:,} {name}" for name, number in numbers.items()) or "none")
        for title, numbers in counts.items()
    )
