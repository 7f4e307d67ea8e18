"""What GateNet predicts, which is derivatives, and the layers that they integrate to."""

from typing import NamedTuple

import torch
from torch import Tensor

from unshade.poisson import Anchor, Pair, integrate

_ITERATIONS = 7


class Slopes(NamedTuple):
    """Derivatives of log shading along x and y."""

    brightness: Pair
    """(B, 1, ...) each."""
    tint: Pair
    """(B, 2, ...) each, in the two colour axes of `log_colour`."""
    weights: Pair
    """(B, 1, ...) each."""
    anchor: Anchor
    """A rough guess at log shading itself, which keeps errors from adding up over long distances."""


def log_shading(slopes: Slopes) -> Tensor:
    """(B, 1, H, W), up to a constant."""
    return integrate(*slopes.brightness, slopes.weights, _ITERATIONS, slopes.anchor)


def log_tint(slopes: Slopes) -> Tensor:
    """The colour of the shading as (B, 3, H, W) logs, with zero mean over channels and over the image."""
    warm, green = integrate(*slopes.tint, slopes.weights, _ITERATIONS).unbind(1)
    return torch.stack([warm / 2 - green / 3, green * (2 / 3), -warm / 2 - green / 3], 1)
