"""Batches of whole views, for a network that needs to see the whole picture."""

from typing import NamedTuple, TypeVar

import torch
from numpy.random import Generator
from torch import Tensor

from train.data.batches import Stage
from train.data.views.disturbed import disturbed
from train.data.views.real import RealViews
from train.data.views.synthetic import SyntheticViews
from train.data.views.view import View

T = TypeVar("T")

# Height and width as multiples of the recipe's crop, and how often each is drawn.
_SHAPES = {
    (1, 1.5): 0.45,
    (1.125, 1.625): 0.1,
    (1, 1.25): 0.15,
    (1, 1): 0.12,
    (1.125, 0.8125): 0.12,
    (0.875, 1.625): 0.06,
}
# Small views teach more in a minute, and a few large ones prepare the network for whole photographs.
_SCALES = {0.82: 0.35, 1: 0.42, 1.28: 0.23}
# A smaller coarse view teaches the fine part to cope with a picture that is far larger than that view.
_ZOOMS = {1: 0.6, 0.75: 0.27, 0.5: 0.13}
_SETS = 0.25
"""The share of synthetic views that are several lightings of one scene."""
_TWINS = 0.7
"""The share of batches in which a view appears twice."""
_UNENCODED = 0.25
"""The share of views that are learnt without the encoder, which is not always to be had."""


class Views(NamedTuple):
    """Views of one size: first the synthetic ones, then the two frames of each real pair."""

    stacked: View
    synthetic: int
    zoom: float
    """The side of the network's coarse view, as a multiple of the recipe's crop."""
    encoded: Tensor
    """(B,): which of them the encoder is shown."""
    twin: bool
    """Whether the last synthetic view is a disturbed copy of the one before it."""


class ViewBatches:
    def __init__(self, stage: Stage) -> None:
        self.crop, self.sizes = stage.recipe.crop, stage.sizes
        self.synthetic = SyntheticViews(stage.snapshot.synthetic_files(held_out=False), stage.recipe.augment)
        self.real = RealViews(stage, self.synthetic)

    def __call__(self, rng: Generator) -> Views:
        (tall, wide), scale = _drawn(_SHAPES, rng), _drawn(_SCALES, rng)
        size = 2 * round(wide * scale * self.crop / 2), 2 * round(tall * scale * self.crop / 2)
        counts = [rng.choice([2, 3, 4, 4, 4]) if rng.random() < _SETS else 1 for _ in range(self.sizes[0])]
        views = [self.synthetic.draw(size, count, rng) for count in sorted(counts, reverse=True)]
        if twin := counts.count(1) > 1 and rng.random() < _TWINS:
            views[-1] = disturbed(views[-2], rng)
        views += [view for _ in range(self.sizes[1]) for view in self.real.pair(size, rng)]
        zoom = scale * _drawn(_ZOOMS, rng)
        encoded = rng.random(len(views)) > _UNENCODED
        if twin:
            encoded[len(counts) - 1] = encoded[len(counts) - 2]
        return Views(View.stack(views), len(counts), zoom, torch.from_numpy(encoded), twin)


def _drawn(shares: dict[T, float], rng: Generator) -> T:
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]
