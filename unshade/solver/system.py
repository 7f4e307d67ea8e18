"""The solver's linear system, solved by preconditioned conjugate gradients."""

import math

import torch
from torch import Tensor

from unshade.errors import UnshadeError
from unshade.solver.grid import Grid

MAX_STEPS = 2000
_ENERGY_SLACK = 4  # an error's energy norm bounds its size, and is several times larger


class System:
    """Made once for a guide and a confidence, and solved for the forward pass and again for the backward."""

    def __init__(self, grid: Grid, confidence: Tensor | None, smoothness: float, tolerance: float):
        matrix = grid.matrix(confidence, smoothness)
        self.grid = grid
        self.energy_limit = (_ENERGY_SLACK * tolerance) ** 2
        # Where confidence is low, energy does not bound the error, so only the estimate can.
        self.limit = (tolerance / (1 if confidence is None else grid.kernels.UNDERSTATEMENT)) ** 2
        self.multiply = grid.kernels.multiplier(matrix)
        self.precondition = grid.kernels.preconditioner(matrix)
        # The output counts every pixel alike; the target's gradient counts each by its confidence.
        self.norms = torch.stack([grid.mass, matrix.data.square() / grid.mass])

    def solve(self, pixels: Tensor) -> Tensor:
        """Splat, solve and slice (B, C, H, W): a symmetric linear map."""
        return self.grid.slice(self._iterate(self.grid.splat(pixels)).to(pixels.dtype))

    def _iterate(self, side: Tensor) -> Tensor:
        solution, residual = torch.zeros_like(side), side.clone()
        direction = self.precondition(residual)
        energy = _dot(residual, direction)
        for step in range(1, MAX_STEPS + 1):
            product = self.multiply(direction)
            length = _ratio(energy, _dot(direction, product))
            solution.addcmul_(direction, length)
            residual.addcmul_(product, length, value=-1)
            correction = self.precondition(residual)
            energy, previous = _dot(residual, correction), energy
            if step % self.grid.kernels.STEPS_BETWEEN_CHECKS == 0:
                left, whole = torch.stack([energy, _dot(side, solution)]).tolist()
                if not math.isfinite(left):
                    return solution.fill_(math.nan)
                if left <= self.energy_limit * whole and self._settled(side, solution, residual, correction):
                    return solution
            direction = correction.addcmul_(direction, _ratio(energy, previous))
        raise UnshadeError(
            f"the bilateral solver did not converge in {MAX_STEPS} steps; lower smoothness or raise tolerance"
        )

    def _settled(self, side: Tensor, solution: Tensor, residual: Tensor, correction: Tensor) -> bool:
        """Whether each image's error, as the correction estimates it, is small by every measure.

        Energy alone would overlook a region without confidence, however wrong.
        """
        error, whole = self._measures(residual, correction), self._measures(side, solution)
        whole[:, 0] *= self.energy_limit
        whole[:, 1:] *= self.limit
        return bool((error <= whole).all())

    def _measures(self, side: Tensor, values: Tensor) -> Tensor:
        """Each image's energy and two squared norms, (B, 3)."""
        ones = values.new_ones(values.shape[1])
        energy, squares = (side * values) @ ones, values.square() @ ones
        return self.grid.sum_by_image(torch.cat([energy[None], self.norms * squares]))


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return torch.dot(first.view(-1), second.view(-1))


def _ratio(above: Tensor, below: Tensor) -> Tensor:
    """Zero once nothing is left to solve, without asking the device."""
    return (above / below).nan_to_num_(0, 0, 0)
