"""What a model's file says about the model."""

from dataclasses import dataclass, field
from typing import Any, Literal

from unshade.image.resize import WORKING_SIDE

FORMAT = 2


@dataclass(frozen=True)
class SolverSettings:
    """The arguments of `bilateral_solve`; the defaults are the paper's."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012 - a misspelt key in a file is an error

    sigma_space: float = 5
    sigma_guide: tuple[float, float, float] = (7, 3, 3)
    smoothness: float = 12000


@dataclass(frozen=True)
class ModelCard:
    recipe: Literal["default", "paper"]
    architecture: str
    """One of ours, or the `module:Class` of a user's own."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The keyword arguments of the network's constructor."""
    working_side: int = WORKING_SIDE
    solver: SolverSettings | None = None
    trained_on: tuple[str, ...] = ()
    """The hashes of real frames, and `dataset:<kind>:<scene>` for sets with true layers."""
    virtual: bool = False
    """Whether its last run learnt from the virtual camera's scenes rather than real ones."""
    format: int = FORMAT


def upgraded(card: dict[str, Any]) -> dict[str, Any]:
    """A stored card of any earlier format, in the present one."""
    if card["format"] == 1:  # the recipe implied the architecture
        return card | {"architecture": "paper" if card["recipe"] == "paper" else "gates", "format": 2}
    return card
