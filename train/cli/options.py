"""Options that several of the `train` commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
SizeOption = Annotated[int, Option(min=64, help="The working size: the long side that frames are shrunk to.")]
NetworkOption = Annotated[
    str | None, Option(help="The module:Class to use, if --model was trained with a network of your own.")
]
SyntheticOption = Annotated[
    Path | None,
    Option(
        help="A folder of synthetic data: a set from `train synth`, Sintel, CGIntrinsics, Hypersim, "
        "or images with their true reflectance."
    ),
]
