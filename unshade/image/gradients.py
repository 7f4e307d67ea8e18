"""Derivatives of images, and the way back from derivatives to an image."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")

Pair = tuple[np.ndarray, np.ndarray]
"""One array for the x derivatives, (..., H, W-1), and one for the y derivatives, (..., H-1, W)."""


def derivatives(image: Array) -> tuple[Array, Array]:
    """Forward differences of an array or a tensor (..., H, W), along x and along y."""
    return image[..., 1:] - image[..., :-1], image[..., 1:, :] - image[..., :-1, :]


def both_inside(mask: Array) -> tuple[Array, Array]:
    """For each derivative, the product of the mask (..., H, W) at its two pixels, in the mask's type."""
    return mask[..., 1:] * mask[..., :-1], mask[..., 1:, :] * mask[..., :-1, :]


def reintegrate(dx: np.ndarray, dy: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The (H, W) image whose derivatives inside `mask` are nearest to these."""
    import torch

    from unshade.poisson import integrate

    tensors = [torch.from_numpy(d).float()[None, None] for d in (dx, dy)]
    weights = None if mask.all() else both_inside(torch.tensor(mask)[None, None])
    return integrate(tensors[0], tensors[1], weights)[0, 0].numpy()


def shading_without(paint: Pair, log_grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log shading from the derivatives that are not paint; `paint` is a label or a share from 0 to 1."""
    dx, dy = (d * (1 - np.asarray(p, np.float32)) for d, p in zip(derivatives(log_grey), paint, strict=True))
    return reintegrate(dx, dy, mask)
