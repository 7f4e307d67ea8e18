"""What the network is shown of a photograph, or of several lightings of one scene."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import interpolate, pad

from unshade.image.gradients import both_inside, derivatives
from unshade.models.logs import floored_log

KEY = 0.3
"""The level at which a picture's typical surface is shown, which puts the logs' floor at 1/150 of it."""
PICTURE_PLANES, SET_PLANES = 14, 10


def exposed(image: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The image (B, 3, H, W) at the level KEY and black outside the mask, and the factor that did it.

    The level is a mean of logs that passes over what is far darker or brighter than the rest, so neither
    a black backdrop nor a lamp in view moves it much, and it changes smoothly with the picture.
    """
    image = image.clamp_min(0) * mask
    # Clamped, because ONNX's optimiser would drop the addition of so small a number.
    grey, weight = (
        image.mean(1, keepdim=True)[..., ::2, ::2].clamp_min(1e-12),
        mask[..., ::2, ::2].clamp_min(1e-9),
    )

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum((2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True)

    root = grey.sqrt().sqrt()
    level = mean(root, weight * root) ** 4
    for _ in range(2):
        squared = (grey / level) ** 2
        level = mean(grey.log(), weight * squared / (squared + 0.01) / (1 + squared / 400)).exp()
    return image * (KEY / level), KEY / level


def resized(planes: Tensor, mask: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Planes that are zero outside the mask, and the mask, as a square whatever their shape."""
    cover = interpolate(mask, (side, side), mode="bilinear", antialias=True)
    inside = (4 * cover).clamp_max(1)
    return interpolate(planes, (side, side), mode="bilinear", antialias=True) * (
        inside / (cover + 1e-6)
    ), inside


def changes_of(planes: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Derivatives along x and y at the planes' own size, and zero where they leave the mask."""
    (along_x, along_y), (both_x, both_y) = derivatives(planes), both_inside(mask)
    return pad(along_x * both_x, (0, 1)), pad(along_y * both_y, (0, 0, 0, 1))


def picture_planes(logs: Tensor, changes: tuple[Tensor, Tensor], mask: Tensor) -> Tensor:
    """(B, PICTURE_PLANES, H, W), from `log_colour` and its `changes_of`."""
    along_x, along_y = (companded(change) for change in changes)
    level = torch.cat([logs[:, :1] * 0.5 + 0.6, logs[:, 1:] * 0.7], 1) * mask
    # Strengths and correlations, which a linear first layer could not work out.
    colour = (along_x[:, 1:].square() + along_y[:, 1:].square()).sum(1, keepdim=True).sqrt()
    together = along_x[:, :1] * along_x + along_y[:, :1] * along_y
    together = together * (together.abs() + 0.01).rsqrt()
    return torch.cat([along_x, along_y, colour, together, level, mask - 1], 1)


def companded(values: Tensor) -> Tensor:
    """A signed square root, so that faint changes and strong edges are both in range."""
    return values.abs().mul_(0.25).add_(0.001).rsqrt_().mul_(values)


def blended(frames: Iterable[Tensor], valid: Iterable[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """The mean (1, 3, H, W) of registered frames, where any was valid, and how they differ from that mean.

    The differences (1, SET_PLANES, H, W) owe nothing to the paint, since it cancels in a ratio of frames,
    and they are zero for a single frame. They are: for x and then y, the part of the mean's derivative that
    the frames' least disturbed derivative lacks, the part that their average lacks, and the spread of the
    derivatives; then the spread, the most and the least of the log ratios, and the share of frames missing.
    """
    masks = [mask[None].float() for mask in valid]
    greys, total = [], torch.zeros(1, device=masks[0].device)
    for frame, mask in zip(frames, masks, strict=True):
        frame = exposed(frame[None], mask)[0]
        # A frame with a small, bright patch of sun would otherwise drown the others there.
        frame = frame * (KEY / (frame.mean() / mask.mean().clamp_min(1e-6)).clamp_min(KEY)).sqrt()
        greys.append(frame.mean(1, keepdim=True))
        total = total + frame
    grey, mask = torch.cat(greys), torch.cat(masks)
    count = mask.sum(0, keepdim=True)
    mean, seen = total / count.clamp_min(1), count.clamp_max(1)
    logs = floored_log(grey)
    ratio = (logs - floored_log(mean.mean(1, keepdim=True))) * mask
    lit = mask * grey / (grey + 0.1 * KEY) + 1e-6 * mask

    def average(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum(0) / (weights.sum(0) + 1e-12)

    planes, changes = [], changes_of(ratio, mask)
    trusts = [pad(w, sides) for w, sides in zip(both_inside(lit), ((0, 1), (0, 0, 0, 1)), strict=True)]
    for change, own, trust in zip(changes, changes_of(logs, mask), trusts, strict=True):
        calm = trust / (own.abs() + 0.01)
        planes += [-average(change, calm), -average(change, trust), average(change * change, trust).sqrt()]
    planes += [
        average(ratio * ratio, lit).sqrt(),
        ratio.amax(0),
        ratio.amin(0),
        (seen - count / len(grey))[0],
    ]
    return mean, seen, torch.cat(planes)[None]
