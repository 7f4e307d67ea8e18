"""The commands that check, fix and review scenes."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from curate import report, selection
from curate.cli.options import JsonOption, OptionalScenes, counting, fail_if_any, open_store
from curate.listing import print_json, scene_json
from unshade.cli.options import DeviceOption
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Outline, Scene


def check(
    scenes: OptionalScenes = None,
    again: Annotated[bool, typer.Option("--all", help="Check every scene again.")] = False,
    tolerance: Annotated[
        float | None,
        typer.Option(
            help="The largest shift that passes, in pixels at the working size.  "
            "[default: the scene's last tolerance, or 1]"
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            min=64,
            help="The working size: the long side in pixels.  "
            "[default: 1024, or the size of the scene's last check if that was larger]",
        ),
    ] = None,
    json: JsonOption = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Check the scenes that you name, or else every unchecked scene.

    Clean scenes are accepted, and those with a serious flag wait in review. A person's decision is never
    changed. The command ends by listing the scenes that you named, or every scene if you named none or
    gave --json.

    Example: curate check --tolerance 0.5
    """
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise UnshadeError(f"--tolerance is {tolerance}. Give a number of pixels above 0.")
    store = open_store(db, size)
    due = (
        selection.named_scenes(store, scenes) if scenes else selection.due_for_check(store, tolerance, again)
    )
    failures = []
    if due:
        from curate.checks.scene import check_scenes

        with counting("Checking") as on_progress:
            failures = check_scenes(store, due, tolerance, on_progress, size)
    if json:
        print_json([scene_json(scene) for scene in store.scenes()])
    elif scenes:
        report.print_scenes(store.scenes(scene.id for scene in due))
    else:
        _print_checked(store.scenes(scene.id for scene in due), store.outlines())
    fail_if_any(failures)


def fix(scenes: OptionalScenes = None, db: DbOption = DEFAULT_DB) -> None:
    """Line shifted frames up with the others, and mask objects that moved.

    A frame that then passes the checks is accepted. If you name no scene, it tries every misaligned scene
    in review. No original is changed.

    Example: curate fix desk
    """
    store = open_store(db)
    chosen = selection.named_scenes(store, scenes) if scenes else selection.misaligned_scenes(store)
    from curate.fix import fix_scenes

    with counting("Fixing") as on_progress:
        failures = fix_scenes(store, chosen, on_progress)
    _print_fixed(store.scenes(scene.id for scene in chosen), store.outlines())
    fail_if_any(failures)


def review(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on, at 127.0.0.1. 0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    device: DeviceOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Look through the scenes in a browser, worst first.

    Example: curate review --port 8765 --no-browser
    """
    store = open_store(db)
    from curate.review.server import serve

    serve(store, port, browser, device)


def _print_checked(checked: "Sequence[Scene]", everything: "Sequence[Outline]") -> None:
    if flagged := [scene for scene in checked if scene.status == "review"]:
        report.print_scenes(flagged)
        report.say("")
    report.print_outlines(everything)
    if any(outline.waiting for outline in everything):
        report.say(
            "Next: `curate fix` aligns frames and masks moved objects, and `curate review` shows the rest."
        )


def _print_fixed(scenes: "Sequence[Scene]", everything: "Sequence[Outline]") -> None:
    report.print_scenes(scenes)
    report.say(f"Tried {report.summary(scenes)}" if scenes else "Nothing in review is misaligned.")
    if waiting := sum(outline.waiting for outline in everything):
        report.say(f"Next: `curate review` shows the {report.counted(waiting, 'scene')} still waiting.")
