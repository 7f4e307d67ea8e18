"""Logarithms of images that stay finite in the dark, for networks and their losses."""

import torch
from torch import Tensor

FLOOR = 0.002
"""Below this share of white, a pixel is taken for noise."""


def floored_log(values: Tensor) -> Tensor:
    return 0.5 * torch.log(values * values + FLOOR**2)


def log_colour(image: Tensor) -> Tensor:
    """Log grey, then two axes of log colour that brightness leaves alone."""
    image = image.clamp_min(0)
    channels = torch.cat([image.mean(1, keepdim=True), image], 1)
    grey, red, green, blue = floored_log(channels).unbind(1)
    return torch.stack([grey, red - blue, green - (red + blue) / 2], 1)


def linear_colour(logs: Tensor) -> Tensor:
    """The linear RGB that has this `log_colour`, with no floor."""
    return 3 * chromaticity(logs[:, 1:]) * logs[:, :1].exp()


def chromaticity(axes: Tensor) -> Tensor:
    """Each channel's share of the sum, from the two colour axes of `log_colour`."""
    warm, green = axes.clamp(-20, 20).unbind(1)
    channels = torch.stack([warm / 2, green, -warm / 2], 1).exp()
    return channels / channels.sum(1, keepdim=True)
