"""The command that gives a scene's reflectance."""

import re
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from curate import report, selection
from curate.cli.options import Scenes, counting, fail_if_any, open_store
from unshade.cli.options import (
    DeviceOption,
    EncoderOption,
    Format,
    ModelOption,
    NetworkOption,
    OverwriteOption,
)
from unshade.cli.startup import importing_torch
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.models.model import Model


class SetMethod(StrEnum):
    NET = "net"
    WEISS = "weiss"


def reflectance(
    scenes: Scenes,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    formats: Annotated[
        list[Format] | None,
        typer.Option(
            "--format",
            help="EXR is linear. PNG and TIFF are 16-bit sRGB, for use as a base colour. Give the option "
            "again for several.  [default: exr]",
        ),
    ] = None,
    shading: Annotated[
        bool, typer.Option("--shading", help="Also write each frame's shading as EXR.")
    ] = False,
    neutral: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y",
            help="Balance the colours on the grey card or white patch at this full-size pixel.",
        ),
    ] = None,
    neutral_reflectance: Annotated[
        float | None,
        typer.Option(help="The true reflectance of that patch, such as 0.18, which sets the scale."),
    ] = None,
    method: Annotated[
        SetMethod, typer.Option(help="The neural network, or Weiss's median, which needs no model.")
    ] = SetMethod.NET,
    model: ModelOption = None,
    network: NetworkOption = None,
    encoder: EncoderOption = None,
    device: DeviceOption = None,
    overwrite: OverwriteOption = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Write each scene's shadow-free colours, from all its lights, at full size.

    Example: curate reflectance desk --out colours --format png --neutral 2410,1630
    """
    point = re.fullmatch(r"\s*(\d+)\s*,\s*(\d+)\s*", neutral or "")
    if neutral is not None and not point:
        raise UnshadeError(f"--neutral is {neutral!r}. Give a pixel's column and row, such as 2410,1630.")
    if neutral_reflectance is not None and not (point and 0 < neutral_reflectance <= 1):
        raise UnshadeError("--neutral-reflectance must be above 0 and at most 1, and needs --neutral X,Y.")
    if (model or network or encoder or device) and method != SetMethod.NET:
        raise UnshadeError("--model, --network, --encoder and --device are only for --method net.")
    store = open_store(db, read_only=True)
    chosen = selection.named_scenes(store, scenes)
    from curate.reflectance.saving import Neutral, ReflectanceOptions, save_reflectance
    from db.exporting import folder_names
    from unshade.cli.paths import refuse_unwritable

    refuse_unwritable(out)
    patch = Neutral(int(point[1]), int(point[2]), neutral_reflectance) if point else None
    suffixes = list(dict.fromkeys(formats or [Format.EXR]))
    load = cache(partial(_load_model, model, device, network, encoder)) if method == SetMethod.NET else None
    options = ReflectanceOptions(method, load, suffixes, shading, patch, overwrite)
    failures = []
    for scene, name in zip(chosen, folder_names(chosen), strict=True):
        try:
            with counting("Merging") as on_progress:
                written = save_reflectance(store, scene, out / name, options, on_progress)
        except UnshadeError as error:
            failures.append(f"{scene.name}: {error}")
        else:
            report.say(f"{scene.name}{' (virtual)' * scene.virtual}: wrote {', '.join(map(str, written))}")
    fail_if_any(failures)


def _load_model(*arguments: Any) -> "Model":
    with importing_torch():
        from unshade.models.model import load_model

    return load_model(*arguments)
