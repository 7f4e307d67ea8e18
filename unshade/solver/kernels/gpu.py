"""The kernels in plain torch, for any accelerator. `interface.Kernels` says what each one does."""

import torch
from torch import Tensor

from unshade.solver.kernels.interface import Matrix, Operator
from unshade.solver.kernels.multilevel import preconditioner as preconditioner

IMAGES_AT_ONCE = 64  # launches cost more than arithmetic
STEPS_BETWEEN_CHECKS = 8  # a check waits for the device
UNDERSTATEMENT = 3


def unique(keys: Tensor) -> tuple[Tensor, Tensor]:
    return torch.unique(keys, return_inverse=True)


def link(keys: Tensor, strides: list[int]) -> Tensor:
    wanted = torch.stack([keys + stride for stride in strides], 1)
    found = torch.searchsorted(keys, wanted).clamp_max_(len(keys) - 1)
    low, axis = (keys[found] == wanted).nonzero(as_tuple=True)
    return torch.stack([low, found[low, axis]])


def splat(values: Tensor, vertex: Tensor, size: int) -> Tensor:
    rows = values.transpose(1, 2).flatten(0, 1).double()
    return rows.new_zeros(size, rows.shape[1]).index_add_(0, vertex.flatten(), rows)


def slice_(values: Tensor, vertex: Tensor) -> Tensor:
    return values[vertex].transpose(1, 2).contiguous()


def multiplier(matrix: Matrix) -> Operator:
    ends = torch.cat([matrix.links, matrix.links.flip(0)], 1)
    rows, weight, data = ends[0], matrix.weight.repeat(2)[:, None], matrix.data[:, None]

    def multiply(values: Tensor) -> Tensor:
        here, there = values[ends]
        return (data * values).index_add_(0, rows, here.sub_(there).mul_(weight))

    return multiply
