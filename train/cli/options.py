"""Options that several of the `train` commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
SizeOption = Annotated[int, Option(min=64, help="The working size: the long side that frames are shrunk to.")]
NetworkOption = Annotated[str | None, Option(help="A network of your own, as module:Class.")]
SyntheticOption = Annotated[
    Path | None,
    Option(help="Synthetic data: a set from `train synth`, Sintel, CGIntrinsics, Hypersim, or true layers."),
]
