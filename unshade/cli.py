"""The `unshade` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unshade.commands.options import (
    ColouredOption,
    DeviceOption,
    Format,
    Method,
    MethodOption,
    ModelOption,
    OverwriteOption,
    SolverOption,
    make_splitter,
)
from unshade.encoding import EncodingOption, ForceEncodingOption, choose_encoding
from unshade.errors import UnshadeError
from unshade.terminal import App, err, progress_bar
from unshade.terminal import out as stdout

if TYPE_CHECKING:
    from unshade.commands.batch import Saved

app = App("Split photographs into reflectance and shading, and edit with the layers.")


@app.command()
def decompose(
    photos: Annotated[list[Path], Argument(metavar="PHOTO", help="Photographs, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    mask: Annotated[Path | None, Option(help="A picture that is white on the part to decompose.")] = None,
    coloured: ColouredOption = False,
    file_format: Annotated[
        Format, Option("--format", help="Of the linear layers: float EXR, or 16-bit PNG or TIFF.")
    ] = Format.EXR,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
    solver: SolverOption = None,
    device: DeviceOption = None,
    no_colour: Annotated[bool, Option("--no-colour", help="Tappen: ignore changes of colour.")] = False,
    no_form: Annotated[bool, Option("--no-form", help="Tappen: ignore patterns of brightness.")] = False,
    no_propagation: Annotated[
        bool, Option("--no-propagation", help="Tappen: do not spread labels along contours.")
    ] = False,
    slides: Annotated[bool, Option("--slides", help="Tappen: the method exactly as published.")] = False,
    light: Annotated[
        float | None, Option(metavar="DEGREES", help="Tappen: where the light comes from; 0 right, 90 top.")
    ] = None,
    labels: Annotated[bool, Option("--labels", help="Tappen: also save a map of paint and shading.")] = False,
) -> None:
    """Save each photograph's reflectance and shading, and a sheet that shows the three side by side.

    Example: unshade decompose photo.jpg --out layers
    """
    from unshade.commands.batch import Batch

    splitter = make_splitter(
        method, model, choose_encoding(encoding, force_encoding), coloured, solver, device,
        no_colour=no_colour, no_form=no_form, no_propagation=no_propagation,
        slides=slides, light=light, labels=labels,
    )  # fmt: skip
    suffix, failed = f".{file_format}", False
    batch = Batch(photos, out, splitter, mask=mask, suffix=suffix, labels=labels, overwrite=overwrite)
    with progress_bar() as progress:
        for outcome in progress.track(batch, total=len(batch), description="Decomposing"):
            if isinstance(outcome, UnshadeError):
                err.print(f"error: {outcome}", style="red")
                failed = True
            else:
                _report(outcome)
    raise typer.Exit(int(failed))


@app.command()
def retexture(
    photo: Annotated[Path, Argument(metavar="PHOTO", help="The photograph.")],
    mask: Annotated[Path, Option(help="A picture that is white where the new surface goes.")],
    out: Annotated[Path, Option(metavar="FILE", help="PNG or JPEG for sRGB; EXR or TIFF for linear.")],
    texture: Annotated[Path | None, Option(help="A picture of the new surface.")] = None,
    colour: Annotated[str | None, Option(help="Or its colour, such as teal or '#b03030'.")] = None,
    tile: Annotated[
        int | None, Option(min=1, metavar="PIXELS", help="Repeat the texture, each copy this wide.")
    ] = None,
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    coloured: ColouredOption = False,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
) -> None:
    """Put a texture or a colour inside a mask, under the photograph's own shading.

    Example: unshade retexture room.jpg --mask sofa.png --texture tweed.jpg --out new-sofa.png
    """
    from unshade.commands.editing import retexture_file

    surface = texture or colour
    if not surface or (texture and colour):
        raise UnshadeError("Give either --texture or --colour.")
    if tile and not texture:
        raise UnshadeError("--tile repeats a --texture. Leave it out with --colour.")
    splitter = make_splitter(method, model, choose_encoding(encoding, force_encoding), coloured)
    retexture_file(photo, mask, surface, out, splitter, tile=tile, overwrite=overwrite)
    stdout.print(str(out))


@app.command()
def swap(
    first: Annotated[Path, Argument(metavar="FIRST", help="A frame.")],
    second: Annotated[Path, Argument(metavar="SECOND", help="The same view under another light.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    coloured: ColouredOption = False,
    file_format: Annotated[
        Format, Option("--format", help="PNG for sRGB; EXR or TIFF for linear.")
    ] = Format.PNG,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
) -> None:
    """Show each of two frames under the other's light.

    Example: unshade swap morning.jpg evening.jpg --out swapped
    """
    from unshade.commands.editing import swap_files

    splitter = make_splitter(method, model, choose_encoding(encoding, force_encoding), coloured)
    for result in swap_files(first, second, out, splitter, suffix=f".{file_format}", overwrite=overwrite):
        stdout.print(str(result))


def _report(saved: "Saved") -> None:
    clipped, moved = saved.squeeze.clipped, saved.squeeze.moved
    if clipped or moved:
        err.print(
            f"{saved.photo}: to fit 16 bits, {clipped:.2%} of its pixels were clipped, and in {moved:.2%} "
            "one layer took some of the other. --format exr keeps everything.",
            style="yellow",
        )
    stdout.print(str(saved.sheet))
