"""From the options and the amount of data to a schedule. The hardware has no say in it."""

from dataclasses import dataclass, replace
from math import inf

from train.config.options import Data, Options
from train.config.recipes import Recipe
from unshade.errors import UnshadeError
from unshade.models.card import SolverSettings

_PAPER_STEPS = 1_500_000
_STEPS_PER_SECOND = 1.2
"""A laptop's pace, by which a time budget sets the learning rate and the number of renders."""
_FEWEST_RENDERS, _MOST_RENDERS = 12, 2000
_SECONDS_PER_RENDER = 2
_WARM_UP = 0.03
_DECAY = 0.6
_LEAST_TRAINING = 0.1
"""The share of a time budget that training gets, even if the rest has already used it up."""


@dataclass(frozen=True)
class Schedule:
    recipe: Recipe
    steps: int | None
    seconds: float | None
    """The run ends at whichever of the two comes first."""
    pretrained: bool
    renders: int
    """How many scenes to render, if no synthetic set is given."""

    @property
    def length(self) -> float:
        """About how many steps the run takes."""
        return _length(self.steps, self.seconds)

    def progress(self, step: int, seconds: float, overhead: float) -> float:
        """From 0 to 1. `overhead` is the part of a time budget that is spent before and after training."""
        by_time = (
            seconds / max(self.seconds - overhead, self.seconds * _LEAST_TRAINING) if self.seconds else 0
        )
        return min(1, max(step / self.steps if self.steps else 0, by_time))

    def learning_rate(self, progress: float) -> float:
        if self.recipe.constant_rate:
            return self.recipe.learning_rate
        return self.recipe.learning_rate * min(1, 0.05 + progress / _WARM_UP, (1 - progress) / _DECAY)

    def describe(self) -> str:
        length = [f"{self.steps:,} steps"] if self.steps else []
        length += [f"{self.seconds / 60:.3g} minutes"] if self.seconds else []
        stages = f"{self.recipe.first_share:.0%} in stage 1"
        return f"the {self.recipe.name} recipe for {' or '.join(length)}, {stages}"


def make_schedule(options: Options, recipe: Recipe, scenes: int) -> Schedule:
    """`recipe` is the network's own, and `scenes` is the number of real ones to train on."""
    steps, seconds = options.steps, None if options.minutes is None else 60 * options.minutes
    if steps is None and seconds is None:
        steps = _PAPER_STEPS if recipe.name == "paper" else _suitable_steps(scenes, options.pretrained)
    length = _length(steps, seconds)
    return Schedule(
        _adapted(recipe, options, length), steps, seconds, options.pretrained, _renders(length, seconds)
    )


def _length(steps: int | None, seconds: float | None) -> float:
    return min(steps or inf, (seconds or inf) * _STEPS_PER_SECOND)


def _adapted(recipe: Recipe, options: Options, length: float) -> Recipe:
    if options.pretrained:
        # Large steps would knock a trained model further than a short run can bring it back.
        gentleness = min(0.5, max(0.1, length / 20_000))
        recipe = replace(recipe, first_share=0.05, learning_rate=recipe.learning_rate * gentleness)
        if gentleness < 0.25:
            recipe = replace(recipe, frozen_norms=True, kept_start=0.5)
    recipe = recipe.configured(options.config or {})
    if options.solver is not None:
        recipe = replace(
            recipe, solver=SolverSettings() if options.solver is True else options.solver or None
        )
    if options.data == Data.synthetic:
        recipe = replace(recipe, first_share=1.0)
    if options.data == Data.real:
        pairs = recipe.real_batch + recipe.synthetic_batch // 2
        recipe = replace(recipe, first_share=0.0, synthetic_batch=0, real_batch=pairs)
    if recipe.first_share > 0 and not recipe.first_batch:
        raise UnshadeError("the --config file leaves stage 1 an empty batch: set first_batch to 1 or more")
    if recipe.first_share < 1 and not recipe.synthetic_batch + recipe.real_batch:
        raise UnshadeError("the --config file leaves stage 2 an empty batch: set real_batch to 1 or more")
    return recipe


def _suitable_steps(scenes: int, pretrained: bool) -> int:
    """More for more scenes: from a few minutes on a laptop up to about half an hour."""
    return min(max(50 * scenes, 250), 4000) * (1 if pretrained else 4)


def _renders(steps: float, seconds: float | None) -> int:
    """Up to a sixth of a run goes to rendering, the first time."""
    wanted = min(steps / 15, (seconds or inf) / _SECONDS_PER_RENDER / 6)
    fewest = _FEWEST_RENDERS if steps >= 200 else 3
    return round(min(max(wanted, fewest), _MOST_RENDERS))
