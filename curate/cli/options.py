"""The arguments and steps that the commands share."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unshade.cli.terminal import err, progress_bar

if TYPE_CHECKING:
    from db import Store

Scenes = Annotated[list[str], typer.Argument(help="The names of the scenes.")]
OptionalScenes = Annotated[list[str] | None, typer.Argument(help="The names of the scenes.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
SizeOption = Annotated[
    int | None, typer.Option(min=64, help="The working size: the long side in pixels.  [default: 1024]")
]


def open_store(path: Path, size: int | None = None, **options: Any) -> "Store":
    from db import Store
    from unshade.image.resize import WORKING_SIDE

    # A large store makes a million small objects, which the collector would go over again and again.
    gc.set_threshold(200_000)
    return Store.open(path, working_side=size or WORKING_SIDE, **options)


@contextmanager
def counting(description: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar, as a function of the work done and the total."""
    with progress_bar() as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def fail_if_any(failures: Sequence[str]) -> None:
    for failure in failures:
        err.print(f"error: {failure}", style="red")
    if failures:
        raise typer.Exit(1)
