"""From options and the machine to a schedule."""

from dataclasses import dataclass, replace
from math import inf

import torch

from train.config.options import Data, Options, RecipeName
from train.config.recipes import PAPER_STEPS, RECIPES, Recipe
from unshade.devices import training_dtype
from unshade.errors import UnshadeError
from unshade.models.card import SolverSettings

_FEWEST_RENDERS, _MOST_RENDERS = 12, 2000
_SECONDS_PER_RENDER = 4
_WARM_UP = 0.03
_DECAY = 0.6


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    steps: int | None
    seconds: float | None
    """The run ends at whichever of the two comes first."""
    pretrained: bool
    renders: int
    """How many scenes to render, if no synthetic set is given."""

    def progress(self, step: int, seconds: float, preparing: float) -> float:
        """From 0 to 1. Preparing comes out of the time budget, but never takes over half of it."""
        by_time = seconds / max(self.seconds - preparing, self.seconds / 2) if self.seconds else 0
        return min(1, max(step / self.steps if self.steps else 0, by_time))

    def learning_rate(self, progress: float) -> float:
        if self.recipe.name == "paper":
            return self.recipe.learning_rate
        return self.recipe.learning_rate * min(1, 0.05 + progress / _WARM_UP, (1 - progress) / _DECAY)

    def describe(self) -> str:
        length = [f"{self.steps:,} steps"] if self.steps else []
        length += [f"{self.seconds / 60:.3g} minutes"] if self.seconds else []
        stages = f"{self.recipe.first_share:.0%} in stage 1"
        return f"the {self.recipe.name} recipe for {' or '.join(length)}, {stages}"


def make_plan(options: Options, scenes: int, device: torch.device) -> Plan:
    """`scenes` is the number of real ones to train on."""
    paper = options.recipe == RecipeName.paper
    if options.start and (paper or options.from_scratch):
        raise UnshadeError("--from-scratch and --recipe paper start from nothing: leave --start out")
    pretrained = not (paper or options.from_scratch)
    steps = options.steps
    if steps is None and options.minutes is None:
        steps = PAPER_STEPS if paper else _suitable_steps(scenes, pretrained, device)
    seconds = None if options.minutes is None else 60 * options.minutes
    length = min(steps or inf, seconds * _steps_per_second(device) if seconds else inf)
    return Plan(_recipe(options, pretrained, length), steps, seconds, pretrained, _renders(length, seconds))


def _recipe(options: Options, pretrained: bool, length: float) -> Recipe:
    recipe = RECIPES[options.recipe]
    if pretrained:
        # Large steps would knock a trained model further than a short run can bring it back.
        gentleness = min(0.5, max(0.05, length / 20_000))
        recipe = replace(recipe, first_share=0.05, learning_rate=recipe.learning_rate * gentleness)
        if gentleness < 0.25:
            recipe = replace(recipe, frozen_norms=True, kept_start=0.5)
    if options.solver is not None:
        recipe = replace(
            recipe, solver=SolverSettings() if options.solver is True else options.solver or None
        )
    if options.data == Data.synthetic:
        return replace(recipe, first_share=1.0)
    if options.data == Data.real:
        pairs = recipe.real_batch + recipe.synthetic_batch // 2
        return replace(recipe, first_share=0.0, synthetic_batch=0, real_batch=pairs)
    return recipe


def _suitable_steps(scenes: int, pretrained: bool, device: torch.device) -> int:
    """More for more scenes and for a faster machine: minutes on a laptop, up to about half an hour."""
    steps = min(max(100 * scenes, 500), 8000) * (1 if pretrained else 4)
    if device.type != "cpu":
        return 8 * steps
    return steps if training_dtype(device) == torch.bfloat16 else steps // 2


def _steps_per_second(device: torch.device) -> float:
    """Roughly: enough to size the synthetic set and the learning rate for a time budget."""
    if device.type != "cpu":
        return 30
    return 6 if training_dtype(device) == torch.bfloat16 else 2.5


def _renders(steps: float, seconds: float | None) -> int:
    """Up to a quarter of a run goes to rendering, the first time."""
    wanted = min(steps / 60, (seconds or inf) / _SECONDS_PER_RENDER / 4)
    fewest = _FEWEST_RENDERS if steps >= 200 else 3
    return round(min(max(wanted, fewest), _MOST_RENDERS))
