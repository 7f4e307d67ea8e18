"""Options that several commands take: how to read a file, and how to decompose it."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unshade.errors import UnshadeError
from unshade.methods import Method

if TYPE_CHECKING:
    from unshade.cli.decomposer import Decomposer


class Format(StrEnum):
    EXR = "exr"
    PNG = "png"
    TIFF = "tiff"


class LayerFormat(StrEnum):
    EXR = "exr"
    MULTILAYER = "multilayer"
    PNG = "png"
    TIFF = "tiff"


class Encoding(StrEnum):
    LINEAR = "linear"
    SRGB = "srgb"


EncodingOption = Annotated[
    Encoding | None,
    typer.Option("--encoding", help="How to read 16-bit files that have no colour profile or tag."),
]
ForceEncodingOption = Annotated[
    Encoding | None,
    typer.Option(
        "--force-encoding", help="How to read every file but RAW, whatever its colour profile or tag says."
    ),
]
MethodOption = Annotated[
    Method, typer.Option("--method", help="The neural network, or one of two classical methods.")
]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="RUN", help="Use this training run's model in place of the shipped one."),
]
NetworkOption = Annotated[
    str | None,
    typer.Option(
        "--network",
        metavar="MODULE:CLASS",
        help="The class to use, if --model was trained with a network of your own.",
    ),
]
EncoderOption = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="DIR",
        help="A folder that holds the pretrained encoder, or 'none' to do without it. "
        "By default it is downloaded on first use.",
    ),
]
ColouredOption = Annotated[
    bool | None,
    typer.Option(
        "--coloured/--grey",
        help="Give the shading the light's colour, or only one channel. "
        "By default it is coloured if the model can estimate that colour, as the shipped one can.",
    ),
]
SolverOption = Annotated[
    bool | None,
    typer.Option(
        "--solver/--no-solver",
        help="Flatten the reflectance with the bilateral solver, or do not. "
        "By default it is used only if the model was trained with it.",
    ),
]
DeviceOption = Annotated[
    str | None,
    typer.Option(
        "--device", help="Where the network runs: cpu, cuda, cuda:1 or mps. By default a GPU, if one works."
    ),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]

_METHODS_OF = {
    "--model": (Method.NET, Method.TAPPEN),
    "--network": (Method.NET,),
    "--encoder": (Method.NET,),
    "--coloured": (Method.NET,),
    "--solver": (Method.NET,),
    "--device": (Method.NET,),
}


def choose_encoding(encoding: Encoding | None, forced: Encoding | None) -> str | None:
    """The two options as the one `encoding` that `read_image` takes."""
    if encoding and forced:
        raise UnshadeError("--force-encoding applies to every file, so leave out --encoding.")
    if forced:
        return f"force-{forced.value}"
    return encoding.value if encoding else None


def is_tappen_run(path: Path) -> bool:
    """Whether `train tappen` wrote this folder or file. Asking `unshade.tappen` would load Numba."""
    return path.name == "tappen.json" or (path / "tappen.json").exists()


def make_decomposer(
    method: Method,
    model: Path | None,
    encoding: str | None,
    coloured: bool | None,
    solver: bool | None = None,
    device: str | None = None,
    network: str | None = None,
    encoder: str | None = None,
    **tappen: Any,
) -> "Decomposer":
    """Refuse an option that `method` would ignore. `tappen` holds that method's flags, by their names."""
    from unshade.cli.decomposer import Decomposer

    flags = {f"--{name.replace('_', '-')}": value for name, value in tappen.items()}
    flags |= {"--model": model, "--network": network, "--coloured": coloured}
    flags |= {"--solver": solver, "--device": device, "--encoder": encoder}
    for flag, value in flags.items():
        methods = _METHODS_OF.get(flag, (Method.TAPPEN,))
        if value is not None and value is not False and method not in methods:
            raise UnshadeError(
                f"{flag} is only for --method {' or '.join(methods)}. Leave it out, or change the method."
            )
    if model and method == Method.NET and is_tappen_run(model):
        raise UnshadeError(f"{model} is a run of `train tappen`. Add --method tappen.")
    if network and not model:
        raise UnshadeError("--network needs a run that was trained with that network. Give it with --model.")
    if tappen.get("propagation") and tappen.get("no_propagation"):
        raise UnshadeError("--propagation contradicts --no-propagation. Leave one out.")
    options = None
    if method == Method.TAPPEN:
        from unshade.tappen import TappenOptions

        options = TappenOptions(
            colour=not tappen.get("no_colour"),
            form=not tappen.get("no_form"),
            propagation=False if tappen.get("no_propagation") else tappen.get("propagation") or None,
            slides=bool(tappen.get("slides")),
            light=tappen.get("light"),
            model=model,
        )
    return Decomposer(method, model, encoding, coloured, solver, device, options, network, encoder)
