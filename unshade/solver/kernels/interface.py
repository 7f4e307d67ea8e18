"""What the kernels of every device provide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

Operator = Callable[[Tensor], Tensor]
"""A linear map of float64 values on the grid's vertices, (V, C) to (V, C)."""


@dataclass(frozen=True)
class Matrix:
    """A graph Laplacian plus a diagonal: row i gives data[i] x[i] + the sum of weight (x[i] - x[j])."""

    links: Tensor
    """(2, E): the two vertices of each link, once."""
    weight: Tensor
    """(E,)."""
    data: Tensor
    """(V,)."""


class Kernels(Protocol):
    """What the modules `cpu` and `gpu` both provide."""

    IMAGES_AT_ONCE: int
    STEPS_BETWEEN_CHECKS: int
    UNDERSTATEMENT: int
    """How many times too small the preconditioner's estimate of an error can be."""

    def unique(self, keys: Tensor) -> tuple[Tensor, Tensor]:
        """The distinct keys in order, and the place of each of `keys` among them."""

    def link(self, keys: Tensor, strides: list[int]) -> Tensor:
        """The (2, E) pairs of places in sorted `keys` whose keys differ by one of `strides`."""

    def splat(self, values: Tensor, vertex: Tensor, size: int) -> Tensor:
        """Sum `values` (B, C, N) at their `vertex` (B, N), into float64 (size, C)."""

    def slice_(self, values: Tensor, vertex: Tensor) -> Tensor:
        """Read `values` (V, C) at each `vertex` (B, N), into (B, C, N)."""

    def multiplier(self, matrix: Matrix) -> Operator:
        """The product with `matrix`."""

    def preconditioner(self, matrix: Matrix) -> Operator:
        """A symmetric positive approximation of the inverse of `matrix`."""
