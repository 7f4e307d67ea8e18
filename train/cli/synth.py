"""The command `train synth`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from train.cli.options import SeedOption
from unshade.cli.terminal import out


def synth_command(
    folder: Annotated[Path, Argument(help="Where the set goes. Scenes already there are kept.")],
    scenes: Annotated[int, Option(min=2, max=999_999, help="How many to render.")] = 200,
    seed: SeedOption = 0,
) -> None:
    """Render a synthetic set for `train hybrid --synthetic`. Run it again to resume or extend it.

    Example: train synth renders --scenes 500
    """
    from train.data.renders import render_set

    out.print(f"{len(render_set(folder, scenes, seed))} scenes in {folder}")
