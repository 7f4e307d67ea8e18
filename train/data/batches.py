"""Batches that depend only on the seed, the step and the process, so that a run can resume exactly."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, default_collate

from train.config.recipes import Recipe
from train.data.crops.real import RealCrops, RealPair
from train.data.crops.synthetic import Synthetic, SyntheticCrops
from train.data.snapshot import Snapshot


class Batch(NamedTuple):
    synthetic: Synthetic | None
    real: RealPair | None

    def to(self, device: torch.device) -> "Batch":
        def moved(part: Any) -> Any:
            return part and part._make(tensor.to(device, non_blocking=True) for tensor in part)

        return Batch(moved(self.synthetic), moved(self.real))


class Batches(Dataset[Batch]):
    """The batch of each step of one stage."""

    def __init__(self, snapshot: Snapshot, recipe: Recipe, stage: int, seed: int, rank: int = 0) -> None:
        synthetic = SyntheticCrops(snapshot.synthetic_files(held_out=False), recipe.crop)
        real = RealCrops(snapshot.real_scenes(held_out=False), recipe.crop, synthetic)
        self.draw_synthetic = synthetic.varied if recipe.augment else synthetic.plain
        self.draw_real = real.varied if recipe.augment else real.plain
        self.sizes = (recipe.first_batch, 0) if stage == 1 else (recipe.synthetic_batch, recipe.real_batch)
        self.seed, self.rank = seed, rank

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, self.rank, step])
        synthetic = [self.draw_synthetic(rng) for _ in range(self.sizes[0])]
        real = [self.draw_real(rng) for _ in range(self.sizes[1])]
        return Batch(
            default_collate(synthetic) if synthetic else None, default_collate(real) if real else None
        )

    def stream(self, step: int, workers: int, pinned: bool) -> Iterator[Batch]:
        """Without end, from `step` on."""
        _one_thread(0)  # before the fork, which OpenCV's pool of threads would not survive
        steps = count(step)
        return iter(
            DataLoader(
                self, None, sampler=steps, num_workers=workers, pin_memory=pinned, worker_init_fn=_one_thread
            )
        )


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)
