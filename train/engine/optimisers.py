"""The optimisers that a network can choose for its parameters."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from unshade.devices import training_dtype

_MOMENTUM = 0.95
_DECAY = 0.03
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


class ParameterGroup(NamedTuple):
    parameters: list[nn.Parameter]
    optimiser: Literal["adam", "muon"] = "adam"
    """Muon takes the weights of convolutions and of linear layers."""
    rate: float = 1
    """This group's learning rate, as a multiple of the recipe's."""

    def make_optimiser(self) -> torch.optim.Optimizer:
        if self.optimiser == "muon":
            return Muon(self.parameters, 0, training_dtype(self.parameters[0].device))
        return torch.optim.Adam(self.parameters, fused=True)


def muon_and_adam(parameters: Iterable[nn.Parameter]) -> list[ParameterGroup]:
    """Muon for hidden layers, which it suits, and Adam for biases and narrow first and last layers."""
    hidden: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in parameters:
        (hidden if parameter.ndim >= 2 and min(parameter.shape[:2]) >= 16 else others).append(parameter)
    return [ParameterGroup(others), ParameterGroup(hidden, "muon")]


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with its singular values evened out (Jordan et al. 2024).

    Its steps are as large as Adam's. torch's own Muon takes no convolutions, and works only in bfloat16.
    """

    def __init__(self, kernels: Iterable[nn.Parameter], lr: float, precision: torch.dtype) -> None:
        super().__init__(kernels, {"lr": lr})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            if kernel.grad is None:
                continue
            gradient = kernel.grad.movedim(1, -1).flatten(1)
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            update = _orthogonalised(gradient.lerp(momentum, _MOMENTUM).to(self.precision))
            rows = kernel.mul_(1 - group["lr"] * _DECAY).movedim(1, -1)
            rows.sub_(update.reshape_as(rows), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
