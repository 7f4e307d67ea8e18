"""What a user can say about a file's encoding, and the options that say it."""

from enum import StrEnum
from typing import Annotated

import typer

from unshade.errors import UnshadeError


class Encoding(StrEnum):
    LINEAR = "linear"
    SRGB = "srgb"


EncodingOption = Annotated[
    Encoding | None,
    typer.Option("--encoding", help="What 16-bit files with no profile or tag hold. Others are unaffected."),
]
ForceEncodingOption = Annotated[
    Encoding | None,
    typer.Option("--force-encoding", help="What every file but RAW holds, whatever it says."),
]


def choose_encoding(encoding: Encoding | None, forced: Encoding | None) -> str | None:
    """The two options as the one `encoding` that `read_image` takes."""
    if encoding and forced:
        raise UnshadeError("--force-encoding covers every file, so leave out --encoding.")
    if forced:
        return f"force-{forced.value}"
    return encoding.value if encoding else None
