"""The command `unshade decompose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unshade.cli.options import (
    ColouredOption,
    DeviceOption,
    EncoderOption,
    EncodingOption,
    ForceEncodingOption,
    LayerFormat,
    Method,
    MethodOption,
    ModelOption,
    NetworkOption,
    OverwriteOption,
    SolverOption,
    choose_encoding,
    make_decomposer,
)
from unshade.cli.terminal import err, print_error, progress_bar
from unshade.cli.terminal import out as stdout
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.cli.decompose_files import Saved


def decompose(
    photos: Annotated[list[Path], Argument(metavar="PHOTO", help="Photographs, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    network: NetworkOption = None,
    encoder: EncoderOption = None,
    mask: Annotated[
        Path | None,
        Option(
            help="A picture that is white on the part to decompose. By default NAME_mask.png, if it exists."
        ),
    ] = None,
    coloured: ColouredOption = None,
    file_format: Annotated[
        LayerFormat,
        Option(
            "--format",
            help="Two float EXR files, one EXR with named layers, or two 16-bit PNG or TIFF files.",
        ),
    ] = LayerFormat.EXR,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
    solver: SolverOption = None,
    device: DeviceOption = None,
    no_colour: Annotated[bool, Option("--no-colour", help="Tappen: ignore changes of colour.")] = False,
    no_form: Annotated[bool, Option("--no-form", help="Tappen: ignore patterns of brightness.")] = False,
    propagation: Annotated[
        bool, Option("--propagation", help="Tappen: spread labels along contours, as --slides does.")
    ] = False,
    no_propagation: Annotated[
        bool, Option("--no-propagation", help="Tappen: do not spread labels along contours.")
    ] = False,
    slides: Annotated[
        bool, Option("--slides", help="Tappen: follow the published method, not the refined default.")
    ] = False,
    light: Annotated[
        float | None,
        Option(
            metavar="DEGREES", help="Tappen: the direction of the light. 0 is from the right, 90 from above."
        ),
    ] = None,
    labels: Annotated[
        bool,
        Option("--labels", help="Tappen: also save a map of which edges are paint and which are shading."),
    ] = False,
) -> None:
    """Save each photograph's reflectance and shading, and a sheet that shows the three side by side.

    Example: unshade decompose photo.jpg --out layers
    """
    from unshade.cli.decompose_files import DecompositionJob

    decomposer = make_decomposer(
        method, model, choose_encoding(encoding, force_encoding), coloured, solver, device, network, encoder,
        no_colour=no_colour, no_form=no_form, propagation=propagation, no_propagation=no_propagation,
        slides=slides, light=light, labels=labels,
    )  # fmt: skip
    failed = False
    job = DecompositionJob(
        photos, out, decomposer, mask=mask, layer_format=file_format, labels=labels, overwrite=overwrite
    )
    with progress_bar() as progress:
        for outcome in progress.track(job, total=len(job), description="Decomposing"):
            if isinstance(outcome, UnshadeError):
                print_error(outcome)
                failed = True
            else:
                _report(outcome)
    raise typer.Exit(int(failed))


def _report(saved: "Saved") -> None:
    stops, clipped = saved.fit
    if stops:
        err.print(
            f"{saved.photo}: to fit 16 bits, the shading is stored darker. "
            f"In an editor, set Exposure to +{stops}."
        )
    if clipped:
        err.print(
            f"{saved.photo}: {clipped:.2%} of its pixels are too bright for 16 bits, and were clipped. "
            "Use --format exr to keep them.",
            style="yellow",
        )
    stdout.print(str(saved.sheet))
