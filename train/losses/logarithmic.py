"""Losses on log layers (B, C, H, W) with per-pixel weights (B, 1, H, W).

Each is a mean over images of a weighted mean over pixels. In logs no scale can lower them.
"""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from unshade.image.gradients import both_inside, derivatives
from unshade.models.logs import FLOOR
from unshade.poisson import Pair, integrate

_WINDOWS = (4, 16, 64)
_CONTRAST_PRICE = 0.33
"""A change that adds contrast is worth making if it adds less than this much spread for each unit."""


def brightness_weight(image: Tensor) -> Tensor:
    """Falls from 1 to 0 as a pixel sinks into the noise."""
    squared = image.mean(-3, keepdim=True).clamp_min(0) ** 2
    return squared / (squared + (4 * FLOOR) ** 2)


def layer_error(error: Tensor, weight: Tensor) -> Tensor:
    """How much `error` varies within windows of each size, up to the whole crop.

    Wide windows count for less, because a crop holds few of them and their error is noisy.
    """
    side = max(error.shape[-2:])
    sizes = [*(size for size in _WINDOWS if size < side), side]
    within = [_mean(_robust(_centred(error, weight, size)), weight) * (4 / size) ** 0.5 for size in sizes]
    return torch.stack(within).sum(0).mean()


def pyramid_error(error: Tensor, weight: Tensor) -> Tensor:
    """For each image, how much `error` varies within windows of 4, 16 and 64 pixels, and over all of it.

    Each size of window is judged on means over a quarter of its side, so all but the first cost little.
    """

    def spread(level: tuple[Tensor, Tensor], size: int, knee: float) -> Tensor:
        return _mean(_robust(_centred(*level, size), knee), level[1])

    coarse = _quartered(error, weight)
    windows = (
        spread((error, weight), 4, 0.1)
        + 1.1 * spread(coarse, 4, 0.2)
        + 0.6 * spread(_quartered(*coarse), 4, 0.2)
    )
    return windows + 1.1 * spread(coarse, max(error.shape[2:]), 0.4)


def _quartered(error: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    sums, weight = (avg_pool2d(x, 4, ceil_mode=True) for x in (error * weight, weight))
    return sums / (weight + 1e-6), weight


def vector_error(error: Tensor, weight: Tensor) -> Tensor:
    """For each image, the mean length of the error along the channels."""
    return _mean((error.square().sum(1, keepdim=True) + 1e-4).sqrt(), weight)


def contrast_error(error: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """For each image, the share by which the truth's contrast is weakened or strengthened.

    A network that is unsure hedges towards the mean, which other losses reward and which washes colours out.
    """
    truth = _centred(truth, weight, max(truth.shape[2:]))
    return _robust(_mean(error * truth, weight) / (_mean(truth * truth, weight) + 0.02), 0.05)


def level_error(error: Tensor, weight: Tensor) -> Tensor:
    """For each image, the size of its mean error."""
    return _robust(_mean(error, weight))


def level_change(error: Tensor, weight: Tensor) -> Tensor:
    """How far apart the mean errors of two images are."""
    return _robust(_mean(error, weight).diff()[0], 0.02)


def slope_error(errors: Pair, weight: Tensor) -> Tensor:
    """For each image, the size of the errors in its x and y derivatives."""
    along_x, along_y = (_mean(_robust(e, 0.01), w) for e, w in zip(errors, both_inside(weight), strict=True))
    return along_x + along_y


@torch.no_grad()
def steady_layer(witnesses: Tensor, valid: Tensor) -> Tensor:
    """The log reflectance (B, 1, H, W) whose derivatives four lightings (B, 4, H, W) agree on."""
    dx, dy = (_steady(slopes) for slopes in derivatives(witnesses))
    wx, wy = both_inside(valid)
    return integrate(dx * wx, dy * wy, (wx + 0.01, wy + 0.01), iterations=5)


def inconsistency(reflectances: Tensor, steady: Tensor, weight: Tensor) -> Tensor:
    """The spread of pairs (B, 2, H, W) of log reflectance, plus a price on the contrast that they lack.

    Spread alone falls as the reflectance flattens. Only contrast that the `steady` layer bears out
    counts: otherwise a network learns to paint the same ramp on everything.
    """
    side = max(weight.shape[-2:])
    first, second = _centred(reflectances, weight, side).split(1, 1)
    steady = _centred(steady, weight, side)
    most = _mean(steady * steady, weight).sqrt() + 1e-3
    contrast = (_mean((first + second) / 2 * steady, weight) / most).minimum(most)
    spread = _mean(_robust((first - second) / 2, 0.01), weight)
    return ((spread + _CONTRAST_PRICE * (most - contrast)) / (most + 0.15)).mean()


def _steady(slopes: Tensor) -> Tensor:
    """The harmonic mean of the middle two of four: their median if they agree, and zero if either is."""
    a, b, c, d = slopes.split(1, 1)
    one, other = torch.maximum(a.minimum(b), c.minimum(d)), torch.minimum(a.maximum(b), c.maximum(d))
    return (one * other.abs() + other * one.abs()) / (one.abs() + other.abs() + 1e-9)


def _robust(error: Tensor, knee: float = 0.1) -> Tensor:
    """Quadratic below `knee`, linear above."""
    return (error * error + knee**2).sqrt() - knee


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    # The constant keeps a crop with a handful of valid pixels from counting as a whole one.
    return (values * weight).mean((1, 2, 3)) / (weight.mean((1, 2, 3)) + 0.02)


def _centred(values: Tensor, weight: Tensor, size: int) -> Tensor:
    """`values` less their weighted mean in each window of `size`. The last windows may be smaller."""
    height, width = values.shape[2:]
    rows, columns = min(size, height), min(size, width)

    def tiled(layer: Tensor) -> Tensor:
        layer = pad(layer, (0, -width % columns, 0, -height % rows))
        return layer.unflatten(3, (-1, columns)).unflatten(2, (-1, rows))

    tiles, weights = tiled(values), tiled(weight)
    means = (tiles * weights).sum((3, 5), keepdim=True) / weights.sum((3, 5), keepdim=True).clamp_min(1e-6)
    return (tiles - means).flatten(4).flatten(2, 3)[..., :height, :width]
