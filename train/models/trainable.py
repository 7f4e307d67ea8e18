"""What a network adds in order to be trained. The training loop knows no more of it than this."""

from collections.abc import Callable
from typing import Any, ClassVar

from numpy.random import Generator
from torch import Tensor

from train.config.recipes import Recipe
from train.data.batches import CropBatches, Stage
from train.engine.optimisers import ParameterGroup
from unshade.models.network import Network

Terms = dict[str, Tensor]
"""Scalar losses by name. The loop weights each by the recipe's `loss_weights`, or else by 1, and logs it."""


class Trainable(Network):
    """A subclass has to write only `layers` and `losses`."""

    default_recipe: ClassVar[Recipe] = Recipe()
    """The settings that suit this network. A run's options and its `--config` file change them."""
    fine_tuning_recipe: ClassVar[Recipe | None] = None
    """The settings for a run from a trained model, if they are not those."""

    def losses(self, batch: Any, recipe: Recipe) -> Terms:
        """The loss terms of one of its `batches`, which is already on the network's device."""
        raise NotImplementedError(f"{type(self).__name__} must define losses(batch, recipe)")

    def parameter_groups(self) -> list[ParameterGroup]:
        """Which optimiser moves which parameters. Frozen parameters are left out afterwards."""
        return [ParameterGroup(list(self.parameters()))]

    def prepare_stage(self, stage: Stage) -> None:
        """Write whatever the stage's batches need into `stage.folder`.

        One process calls it before the stage's first step, and again when a run is resumed.
        """

    def batches(self, stage: Stage) -> Callable[[Generator], Any]:
        """A function that draws one batch: arrays or tensors, in tuples, lists or dicts.

        It runs in other processes, so it must be picklable and should not hold the network. It must take
        all its randomness from the generator, or a resumed run would differ from an unbroken one.
        """
        return CropBatches(stage)
