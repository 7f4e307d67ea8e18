"""The commands `unshade retexture` and `unshade swap`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from unshade.cli.options import (
    ColouredOption,
    EncodingOption,
    ForceEncodingOption,
    Format,
    Method,
    MethodOption,
    ModelOption,
    OverwriteOption,
    choose_encoding,
    make_decomposer,
)
from unshade.cli.terminal import out as stdout
from unshade.errors import UnshadeError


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
    from unshade.cli.edit_files import retexture_file

    surface = texture or colour
    if not surface or (texture and colour):
        raise UnshadeError("Give either --texture or --colour.")
    if tile and not texture:
        raise UnshadeError("--tile repeats a --texture. Leave it out with --colour.")
    decomposer = make_decomposer(method, model, choose_encoding(encoding, force_encoding), coloured)
    retexture_file(photo, mask, surface, out, decomposer, tile=tile, overwrite=overwrite)
    stdout.print(str(out))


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
    from unshade.cli.edit_files import swap_files

    decomposer = make_decomposer(method, model, choose_encoding(encoding, force_encoding), coloured)
    for result in swap_files(first, second, out, decomposer, suffix=f".{file_format}", overwrite=overwrite):
        stdout.print(str(result))
