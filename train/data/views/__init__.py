"""Batches of whole views, for a network that needs to see the whole picture."""

from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor

from train.data.batches import Stage
from train.data.views.disturbed import disturbed
from train.data.views.real import RealViews
from train.data.views.synthetic import SyntheticViews
from train.data.views.view import View

# Height and width as multiples of the recipe's crop, and how often each is drawn.
_SHAPES = {
    (1, 1.5): 0.45,
    (1.125, 1.625): 0.1,
    (1, 1.25): 0.15,
    (1, 1): 0.12,
    (1.125, 0.8125): 0.12,
    (0.875, 1.625): 0.06,
}
# A smaller coarse view teaches the fine part to cope with a picture that is far larger than that view.
_ZOOMS = {1: 0.6, 0.75: 0.27, 0.5: 0.13}
_SETS = 0.25
"""The share of synthetic views that are several lightings of one scene."""
_TWINS = 0.6
"""The share of batches in which a view appears twice."""
_UNENCODED = 0.17
"""The share of views that are learnt without the encoder, which is not always to be had."""


class Views(NamedTuple):
    """Views of one size: first the synthetic ones, then the two frames of each real pair."""

    stacked: View
    synthetic: int
    zoom: float
    """The size of the network's coarse view, as a share of the largest that the crop allows."""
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
        tall, wide = list(_SHAPES)[rng.choice(len(_SHAPES), p=list(_SHAPES.values()))]
        size = 2 * round(wide * self.crop / 2), 2 * round(tall * self.crop / 2)
        counts = [rng.choice([2, 3, 4, 4, 4]) if rng.random() < _SETS else 1 for _ in range(self.sizes[0])]
        views = [self.synthetic.draw(size, count, rng) for count in sorted(counts, reverse=True)]
        if twin := counts.count(1) > 1 and rng.random() < _TWINS:
            views[-1] = disturbed(views[-2], rng)
        views += [view for _ in range(self.sizes[1]) for view in self.real.pair(size, rng)]
        zoom = float(rng.choice(list(_ZOOMS), p=list(_ZOOMS.values())))
        encoded = rng.random(len(views)) > _UNENCODED
        if twin:
            encoded[len(counts) - 1] = encoded[len(counts) - 2]
        return Views(View.stack(views), len(counts), zoom, torch.from_numpy(encoded), twin)
