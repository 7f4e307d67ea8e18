"""What a run does: the two recipes, and the settings that a run records."""

from dataclasses import dataclass
from typing import Literal

from unshade.models.card import SolverSettings


@dataclass(frozen=True)
class Recipe:
    name: Literal["default", "paper"]
    crop: int
    """The side of a training crop."""
    first_batch: int
    """Synthetic images in a step of stage 1, on each process."""
    synthetic_batch: int
    """Synthetic images in a step of stage 2."""
    real_batch: int
    """Pairs of real frames in a step of stage 2."""
    first_share: float
    """The share of the run that stage 1 takes."""
    learning_rate: float
    real_weight: float
    """The weight of the loss on real pairs."""
    augment: bool
    """Whether crops get new lights, new colours and a camera's flaws."""
    solver: SolverSettings | None = None
    """The bilateral solver on real images, in training and afterwards."""
    frozen_norms: bool = False
    """Whether batch norm keeps its statistics, which a narrow set of scenes would skew."""
    averaged: bool = False
    """Whether the run's model is a mean over its latest steps, which scores better than any one."""
    kept_start: float = 0
    """The share of the starting weights in the run's model, which keeps what its scenes do not teach."""


PAPER = Recipe(
    name="paper",
    crop=256,
    first_batch=4,
    synthetic_batch=4,
    real_batch=4,
    first_share=0.2,
    learning_rate=2e-4,
    real_weight=0.5,
    augment=False,
    solver=SolverSettings(),
)
PAPER_STEPS = 1_500_000

DEFAULT = Recipe(
    name="default",
    crop=128,
    first_batch=12,
    synthetic_batch=8,
    real_batch=3,
    first_share=0.15,
    learning_rate=3e-3,
    real_weight=0.5,
    augment=True,
    averaged=True,
)

RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
