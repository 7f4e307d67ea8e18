"""Commands that look at the pixels."""

import math
from typing import Annotated

import typer

from curate import batches, report, triage
from curate.commands import JsonOption, OptionalScenes, SizeOption, counting, open_store, outcomes
from curate.listing import print_json, scene_json
from unshade.errors import UnshadeError
from unshade.terminal import DEFAULT_DB, DbOption


def check(
    scenes: OptionalScenes = None,
    again: Annotated[bool, typer.Option("--all", help="Check every scene again.")] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(help="The largest shift that passes, in pixels at the working size.  [default: 1]"),
    ] = None,
    size: SizeOption = None,
    json: JsonOption = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Check what is unchecked, or the scenes named.

    Clean scenes are accepted and flagged ones wait in review. A person's decision is never changed.
    The scenes named are then listed, or else every scene. --json always has every scene.

    Example: curate check --tolerance 0.5
    """
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise UnshadeError(f"--tolerance is {tolerance}: give a number of pixels above 0")
    store = open_store(db, size)
    due = triage.named_scenes(store, scenes) if scenes else batches.due_for_check(store, tolerance, again)
    with counting("Checking") as on_progress:
        failures = batches.check(store, due, tolerance, on_progress)
    if json:
        print_json([scene_json(scene) for scene in store.scenes()])
    elif scenes:
        report.print_scenes(store.scenes(scene.id for scene in due))
    else:
        outcomes.print_checked(store.scenes(scene.id for scene in due), store.outlines())
    outcomes.fail_if_any(failures)


def fix(scenes: OptionalScenes = None, db: DbOption = DEFAULT_DB) -> None:
    """Register shifted frames and mask what moved.

    What then passes is accepted. With no scene named, it tries every misaligned one in review.
    No original is changed.

    Example: curate fix desk
    """
    store = open_store(db)
    chosen = triage.named_scenes(store, scenes) if scenes else triage.misaligned_scenes(store)
    with counting("Fixing") as on_progress:
        failures = batches.fix(store, chosen, on_progress)
    outcomes.print_fixed(store.scenes(scene.id for scene in chosen), store.outlines())
    outcomes.fail_if_any(failures)


def review(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Look through the scenes in a browser, worst first.

    Example: curate review --port 8765 --no-browser
    """
    store = open_store(db)
    from curate.review.serve import serve

    serve(store, port, browser)
