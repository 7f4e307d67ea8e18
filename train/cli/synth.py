"""The commands `train synth` and `train assets`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from train.cli.options import SeedOption
from unshade.cli.terminal import out


def synth_command(
    folder: Annotated[Path, Argument(help="Where the set goes. Scenes already there are kept.")],
    scenes: Annotated[int, Option(min=2, max=999_999, help="How many scenes the set should have.")] = 200,
    assets: Annotated[
        Path | None,
        Option(
            exists=True,
            file_okay=False,
            help="A folder of 3D models and textures to furnish the scenes with, as from `train assets`.",
        ),
    ] = None,
    kind: Annotated[
        Literal["room", "object", "tabletop", "outdoors", "close-up"] | None,
        Option(help="Render only this kind of scene. To add such scenes to a set, choose a new --seed."),
    ] = None,
    seed: SeedOption = 0,
) -> None:
    """Render a synthetic set for `train hybrid --synthetic`. Run it again to resume or extend it.

    Example: train synth renders --scenes 500 --assets assets
    """
    from train.data.renders import render_set
    from unshade.render import Assets

    rendered = render_set(folder, scenes, seed, assets=Assets(assets), kind=kind)
    out.print(f"The first {len(rendered)} scenes of seed {seed} are in {folder}.")


def assets_command(
    folder: Annotated[Path, Argument(help="Where the models and textures go.")],
) -> None:
    """Get the free furniture of Sweet Home 3D, a download of 120 MB, for `train synth --assets`.

    It comes through apt, which needs no root for this. On another system, put the furniture libraries
    (.sh3f files) from sweethome3d.com in the folder first, and this command unpacks them.

    Example: train assets assets
    """
    from train.data.furniture import CREDITS, fetch_furniture

    out.print(
        f"{folder} holds {fetch_furniture(folder)} models. Their makers are credited in {folder / CREDITS}."
    )
