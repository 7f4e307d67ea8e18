"""The commands `train evaluate` and `train tune-solver`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from train.cli.options import NetworkOption
from unshade.cli import terminal
from unshade.cli.options import DeviceOption, EncodingOption, ForceEncodingOption, choose_encoding
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError
from unshade.methods import Method

# Evaluation has more rows than `decompose` has methods.
Scored = StrEnum("Scored", {name: name for name in (*map(str, Method), "tappen-slides", "net-set", "weiss")})  # type: ignore[misc]


class Split(StrEnum):
    TEST = "test"
    TRAIN = "train"
    ALL = "all"


IdsOption = Annotated[Path | None, typer.Option(help="A file of IIW ids, one a line, in place of a split.")]


def evaluate_command(
    data: Annotated[
        Path | None, typer.Argument(help="A data set's folder. Without it, the store is scored.")
    ] = None,
    method: Annotated[list[Scored] | None, typer.Option(help="A method to score. Repeatable.")] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A run of `train hybrid` or `train tappen` to score. Repeatable."),
    ] = None,
    network: Annotated[
        list[str] | None,
        typer.Option(help="The module:Class of a --model that has a network of your own. Repeatable."),
    ] = None,
    results: Annotated[
        list[Path] | None, typer.Option(help="A folder of another tool's layers. Repeatable.")
    ] = None,
    db: DbOption = DEFAULT_DB,
    split: Annotated[
        Split | None,
        typer.Option(help="The part of Sintel, Hypersim, IIW or the store to score.  [default: test]"),
    ] = None,
    ids: IdsOption = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Score only this many cases, evenly spread.")
    ] = None,
    encoded: Annotated[
        bool,
        typer.Option(
            "--encoded", help="Compare layers in sRGB values, not linear ones, as Sintel tables often do."
        ),
    ] = False,
    solver: Annotated[
        bool | None,
        typer.Option("--solver/--no-solver", help="Override the models' use of the bilateral solver."),
    ] = None,
    device: DeviceOption = None,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with every case, instead of the table.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(help="Also write a page with the worst cases in pictures.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing page.")] = False,
) -> None:
    """Score methods, runs or another tool's results on a data set or on the store's held-out scenes.

    It recognises MIT Intrinsic, Sintel, IIW, CGIntrinsics, Hypersim, rendered rooms and plain folders.
    With nothing named to score, it scores the shipped model, tappen and retinex.

    \b
    Example:
      train evaluate MIT-intrinsic --method retinex --model runs/first --html mit.html
    """
    from train.evaluate.report import as_json, as_text, write_page
    from train.evaluate.request import Request

    if html and (html.is_dir() or (html.exists() and not overwrite)):
        raise UnshadeError(f"{html} exists: give --html a new file's name, or add --overwrite")
    report = Request(
        data=data,
        db=db,
        methods=method or [],
        models=model or [],
        networks=network or [],
        results=results or [],
        split=split,
        ids=ids,
        limit=limit,
        encoded=encoded,
        solver=solver,
        device=device,
        encoding=choose_encoding(encoding, force_encoding),
    ).run(pictures=html is not None)
    terminal.out.print(as_json(report) if json else as_text(report))
    if html:
        write_page(report, html)
        terminal.err.print(f"The worst cases are in {html}.")


def tune_solver_command(
    iiw: Annotated[Path, typer.Argument(help="The folder of Intrinsic Images in the Wild.")],
    model: Annotated[
        Path | None, typer.Option(help="The run to tune for. [default: the shipped model]")
    ] = None,
    ids: IdsOption = None,
    count: Annotated[
        int, typer.Option(min=1, help="How many photographs of the training split to use.")
    ] = 100,
    out: Annotated[Path | None, typer.Option(help="Save the model here, with the best parameters.")] = None,
    network: NetworkOption = None,
    device: DeviceOption = None,
) -> None:
    """Search for the bilateral solver's parameters with the lowest WHDR, as the paper did.

    \b
    Example:
      train tune-solver iiw-dataset --model runs/first --out runs/first-tuned
    """
    from train.evaluate.solver_search import PAPER, SETTINGS_FILE, search_solver

    search = search_solver(iiw, model, ids=ids, count=count, out=out, network=network, device=device)
    terminal.out.print(f"Mean WHDR on linear reflectance, {search.photographs} photographs")
    terminal.out.print("smoothness  position  lightness  colour   WHDR")
    for point, score in sorted(search.tried.items(), key=lambda entry: (-entry[1], entry[0] == search.best)):
        marks = [mark for mark, at in (("the paper's", PAPER), ("best", search.best)) if at == point]
        values = "{:10g}{:10g}{:11g}{:8g}".format(*point)
        terminal.out.print(f"{values}{score:7.2f}  {', '.join(marks)}".rstrip())
    terminal.out.print(f"{'without the solver':39}{search.unsolved:7.2f}")
    if out:
        terminal.out.print(f"Use the best settings: unshade decompose PHOTO --out layers --model {out}")
        terminal.out.print(f"Train with them: train hybrid --solver-settings {out / SETTINGS_FILE}")
