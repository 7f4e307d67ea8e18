"""The command `train tappen`."""

from pathlib import Path
from typing import Annotated

import typer

from unshade.cli import terminal


def tappen_command(
    out: Annotated[Path, typer.Option(help="The folder for the model and its pictures.")] = Path(
        "runs/tappen"
    ),
    db: Annotated[Path | None, typer.Option(help="Also learn from the scenes in this store.")] = None,
    synthetic: Annotated[
        Path | None,
        typer.Option(help="A set from `train synth`. Without one, up to 150 scenes are rendered."),
    ] = None,
    surfaces: Annotated[
        int,
        typer.Option(
            min=4, max=20_000, help="Train on this many simple surfaces, and as many views of renders."
        ),
    ] = 600,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the training images.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model already in --out.")] = False,
) -> None:
    """Train a model for `unshade decompose --method tappen`, and draw the filters that it chose.

    \b
    Example:
      train tappen --db scenes.db --out runs/tappen
    """
    from db import Store
    from train.tappen.learn import train_tappen
    from train.tappen.real import RealScenes

    real = RealScenes(Store.open(db, read_only=True)) if db else None
    for line in real.left_out if real else []:
        terminal.err.print(line)
    scores = train_tappen(
        out, synthetic=synthetic, real=real, surfaces=surfaces, seed=seed, overwrite=overwrite
    )
    for score in scores:
        line = f"{score.name:31} LMSE on held-out renders {score.error:.4f}"
        if score.inconsistency is not None:
            line += f", inconsistency on held-out scenes {score.inconsistency:.3f}"
        terminal.out.print(line)
    terminal.out.print(f"The chosen filters are drawn in {out / 'filters.png'}.")
    terminal.out.print(f"Use it with: unshade decompose PHOTO --out layers --method tappen --model {out}")
