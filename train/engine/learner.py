"""A network with its optimisers: one step of learning, and the state that a checkpoint holds."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from train.config.recipes import Recipe
from train.data.batches import Batch
from train.engine.distributed import Cluster
from train.engine.optimisers import Muon
from train.objectives import OBJECTIVES, Terms
from unshade.devices import training_dtype
from unshade.models.model import Model

_FORGETTING = 6
"""The average of the weights spans about one over this of the steps so far."""


class Learner:
    def __init__(self, model: Model, recipe: Recipe, cluster: Cluster) -> None:
        self.model, self.recipe = model, recipe
        self._start = deepcopy(model)
        self._trained = _weights(model)
        self._average = deepcopy(self._trained)
        self.parallel = cluster.parallel(model.network)
        self.parameters = list(model.network.parameters())
        inner = [p for p in self.parameters if recipe.name == "default" and _is_inner_kernel(p)]
        others = [p for p in self.parameters if not any(p is kernel for kernel in inner)]
        self.optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(others, fused=True)]
        if inner:
            self.optimisers.append(Muon(inner, recipe.learning_rate, training_dtype(model.device)))

    def step(self, batch: Batch, learning_rate: float) -> Terms:
        self.parallel.train(not self.recipe.frozen_norms)
        terms = OBJECTIVES[self.recipe.name](self.parallel, batch.to(self.model.device), self.recipe)
        weights = {"synthetic": 1, "real": self.recipe.real_weight}
        torch.stack([weights[name] * term for name, term in terms.items()]).sum().backward()
        if self.recipe.name == "default":
            nn.utils.clip_grad_norm_(self.parameters, 1.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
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
        tensors = {f"network/{name}": value for name, value in self.model.network.state_dict().items()}
        tensors |= {f"average/{name}": value for name, value in self._average.items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{name}": value for name, value in state.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.model.network.load_state_dict(_under("network", tensors))
        for name, value in (_under("average", tensors) or self._trained).items():
            self._average[name].copy_(value)
        for number, optimiser in enumerate(self.optimisers):
            states = {}
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                saved = _under(f"optimiser{number}/{index}", tensors)
                states[index] = {name: _laid_out_as(parameter, value) for name, value in saved.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})


def _weights(model: Model) -> dict[str, Tensor]:
    """With batch norm's statistics, but not its counters."""
    return {name: value for name, value in model.network.state_dict().items() if value.is_floating_point()}


def _is_inner_kernel(parameter: Tensor) -> bool:
    """Muon suits hidden layers; the stem, the head and biases keep Adam."""
    return parameter.ndim == 4 and min(parameter.shape[:2]) >= 16


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.rpartition("/")[2]: value for name, value in tensors.items() if name.startswith(prefix + "/")
    }


def _laid_out_as(parameter: Tensor, value: Tensor) -> Tensor:
    # Fused Adam walks raw memory, so its state must be channels-last like the weights.
    return torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
