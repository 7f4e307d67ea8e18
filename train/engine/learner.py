"""A network with its optimisers: one step of learning, and the state that a checkpoint holds."""

from copy import deepcopy
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils._pytree import tree_map_only

from train.config.recipes import Recipe
from train.engine.distributed import Cluster
from train.models import Terms, Trainable
from unshade.errors import UnshadeError
from unshade.models.model import Model

_FORGETTING = 6
"""The average of the weights spans about one over this of the steps so far."""


class Learner:
    def __init__(self, model: Model, recipe: Recipe, cluster: Cluster) -> None:
        self.model, self.recipe = model, recipe
        self._start = deepcopy(model)
        self._trained = _weights(model)
        self._average = deepcopy(self._trained)
        self.network = cast(Trainable, model.network)
        for module in self.network.train().modules():
            if recipe.frozen_norms and isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.eval()
        self._losses = cluster.parallel(_Losses(self.network))
        self.parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        self.groups = [
            group._replace(parameters=moving)
            for group in self.network.parameter_groups()
            if (moving := [parameter for parameter in group.parameters if parameter.requires_grad])
        ]
        self.optimisers = [group.make_optimiser() for group in self.groups]

    def step(self, batch: Any, learning_rate: float) -> Terms:
        batch = tree_map_only(Tensor, lambda tensor: tensor.to(self.model.device, non_blocking=True), batch)
        terms = self._losses(batch, self.recipe)
        if not terms:
            raise UnshadeError(
                f"the network {self.model.card.architecture} gave no loss term for a batch: "
                "make its `losses` handle the data that --data chooses"
            )
        weights = self.recipe.loss_weights
        torch.stack([weights.get(name, 1) * term for name, term in terms.items()]).sum().backward()
        if self.recipe.gradient_clip:
            nn.utils.clip_grad_norm_(self.parameters, self.recipe.gradient_clip)
        for group, optimiser in zip(self.groups, self.optimisers, strict=True):
            optimiser.param_groups[0]["lr"] = group.rate * learning_rate
            optimiser.step()
            optimiser.zero_grad()
        return {name: term.detach() for name, term in terms.items()}

    def update_average(self, steps: int) -> None:
        share = min(1, _FORGETTING / steps) if self.recipe.averaged else 1
        get_ema_multi_avg_fn(1 - share)([*self._average.values()], [*self._trained.values()], steps)

    def result(self) -> Model:
        """The model to score and to keep."""
        result = deepcopy(self._start)
        for name, value in _weights(result).items():
            value.lerp_(self._average[name], 1 - self.recipe.kept_start)
        return result

    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(self.parameters).isfinite())

    def tensors(self) -> dict[str, Tensor]:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {f"average/{name}": value for name, value in self._average.items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{name}": value for name, value in state.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(_under("network", tensors))
        for name, value in _under("average", tensors).items():
            self._average[name].copy_(value)
        for number, optimiser in enumerate(self.optimisers):
            states = {}
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                saved = _under(f"optimiser{number}/{index}", tensors)
                states[index] = {name: _laid_out_as(parameter, value) for name, value in saved.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})


class _Losses(nn.Module):
    """A network's losses as a forward pass, which is the call that DistributedDataParallel watches."""

    def __init__(self, network: Trainable) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Any, recipe: Recipe) -> Terms:
        return self.network.losses(batch, recipe)


def _weights(model: Model) -> dict[str, Tensor]:
    """With batch norm's statistics, but not its counters."""
    return {name: value for name, value in model.network.state_dict().items() if value.is_floating_point()}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.rpartition("/")[2]: value for name, value in tensors.items() if name.startswith(prefix + "/")
    }


def _laid_out_as(parameter: Tensor, value: Tensor) -> Tensor:
    # Fused Adam walks raw memory, so its state must be channels-last like the weights.
    return torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
