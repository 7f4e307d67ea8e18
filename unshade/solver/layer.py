"""The bilateral solver as a differentiable function."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from unshade.errors import UnshadeError
from unshade.solver.grid import Grid
from unshade.solver.kernels import kernels_for
from unshade.solver.system import System
from unshade.solver.threads import each

CONFIDENCE_FLOOR = 1e-6
TOLERANCES = {torch.float32: 5e-4, torch.float64: 1e-9}


def bilateral_solve(
    target: Tensor,
    guide: Tensor,
    confidence: Tensor | None = None,
    sigma_space: float = 5,
    sigma_guide: Sequence[float] = (7, 3, 3),
    smoothness: float = 12000,
    *,
    tolerance: float | None = None,
) -> Tensor:
    """The image closest to `target` that is smooth wherever `guide` is (Barron and Poole 2016).

    Args:
        target: (B, C, H, W), floating point. NaN or infinity in it gives NaN, as in any torch operation.
        guide: (B, 3, H, W), colour coordinates in the units of `sigma_guide`; see `photo_guide`.
        confidence: (B, 1, H, W), the weight of each pixel of the target, floored at 1e-6. 1 by default.
        sigma_space: the side of a grid cell, in pixels.
        sigma_guide: its sides along the three colour coordinates.
        smoothness: the weight of smoothness against closeness to the target.
        tolerance: the relative error to stop at. 5e-4 by default, and 1e-9 for float64.

    Returns:
        (B, C, H, W) in the target's dtype (float32 at least under autocast), with gradients for `target`
        and `confidence`.

    Raises:
        UnshadeError: for bad arguments, and if the solution does not converge.
    """
    if torch.compiler.is_compiling():  # as a decorator, `disable` would load the compiler for every user
        eager = torch.compiler.disable(bilateral_solve)
        return eager(target, guide, confidence, sigma_space, sigma_guide, smoothness, tolerance=tolerance)
    _check_tensors(target, guide, confidence)
    _check_settings(sigma_space, sigma_guide, smoothness, tolerance)
    if target.numel() == 0:
        return target.clone()
    dtype = torch.promote_types(target.dtype, torch.float32)
    # Apple's GPUs have no float64, which the grid needs.
    device = torch.device("cpu") if target.device.type == "mps" else target.device
    guide = guide.detach().to(device, torch.promote_types(guide.dtype, torch.float32))
    if confidence is not None:
        confidence = confidence.to(device, dtype).clamp_min(CONFIDENCE_FLOOR)

    def system(images: slice) -> System:
        grid = Grid(guide[images], sigma_space, sigma_guide, kernels_for(device))
        weights = None if confidence is None else confidence.detach()[images]
        return System(grid, weights, smoothness, tolerance or TOLERANCES[dtype])

    solved = _Solve.apply(target.to(device, dtype), confidence, system)
    return solved.to(target.device, dtype if torch.is_autocast_enabled(target.device.type) else target.dtype)


class _Solve(torch.autograd.Function):
    """The gradient is implicit: one more solve of the same system, with no iterations to go back through."""

    @staticmethod
    def forward(ctx: Any, target: Tensor, confidence: Tensor | None, system: Callable) -> Tensor:
        count = kernels_for(target.device).IMAGES_AT_ONCE
        weighted = (target if confidence is None else target * confidence).detach()

        def start(images: slice) -> tuple[System, Tensor]:
            made = system(images)
            return made, made.solve(weighted[images])

        ctx.parts = [slice(first, first + count) for first in range(0, len(target), count)]
        ctx.systems, solved = zip(*each(start, target.device, ctx.parts), strict=True)
        output = torch.cat(solved)
        ctx.save_for_backward(confidence, target - output if ctx.needs_input_grad[1] else None)
        return output

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        confidence, misfit = ctx.saved_tensors
        sides = [gradient.detach()[images] for images in ctx.parts]
        adjoint = torch.cat(each(System.solve, gradient.device, ctx.systems, sides))
        for_target = adjoint if confidence is None else adjoint * confidence
        return for_target, None if misfit is None else (adjoint * misfit).sum(1, keepdim=True), None


def _check_tensors(target: Tensor, guide: Tensor, confidence: Tensor | None) -> None:
    if not isinstance(target, Tensor) or target.ndim != 4 or not target.is_floating_point():
        raise UnshadeError("target must be a floating-point tensor of shape (B, C, H, W)")
    others = [("guide", guide, 3)] + ([] if confidence is None else [("confidence", confidence, 1)])
    for name, tensor, channels in others:
        shape = (len(target), channels, *target.shape[2:])
        if not isinstance(tensor, Tensor) or tensor.shape != shape or tensor.device != target.device:
            raise UnshadeError(
                f"{name} must be a tensor of shape {shape} on {target.device}, to match target"
            )


def _check_settings(
    sigma_space: float, sigma_guide: Sequence[float], smoothness: float, tolerance: float | None
) -> None:
    if not 0 < sigma_space < math.inf:
        raise UnshadeError(f"sigma_space must be a positive number, not {sigma_space}")
    if not hasattr(sigma_guide, "__len__") or [0 < sigma < math.inf for sigma in sigma_guide] != [True] * 3:
        raise UnshadeError(f"sigma_guide must be three positive numbers, not {sigma_guide}")
    if not 0 <= smoothness < math.inf:
        raise UnshadeError(f"smoothness must be zero or a positive number, not {smoothness}")
    if tolerance is not None and not 0 < tolerance < 1:
        raise UnshadeError(f"tolerance must lie between 0 and 1, not {tolerance}")
