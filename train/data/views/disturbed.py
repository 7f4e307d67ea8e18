"""A second copy of a view, changed in a way that should leave the level of its reflectance alone."""

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import interpolate, pad

from train.data.views.view import View
from unshade.image.levels import white_level
from unshade.render.patterns import log_uniform


def disturbed(view: View, rng: Generator) -> View:
    """Panned by a pixel or two, and most often given a lamp or a white border. `view` is of one frame."""
    across, down = rng.integers(-2, 3, 2).tolist()
    layers = [pad(layer, (across, -across, down, -down), "replicate") for layer in view[:4]]
    height, width = view.image.shape[2:]
    white, draw = white_level(view.image[0].permute(1, 2, 0).numpy()), rng.random()
    if draw < 0.35:
        border = max(1, round(height * rng.uniform(0.01, 0.1)))
        inner = (height - 2 * border, width - 2 * border)
        fills = (white * log_uniform(rng, 0.9, 4), 1, 0.85, 0.05)
        layers = [
            pad(interpolate(layer, inner, mode="bilinear"), (border,) * 4, value=fill)
            for layer, fill in zip(layers, fills, strict=True)
        ]
    elif draw < 0.9:
        lamp, (image, mask, reflectance, weight) = _lamp(height, width, rng), layers
        image = image.masked_fill(lamp, white * log_uniform(rng, 1, rng.choice([10, 1000])))
        layers = [image, mask, reflectance.masked_fill(lamp, 0.85), weight.masked_fill(lamp, 0.05)]
    return View(*layers)


def _lamp(height: int, width: int, rng: Generator) -> Tensor:
    """(H, W): a disc or an oblong."""
    y, x = ((torch.arange(side) - side * rng.uniform(0.05, 0.95)).abs() for side in (height, width))
    reach, power = height * rng.uniform(0.03, 0.14), rng.choice([2, 10])
    return (y[:, None] / reach) ** power + (x / reach / log_uniform(rng, 0.6, 1.6)) ** power < 1
