"""The image whose derivatives best match given ones: batched, weighted and differentiable.

Conjugate gradients, preconditioned by the unweighted problem, which a cosine transform solves
outright. The transform is a matrix product, so the same code runs on any device and in ONNX.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from unshade.image.gradients import derivatives

Pair = tuple[Tensor, Tensor]

TOLERANCE = 1e-4
MOST_ITERATIONS = 200


class Anchor(NamedTuple):
    """Values that the image should be near. A `strength` of s acts over about s^-0.5 pixels."""

    values: Tensor
    strength: Tensor


def integrate(
    dx: Tensor,
    dy: Tensor,
    weights: Pair | None = None,
    iterations: int | None = None,
    anchor: Anchor | None = None,
) -> Tensor:
    """The (B, C, H, W) image u that minimises sum(weights * (derivatives(u) - (dx, dy)) ** 2).

    `weights`, from 0 to 1, broadcast against the derivatives. u continues smoothly over pixels that
    no weight reaches, and has zero mean unless an `anchor`, which needs weights, adds
    sum(strength * (u - values) ** 2). A fixed number of `iterations` never waits for the device;
    without one, the solve stops at TOLERANCE or MOST_ITERATIONS.
    Autocast touches only the preconditioner.
    """
    device = dx.device.type
    rough = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else dx.dtype
    with torch.autocast(device, enabled=False):
        if weights is None:
            sources = _transposed_derivatives(dx, dy)
            return _inverse_laplacian(sources, dx.dtype, 0)(sources)
        wx, wy = (weight.to(dx.dtype) for weight in weights)
        sources, strength = _transposed_derivatives(wx * dx, wy * dy), dx.new_zeros(1, 1)
        if anchor is not None:
            sources, strength = torch.addcmul(sources, *anchor), anchor.strength
        return _Solve.apply(sources, wx, wy, strength, partial(_solve, iterations=iterations, rough=rough))


class _Solve(torch.autograd.Function):
    """The system is symmetric, so the gradient is one more solve."""

    @staticmethod
    def forward(
        ctx: Any, sources: Tensor, wx: Tensor, wy: Tensor, strength: Tensor, solve: Callable[..., Tensor]
    ) -> Tensor:
        image = solve(sources, wx, wy, strength)
        ctx.save_for_backward(wx, wy, strength, image)
        ctx.solve = solve
        return image

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        wx, wy, strength, image = ctx.saved_tensors
        # Without an anchor the mean is fixed, so its share of the gradient goes nowhere.
        adrift = strength.sum((-2, -1), keepdim=True) == 0
        pull = ctx.solve(gradient - adrift * gradient.mean((-2, -1), keepdim=True), wx, wy, strength)
        (pull_x, pull_y), (fit_x, fit_y) = derivatives(pull), derivatives(-image)
        return (
            pull,
            (pull_x * fit_x).sum_to_size(wx.shape),
            (pull_y * fit_y).sum_to_size(wy.shape),
            -(pull * image).sum_to_size(strength.shape),
            None,
        )


def _solve(
    sources: Tensor, wx: Tensor, wy: Tensor, strength: Tensor, iterations: int | None, rough: torch.dtype
) -> Tensor:
    precondition = _inverse_laplacian(sources, rough, strength.mean((-2, -1), keepdim=True))
    image, residual = torch.zeros_like(sources), sources
    direction = precondition(residual)
    energy = _dot(residual, direction)
    goal = energy * TOLERANCE**2
    for remaining in reversed(range(iterations or MOST_ITERATIONS)):
        dx, dy = derivatives(direction)
        applied = _transposed_derivatives(dx.mul_(wx), dy.mul_(wy)).addcmul_(strength, direction)
        # A finished image of the batch stands still: further steps would only chase rounding.
        step = torch.where(energy > goal, energy / _dot(direction, applied).clamp_min(1e-30), 0)
        image.addcmul_(step, direction)
        if not remaining:
            break
        residual = torch.addcmul(residual, -step, applied)
        smoothed = precondition(residual)
        energy, previous = _dot(residual, smoothed), energy
        if iterations is None and not (energy > goal).any():
            break
        direction = smoothed.addcmul_(energy / previous.clamp_min(1e-30), direction)
    return image


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum((-2, -1), keepdim=True)


def _transposed_derivatives(dx: Tensor, dy: Tensor) -> Tensor:
    dx, dy = pad(dx, (1, 1)), pad(dy, (0, 0, 1, 1))
    return (dx[..., :-1] - dx[..., 1:]).add_(dy[..., :-1, :]).sub_(dy[..., 1:, :])


def _inverse_laplacian(like: Tensor, dtype: torch.dtype, shift: Tensor | float) -> Callable[[Tensor], Tensor]:
    rows, row_eigenvalues = _cosine_basis(like.shape[-2], like)
    columns, column_eigenvalues = _cosine_basis(like.shape[-1], like)
    eigenvalues = row_eigenvalues[:, None] + column_eigenvalues + shift
    inverse = torch.where(eigenvalues > 0, 1 / eigenvalues, 0).to(dtype)
    rows, columns = rows.to(dtype), columns.to(dtype)
    return lambda sources: (rows.T @ ((rows @ (sources.to(dtype) @ columns.T) * inverse) @ columns)).to(like)


def _cosine_basis(size: int, like: Tensor) -> Pair:
    """The orthonormal DCT-II matrix, and the eigenvalues of the 1D Laplacian that it diagonalises."""
    index = torch.arange(size, device=like.device)
    period = index[-1] * 4 + 4
    # Reduced in integers: float32 loses the phase of the high frequencies.
    phase = (index[:, None] * (2 * index + 1) % period).to(like.dtype) / period
    basis = torch.cos(2 * math.pi * phase)
    eigenvalues = 4 * torch.sin(2 * math.pi * index.to(like.dtype) / period) ** 2
    return basis / basis.square().sum(1, keepdim=True).sqrt(), eigenvalues
