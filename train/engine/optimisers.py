"""Muon (Jordan et al. 2024) for convolutions. torch's own takes matrices only, and only in bfloat16."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_DECAY = 0.03
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with its singular values evened out, at the step size of Adam."""

    def __init__(self, kernels: Iterable[nn.Parameter], lr: float, precision: torch.dtype) -> None:
        super().__init__(kernels, {"lr": lr})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            gradient = kernel.grad.permute(0, 2, 3, 1).flatten(1)
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            update = _orthogonalised(gradient.lerp(momentum, _MOMENTUM).to(self.precision))
            rows = kernel.mul_(1 - group["lr"] * _DECAY).permute(0, 2, 3, 1)
            rows.sub_(update.view_as(rows), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps on a matrix that is wider than tall."""
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
