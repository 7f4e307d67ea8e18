"""What a user can choose about Tappen's method."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.tappen.model import TappenModel


@dataclass(frozen=True)
class TappenOptions:
    colour: bool = True
    """Take a change of chromaticity as evidence of paint."""
    form: bool = True
    """Take evidence from the pattern of brightness around a derivative."""
    propagation: bool | None = None
    """Spread confident labels along contours. By default only the version of the slides does."""
    slides: bool = False
    """Follow the published method, rather than the refined default."""
    light: float | None = None
    """Where the light comes from, in degrees: 0 is the right and 90 the top."""
    model: "Path | str | TappenModel | None" = None
    """What `train tappen` wrote, in place of the shipped classifiers."""

    def __post_init__(self) -> None:
        if not (self.colour or self.form):
            raise UnshadeError(
                "with colour and form both off no cue is left to find the paint by: keep one of them on"
            )
        if self.light is not None and not math.isfinite(self.light):
            raise UnshadeError(
                f"the light's direction is {self.light}: give degrees, 0 for right, 90 for top"
            )
