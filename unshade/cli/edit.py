"""The commands `unshade delight`, `unshade retexture` and `unshade swap`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from unshade.cli.options import (
    ColouredOption,
    DeviceOption,
    EncoderOption,
    EncodingOption,
    ForceEncodingOption,
    Format,
    Method,
    MethodOption,
    ModelOption,
    NetworkOption,
    OverwriteOption,
    choose_encoding,
    make_decomposer,
)
from unshade.cli.terminal import out as stdout
from unshade.cli.terminal import print_error, progress_bar
from unshade.errors import UnshadeError


def delight(
    photos: Annotated[list[Path], Argument(metavar="PHOTO...", help="Photographs, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    strength: Annotated[float, Option(help="How much of the shading to take out, from 0 to 1.")] = 0.8,
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    network: NetworkOption = None,
    encoder: EncoderOption = None,
    coloured: ColouredOption = None,
    device: DeviceOption = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
) -> None:
    """Take the light out of a set of photographs, keeping each one's name, format, texture and EXIF.

    Give the whole set at once, so that views which overlap are made to agree.

    Example: unshade delight statue --out statue-delit
    """
    from unshade.cli.delight_files import DelightJob

    reading = choose_encoding(encoding, force_encoding)
    decomposer = make_decomposer(method, model, reading, coloured, None, device, network, encoder)
    job, failed = DelightJob(photos, out, decomposer, strength, overwrite), False
    with progress_bar() as progress:
        for outcome in progress.track(job, total=len(job), description="De-lighting"):
            if isinstance(outcome, UnshadeError):
                print_error(outcome)
                failed = True
            else:
                stdout.print(str(outcome))
    raise Exit(int(failed))


def retexture(
    photo: Annotated[Path, Argument(metavar="PHOTO", help="The photograph.")],
    mask: Annotated[Path, Option(help="A picture that is white where the new surface goes.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="The picture to write. PNG and JPEG are sRGB, EXR and TIFF linear.")
    ],
    texture: Annotated[Path | None, Option(help="A picture of the new surface.")] = None,
    colour: Annotated[
        str | None, Option(help="Or the new surface's colour, such as teal or '#b03030'.")
    ] = None,
    tile: Annotated[
        int | None, Option(min=1, metavar="PIXELS", help="Repeat the texture, each copy this wide.")
    ] = None,
    keep_pattern: Annotated[
        bool, Option("--keep-pattern", help="Keep the old surface's light and dark pattern.")
    ] = False,
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    network: NetworkOption = None,
    encoder: EncoderOption = None,
    coloured: ColouredOption = None,
    device: DeviceOption = None,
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
    reading = choose_encoding(encoding, force_encoding)
    decomposer = make_decomposer(method, model, reading, coloured, None, device, network, encoder)
    retexture_file(
        photo, mask, surface, out, decomposer, tile=tile, keep_pattern=keep_pattern, overwrite=overwrite
    )
    stdout.print(str(out))


def swap(
    first: Annotated[Path, Argument(metavar="FIRST", help="A frame.")],
    second: Annotated[Path, Argument(metavar="SECOND", help="The same view under another light.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")],
    method: MethodOption = Method.NET,
    model: ModelOption = None,
    network: NetworkOption = None,
    encoder: EncoderOption = None,
    coloured: ColouredOption = None,
    device: DeviceOption = None,
    file_format: Annotated[
        Format, Option("--format", help="PNG is sRGB, and EXR and TIFF are linear.")
    ] = Format.PNG,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
    force_encoding: ForceEncodingOption = None,
) -> None:
    """Show each of two frames under the other's light.

    Example: unshade swap morning.jpg evening.jpg --out swapped
    """
    from unshade.cli.edit_files import swap_files

    reading = choose_encoding(encoding, force_encoding)
    decomposer = make_decomposer(method, model, reading, coloured, None, device, network, encoder)
    for result in swap_files(first, second, out, decomposer, suffix=f".{file_format}", overwrite=overwrite):
        stdout.print(str(result))
