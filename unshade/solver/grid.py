"""The sparse bilateral grid of a batch of guides, and the linear system on it."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from unshade.errors import UnshadeError
from unshade.solver.kernels.interface import Kernels, Matrix

_CENTRE_WEIGHT = 10  # of the blur, which is [1, 2, 1] along each of five axes
_BALANCING_STEPS = 10


class Grid:
    """One vertex for each occupied cell of (image, row, column, colour), linked to the cells beside it."""

    def __init__(self, guide: Tensor, sigma_space: float, sigma_guide: Sequence[float], kernels: Kernels):
        self.kernels = kernels
        self.images, _, self.height, self.width = guide.shape
        pixel_keys, (image_stride, *strides) = _cell_keys(guide, sigma_space, sigma_guide)
        keys, self.vertex = kernels.unique(pixel_keys.flatten(1))
        self.size = len(keys)
        self.image_of_vertex = keys // image_stride
        self.links = kernels.link(keys, strides)
        self.mass = self.splat(torch.ones((), device=guide.device).expand_as(guide[:, :1]))[:, 0]

    def splat(self, pixels: Tensor) -> Tensor:
        """Sum (B, C, H, W) into float64 (V, C)."""
        return self.kernels.splat(pixels.flatten(2), self.vertex, self.size)

    def slice(self, values: Tensor) -> Tensor:
        """Give each pixel its vertex's value: (V, C) to (B, C, H, W)."""
        return self.kernels.slice_(values, self.vertex).unflatten(2, (self.height, self.width))

    def sum_by_image(self, values: Tensor) -> Tensor:
        """(K, V) to (B, K)."""
        return self.kernels.splat(values[None], self.image_of_vertex[None], self.images)

    def matrix(self, confidence: Tensor | None, smoothness: float) -> Matrix:
        """The matrix of the normal equations, for a `confidence` (B, 1, H, W)."""
        scale = self._balanced_scale()
        low, high = (scale.index_select(0, end) for end in self.links)
        data = self.mass if confidence is None else self.splat(confidence)[:, 0]
        return Matrix(self.links, low.mul_(high).mul_(smoothness), data)

    def _balanced_scale(self) -> Tensor:
        """The scale of each vertex under which the blur is nearly bistochastic over pixels."""
        ones = self.mass.new_ones(())
        ends = self.links.view(1, -1)
        degree = self.kernels.splat(ones.expand(1, *ends.shape), ends, self.size)[:, 0]
        negated = self.mass.new_full((ends.shape[1] // 2,), -1)
        blur = self.kernels.multiplier(Matrix(self.links, negated, degree + _CENTRE_WEIGHT))
        scale = torch.ones_like(self.mass)
        for _ in range(_BALANCING_STEPS):
            blurred = blur(scale[:, None])[:, 0]
            scale.mul_(self.mass).div_(blurred).sqrt_()
        return scale


def _cell_keys(guide: Tensor, sigma_space: float, sigma_guide: Sequence[float]) -> tuple[Tensor, list[int]]:
    """Number the cell of each pixel, (B, H, W), and say how far a step along each axis moves that number."""
    images, _, height, width = guide.shape
    sigmas = [sigma_space, sigma_space, *sigma_guide]
    extremes = torch.stack([guide.amin((0, 2, 3)), guide.amax((0, 2, 3))], 1).tolist()
    if not all(math.isfinite(value) for pair in extremes for value in pair):
        raise UnshadeError("guide holds NaN or infinity; give it finite colour coordinates")
    ranges = zip([(0, height - 1), (0, width - 1), *extremes], sigmas, strict=True)
    spans = [(math.floor(low / sigma), math.floor(high / sigma)) for (low, high), sigma in ranges]
    # A spare cell on each axis, so that no step from its last cell lands on a real one.
    counts = [last - first + 2 for first, last in spans]
    strides = [math.prod(counts[axis:]) for axis in range(len(counts) + 1)]
    if images * strides[0] >= 2**62:
        raise UnshadeError(
            "the guide's values span too many grid cells; raise sigma_guide or scale the guide down"
        )

    rows, columns = (torch.arange(length, device=guide.device) for length in (height, width))
    coordinates = [rows[:, None], columns, *guide.unbind(1)]
    keys = (torch.arange(images, device=guide.device) * strides[0]).view(-1, 1, 1).repeat(1, height, width)
    for values, sigma, (first, _), stride in zip(coordinates, sigmas, spans, strides[1:], strict=True):
        # The divisor is a tensor because CUDA multiplies by a number's reciprocal, which moves cell borders.
        divisor = values.new_full((), sigma, dtype=torch.float64)
        cells = values.to(divisor, copy=True).div_(divisor).floor_().sub_(first)
        keys.add_(cells.long(), alpha=stride)
    return keys, strides
