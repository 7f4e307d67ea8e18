"""GateNet on several views of one image, whose mistakes partly cancel.

Detail comes from the image and its mirror images. The broad shape comes from shrunk copies, of
which the network can see the whole.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from unshade.image.resize import shrunk_size
from unshade.models.gates.slopes import Slopes, log_shading, log_tint
from unshade.models.logs import log_colour
from unshade.poisson import Anchor, Pair

_X, _Y = 3, 2
_MIRRORS: list[list[int]] = [[], [_X], [_Y], [_X, _Y]]
_MOST_PIXELS_FOR_ALL_MIRRORS = 400_000
_COARSE_SIDES = (128, 192, 288)
_COARSE_REACH = 1 / 20
"""The share of the long side beyond which the shrunk copies have the say. Less puts haloes round edges."""


def gated_shading(
    network: nn.Module, image: Tensor, mask: Tensor, *, coloured: bool, mirrored: bool
) -> Tensor:
    """Log shading, (1, 1, H, W) or `coloured` (1, 3, H, W), up to a constant."""
    logs, long_side = log_colour(image), max(image.shape[2:])
    affordable = 4 if mask.numel() <= _MOST_PIXELS_FOR_ALL_MIRRORS else 2
    mirrors = _MIRRORS[: affordable if mirrored else 1]
    slopes = _mean([_in_mirror(network, logs, mask, axes) for axes in mirrors])
    if sides := [side for side in _COARSE_SIDES if 1.2 * side < long_side]:
        broad = torch.stack([_coarse_reflectance(network, image, mask, side) for side in sides]).mean(0)
        coarse = Anchor(logs[:, :1] - broad, mask / (_COARSE_REACH * long_side) ** 2)
        slopes = slopes._replace(anchor=_joined(coarse, slopes.anchor))
    return log_shading(slopes) + log_tint(slopes) if coloured else log_shading(slopes)


def _in_mirror(network: nn.Module, logs: Tensor, mask: Tensor, axes: list[int]) -> Slopes:
    """What the network says of the image flipped along `axes`, flipped back."""

    def back(pair: Pair, sign: int = 1) -> Pair:
        x, y = (part.flip(axes) for part in pair)
        return sign * x if _X in axes else x, sign * y if _Y in axes else y

    said = network(logs.flip(axes), mask.flip(axes))
    return Slopes(
        back(said.brightness, -1), back(said.tint, -1), back(said.weights), Anchor(*back(said.anchor))
    )


def _mean(views: list[Slopes]) -> Slopes:
    def mean(pairs: tuple[Pair, ...]) -> Pair:
        first, second = (torch.stack(parts).mean(0) for parts in zip(*pairs, strict=True))
        return first, second

    brightness, tint, weights, anchor = map(mean, zip(*views, strict=True))
    return Slopes(brightness, tint, weights, Anchor(*anchor))


def _joined(one: Anchor, other: Anchor) -> Anchor:
    """Both pulls as one. Each holds only up to a constant, so `other` is first brought level."""
    apart = other.values - one.values
    apart = apart - (apart * other.strength).sum() / other.strength.sum()
    strength = one.strength + other.strength
    return Anchor(one.values + apart * other.strength / strength.clamp_min(1e-12), strength)


def _coarse_reflectance(network: nn.Module, image: Tensor, mask: Tensor, long_side: int) -> Tensor:
    """Log grey reflectance, found at `long_side` and enlarged again."""
    size = shrunk_size(image.shape[3], image.shape[2], long_side)[::-1]
    # On the CPU, because Apple's GPUs average by area only where one size divides the other.
    cover, total = (interpolate(x.cpu(), size, mode="area").to(x.device) for x in (mask, image * mask))
    logs = log_colour(total / cover.clamp_min(1e-6))
    inside = (cover > 0).float()
    reflectance = (logs[:, :1] - log_shading(network(logs, inside))) * inside
    total, count = interpolate(torch.cat([reflectance, inside]), image.shape[2:], mode="bilinear").split(1)
    return total / count.clamp_min(1e-6)
