"""Batches that depend only on the seed, the step and the process, so that a run can resume exactly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils._pytree import tree_leaves
from torch.utils.data import DataLoader, Dataset, default_collate

from train.config.recipes import Recipe
from train.data.crops.real import RealCrops, RealPair
from train.data.crops.synthetic import Synthetic, SyntheticCrops
from train.data.snapshot import Snapshot
from unshade.models.model import Model


@dataclass(frozen=True)
class Stage:
    """What a network is told of a stage, to make its batches."""

    number: int
    """1 learns from synthetic images, and 2 from real scenes as well."""
    snapshot: Snapshot
    recipe: Recipe
    folder: Path
    """A place inside the run for files that the stage's batches need. It may not exist yet."""
    start: Callable[[], Model]
    """Loads the model as it was when the stage began, which is the same after a resume."""

    @property
    def sizes(self) -> tuple[int, int]:
        """How many synthetic images and how many real pairs go into a batch."""
        recipe = self.recipe
        return (recipe.first_batch, 0) if self.number == 1 else (recipe.synthetic_batch, recipe.real_batch)


class Batch(NamedTuple):
    """Square crops. A part that the stage does not train on is None."""

    synthetic: Synthetic | None
    real: RealPair | None

    def stacked(self) -> tuple[Tensor, int]:
        """All the images for a single pass, and how many at the front are synthetic."""
        synthetic = [self.synthetic.image] if self.synthetic else []
        real = [self.real.images.flatten(0, 1)] if self.real else []
        return torch.cat(synthetic + real), sum(map(len, synthetic))


class CropBatches:
    """Draws a `Batch`, which is what a network is fed unless it asks for something else."""

    def __init__(self, stage: Stage) -> None:
        snapshot, recipe = stage.snapshot, stage.recipe
        synthetic = SyntheticCrops(snapshot.synthetic_files(held_out=False), recipe.crop)
        real = RealCrops(snapshot.real_scenes(held_out=False), recipe.crop, synthetic)
        self.draw_synthetic = synthetic.varied if recipe.augment else synthetic.plain
        self.draw_real = real.varied if recipe.augment else real.plain
        self.sizes = stage.sizes

    def __call__(self, rng: Generator) -> Batch:
        synthetic = [self.draw_synthetic(rng) for _ in range(self.sizes[0])]
        real = [self.draw_real(rng) for _ in range(self.sizes[1])]
        return Batch(
            default_collate(synthetic) if synthetic else None, default_collate(real) if real else None
        )


class Batches(Dataset[Any]):
    """The batch of each step, from a function that draws one."""

    def __init__(self, draw: Callable[[Generator], Any], seed: int, rank: int = 0) -> None:
        self.draw, self.seed, self.rank = draw, seed, rank

    def __getitem__(self, step: int) -> Any:
        return self.draw(np.random.default_rng([self.seed, self.rank, step]))

    def size_of(self, step: int) -> int:
        """In bytes."""
        return sum(getattr(leaf, "nbytes", 0) for leaf in tree_leaves(self[step]))

    def stream(self, step: int, workers: int, pinned: bool) -> Iterator[Any]:
        """Batches without end, from `step` on, with their arrays turned into tensors."""
        _one_thread(0)  # before the fork, which OpenCV's pool of threads would not survive
        steps = count(step)
        return iter(
            DataLoader(
                self, None, sampler=steps, num_workers=workers, pin_memory=pinned, worker_init_fn=_one_thread
            )
        )


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)
