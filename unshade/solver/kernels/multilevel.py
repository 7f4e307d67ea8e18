"""A preconditioner for accelerators: Jacobi on every level of nested aggregates, all levels at once.

It takes five kernel launches however many levels there are, where a V-cycle takes that many for each.
"""

import torch
from torch import Tensor

from unshade.solver.kernels.interface import Matrix, Operator

_LEVELS_BETWEEN_CHECKS = 4
_JUMPS = 3  # reach a root from eight hooks away; a longer chain is finished on the next level
_OVERCORRECTION = 1.2  # per level, since steps between aggregates overstate the energy of a smooth error
_GOLDEN = 0.6180339887498949


def preconditioner(matrix: Matrix) -> Operator:
    labels, cuts = _levels(matrix)
    level = torch.arange(len(labels), device=labels.device)[:, None]
    data = torch.zeros_like(cuts).scatter_add_(1, labels, matrix.data.expand_as(cuts))
    weights = (data + cuts / _OVERCORRECTION**level).gather(1, labels).reciprocal_()
    # An aggregate with no link out is a whole component, which the levels above would only repeat.
    weights[1:] *= cuts[:-1].gather(1, labels[:-1]) > 0

    def solve(values: Tensor) -> Tensor:
        sums = values.new_zeros(len(labels), *values.shape)
        index = labels[..., None].expand_as(sums)
        sums.scatter_add_(1, index, values.expand_as(sums))
        return sums.gather(1, index).mul_(weights[..., None]).sum(0)

    return solve


def _levels(matrix: Matrix) -> tuple[Tensor, Tensor]:
    """Each vertex's aggregate and the weight that leaves each aggregate, (L, V), up to whole components."""
    ends = torch.cat([matrix.links, matrix.links.flip(0)], 1)
    # Uneven ties keep the aggregates of a flat region compact.
    ties = torch.arange(len(matrix.weight), device=ends.device, dtype=torch.float64).square_() * _GOLDEN % 1
    weight = (matrix.weight * (1 + 0.01 * ties)).repeat(2)
    vertices = label = torch.arange(len(matrix.data), device=ends.device)
    labels, cuts = [], []
    while True:
        here, there = label[ends]
        cut = weight * (here != there)
        labels.append(label)
        cuts.append(torch.zeros_like(matrix.data).index_add_(0, here, cut))
        strength = cut.float()
        if len(labels) % _LEVELS_BETWEEN_CHECKS == 0 and not strength.any():
            return torch.stack(labels), torch.stack(cuts)
        label = _merge(vertices, here, there, strength)[label]


def _merge(vertices: Tensor, here: Tensor, there: Tensor, strength: Tensor) -> Tensor:
    """A step of Boruvka's algorithm: each aggregate joins the one across its strongest link."""
    # Positive floats order as their bits do, so one maximum finds the link and carries its far end.
    bids = there.add(strength.view(torch.int32), alpha=2**32)
    parent = vertices.scatter_reduce(0, here, bids, "amax") & (2**32 - 1)
    parent = torch.where(parent[parent] == vertices, torch.minimum(parent, vertices), parent)
    for _ in range(_JUMPS):
        parent = parent[parent]
    return parent
