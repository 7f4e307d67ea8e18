"""What a model's file says about the model."""

from dataclasses import dataclass
from typing import Literal

from unshade.image.resize import WORKING_SIDE

FORMAT = 1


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
    working_side: int = WORKING_SIDE
    solver: SolverSettings | None = None
    trained_on: tuple[str, ...] = ()
    """The hashes of real frames, and `dataset:<kind>:<scene>` for sets with true layers."""
    virtual: bool = False
    """Whether its last run learnt from the virtual camera's scenes rather than real ones."""
    format: int = FORMAT
