"""The networks as they are trained: each with its recipe, its loss terms and its parameter groups."""

from pathlib import Path

import torch

from train.config.recipes import Recipe
from train.data.batches import Batch, Stage
from train.engine.optimisers import ParameterGroup, muon_and_adam
from train.models.context import TrainableContextNet
from train.models.gates import TrainableGateNet
from train.models.paper import TrainablePaperNet
from train.models.trainable import Terms, Trainable
from unshade.errors import UnshadeError
from unshade.models.architectures import network_class
from unshade.models.model import Model, load_model, read_card

__all__ = ["Batch", "ParameterGroup", "Recipe", "Stage", "Terms", "Trainable", "muon_and_adam"]

DEFAULT_ARCHITECTURE = "context"
"""What the default recipe trains from scratch."""
_BUILT_IN: dict[str, type[Trainable]] = {
    "context": TrainableContextNet,
    "gates": TrainableGateNet,
    "paper": TrainablePaperNet,
}


def trainable_class(name: str) -> type[Trainable]:
    """The class of one of our architectures, or of a `module:Class` that the user named."""
    found = _BUILT_IN.get(name) or network_class(name)
    if not issubclass(found, Trainable):
        raise UnshadeError(f"{name} cannot be trained: derive the class from train.models.Trainable")
    return found


def load_trainable(path: Path | None, device: torch.device, network: str | None) -> Model:
    """A saved model whose network can be trained further. `network` is the user's `--network`."""
    card = read_card(path, own_network=network is not None)
    return load_model(path, device, trainable_class(network or card.architecture))
