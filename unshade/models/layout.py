"""The memory layout in which convolutions are fastest."""

import torch
from torch import Tensor


def channels_last(planes: Tensor) -> Tensor:
    """By a product with the identity: torch's own copy is several times slower at a crop's size."""
    identity = torch.eye(planes.shape[1], device=planes.device).expand(len(planes), -1, -1)
    pixels = planes.flatten(2).mT @ identity
    return pixels.unflatten(1, planes.shape[2:]).permute(0, 3, 1, 2)
