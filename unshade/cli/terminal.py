"""What the four commands share: one-line errors, plain output and progress bars."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.segment import Segment

from unshade.errors import UnshadeError, explain_os_error


def printable(text: str) -> str:
    """With control characters as escapes, so that a name cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


class _Console(Console):
    """Scene and file names are printed, so neither markup nor an escape sequence in them may act."""

    def __init__(self, *, stderr: bool) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=stderr)

    def render(self, *args: Any, **kwargs: Any) -> Iterator[Segment]:
        for segment in super().render(*args, **kwargs):
            lines = map(printable, segment.text.split("\n"))
            yield segment if segment.control else segment._replace(text="\n".join(lines))


out, err = _Console(stderr=False), _Console(stderr=True)

DEFAULT_DB = Path("scenes.db")
DbOption = Annotated[Path, typer.Option("--db", help="The store.")]


def print_error(error: UnshadeError | OSError) -> None:
    message = explain_os_error(error) if isinstance(error, OSError) else str(error)
    err.print(f"error: {printable(message)}", style="red")


class App(typer.Typer):
    """A command whose expected failures end in one line and status 1."""

    def __init__(self, help: str) -> None:
        super().__init__(
            help=help,
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
            rich_markup_mode=None,
        )
        self.callback()(lambda: None)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # NumPy's products are small here, and its spinning threads would starve ours and torch's.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().__call__(*args, **kwargs)
        except (UnshadeError, OSError) as error:
            print_error(error)
            sys.exit(1)


def progress_bar() -> Progress:
    """Bars with the time left, on standard error, and only where that is a terminal."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not err.is_terminal,
    )
