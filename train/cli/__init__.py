"""The `train` command."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from train.cli.evaluate import evaluate_command, tune_solver_command
from train.cli.options import NetworkOption, SeedOption, SizeOption, SyntheticOption
from train.cli.synth import assets_command, synth_command
from train.cli.tappen import tappen_command
from train.config.options import Data, Options, RecipeName, read_config, read_solver_settings
from unshade.cli.options import DeviceOption, EncodingOption
from unshade.cli.terminal import DEFAULT_DB, App, DbOption, out
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE

app = App("Train, evaluate and export models.")


@app.command()
def hybrid(
    context: Context,
    db: DbOption = DEFAULT_DB,
    run: Annotated[
        Path | None, Option("--out", help="The run's folder. [default: the next in runs/]")
    ] = None,
    recipe: Annotated[
        RecipeName, Option(help="How to train: our default, or the published method.")
    ] = RecipeName.default,
    steps: Annotated[
        int | None, Option(min=2, help="The number of steps, over both stages together.")
    ] = None,
    minutes: Annotated[
        float | None, Option(min=0.01, help="End after this much time, including setup and the report.")
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start from random weights instead of the shipped model.")
    ] = False,
    start: Annotated[Path | None, Option(help="Start from this run's model.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the stopped run in --out.")] = False,
    synthetic: SyntheticOption = None,
    encoding: EncodingOption = None,
    snapshot: Annotated[
        Path | None,
        Option(help="Train on a file from `train pack`, or on a run's snapshot folder, not a store."),
    ] = None,
    data: Annotated[Data, Option(help="Learn from both kinds of data, or from only one.")] = Data.both,
    solver: Annotated[
        bool | None,
        Option(
            help="Smooth real images' reflectance with the bilateral solver. "
            "[default: only with --recipe paper]"
        ),
    ] = None,
    solver_settings: Annotated[
        Path | None, Option(help="Use the solver, with this solver.json from `train tune-solver`.")
    ] = None,
    network: Annotated[
        str | None,
        Option(help="The network to train: context, gates, paper, or your own as module:Class."),
    ] = None,
    config: Annotated[
        Path | None, Option(help="A TOML file that sets the learning rate, crop, batch and loss weights.")
    ] = None,
    size: SizeOption = WORKING_SIDE,
    seed: SeedOption = 0,
    device: DeviceOption = None,
) -> None:
    """Train on synthetic images, then on those and the store's accepted scenes together.

    Example: train hybrid --db scenes.db --minutes 10
    """
    began = time.monotonic()  # importing torch takes seconds of a time budget
    from train.hybrid import train_hybrid

    if solver is False and solver_settings:
        raise UnshadeError("--no-solver contradicts --solver-settings: leave one out")
    options = Options(
        db=db,
        snapshot=snapshot,
        synthetic=synthetic,
        encoding=encoding and encoding.value,
        size=size,
        recipe=recipe,
        steps=steps,
        minutes=minutes,
        from_scratch=from_scratch,
        start=start,
        data=data,
        solver=read_solver_settings(solver_settings) if solver_settings else solver,
        seed=seed,
        network=network,
        config=read_config(config) if config else None,
    )
    given = [
        name
        for name in context.params
        if getattr(context.get_parameter_source(name), "name", None) == "COMMANDLINE"
    ]
    train_hybrid(options, run, resume=resume, device=device, given=given, began=began)


@app.command()
def pack(
    file: Annotated[Path, Argument(help="The zip file to write.")],
    db: DbOption = DEFAULT_DB,
    synthetic: SyntheticOption = None,
    encoding: EncodingOption = None,
    renders: Annotated[int, Option(min=2, help="How many scenes to render, without --synthetic.")] = 150,
    size: SizeOption = WORKING_SIDE,
) -> None:
    """Pack accepted and synthetic scenes into one small file for `train hybrid --snapshot`.

    Example: train pack scenes.zip --db scenes.db
    """
    from train.runs.prepare import write_pack

    write_pack(
        Options(db=db, synthetic=synthetic, encoding=encoding and encoding.value, size=size), renders, file
    )
    out.print(f"{file}: {file.stat().st_size / 2**20:.1f} MiB")


@app.command()
def export(
    file: Annotated[Path, Argument(help="The ONNX file to write.")] = Path("unshade.onnx"),
    model: Annotated[
        Path | None, Option(help="The run whose model to export. [default: the shipped model]")
    ] = None,
    network: NetworkOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a model as ONNX, for images of any size.

    Example: train export mine.onnx --model runs/001
    """
    from train.runs.onnx import export_onnx

    export_onnx(model, file, overwrite=overwrite, network=network)
    out.print(str(file))


app.command("synth")(synth_command)
app.command("assets")(assets_command)
app.command("evaluate")(evaluate_command)
app.command("tappen")(tappen_command)
app.command("tune-solver")(tune_solver_command)
