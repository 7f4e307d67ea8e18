"""A stage-2 step of the paper recipe against plain eager PyTorch with the baseline solver, and the
share of training that waits for data from a store of 24 MP RAWs.

    UNSHADE_DATA=data python benchmarks/training_speed.py

It runs on a GPU if there is one. Our step includes loading its batch; the plain one is handed its batch.
"""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in solver_speed.py

import cv2
import numpy as np
import torch
from solver_baseline import baseline_solve
from solver_speed import photographs
from torch.utils._pytree import tree_map_only

from db import FrameCheck, SceneCheck, Store
from train.config.options import Options, RecipeName
from train.data.batches import Batches, CropBatches, Stage
from train.engine.distributed import join_cluster
from train.engine.learner import Learner
from train.hybrid import train_hybrid
from train.losses import paper as paper_losses
from train.models.paper import TrainablePaperNet
from unshade.files import write_dng
from unshade.models.card import ModelCard
from unshade.models.model import Model
from unshade.models.paper import PaperNet
from unshade.solver import photo_guide

PAPER = TrainablePaperNet.default_recipe
SIZE = (6000, 4000)


def make_store(folder):
    """Each photograph as a scene of three 24 MP DNGs, lit from three sides."""
    ramps = [
        np.linspace(*ends, SIZE[0], dtype=np.float32)[:, None]
        for ends in ((0.2, 0.8), (0.8, 0.2), (0.5, 0.5))
    ]
    with Store.open(folder / "scenes.db", create=True) as store:
        for number, photo in enumerate(photographs()):
            scene, large = store.add_scene(f"scene{number}"), cv2.resize(photo.clip(0, 1), SIZE)
            for light, ramp in enumerate(ramps):
                write_dng(folder / "shot.dng", large * ramp)
                store.add_frame(scene, folder / "shot.dng", f"{light}.dng", size=SIZE)
            scene = store.reload(scene)
            store.record_check(scene, SceneCheck({frame.id: FrameCheck(np.eye(3)) for frame in scene.frames}))
    return folder / "scenes.db"


def plain_step(network, optimiser, batch):
    synthetic, real = batch
    frames = real.images.flatten(0, 1)
    loss = paper_losses.synthetic_loss(network(synthetic.image), *synthetic[:3])
    reflectance, shading = network(frames)
    solved = baseline_solve(reflectance.cpu(), photo_guide(frames).cpu()).to(frames)
    pairs = (layer.unflatten(0, (-1, 2)) for layer in (solved, shading))
    (loss + 0.5 * paper_losses.real_loss(*pairs, real.images, real.valid)).backward()
    optimiser.step()
    optimiser.zero_grad()


def seconds_per_step(step, device, count):
    for _ in range(1 + count // 5):
        step()
    start = time.perf_counter()
    for _ in range(count):
        step()
    if device.type == "cuda":
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def compare_steps(snapshot):
    with join_cluster(None) as cluster:
        device, batches = cluster.device, Batches(CropBatches(Stage(2, snapshot, PAPER, None, None)), seed=0)
        learner = Learner(
            Model.untrained(ModelCard("paper", "paper"), device, TrainablePaperNet), PAPER, cluster
        )
        stream = batches.stream(0, cluster.loader_workers(batches.size_of(0)), device.type == "cuda")
        count = 300 if device.type == "cuda" else 10
        ours = seconds_per_step(lambda: learner.step(next(stream), 2e-4), device, count)
        network, ready = (
            PaperNet().to(device),
            [tree_map_only(torch.Tensor, lambda x: x.to(device), batches[step]) for step in range(4)],
        )
        optimiser = torch.optim.Adam(network.parameters(), 2e-4)
        plain = seconds_per_step(lambda: plain_step(network, optimiser, ready.pop()), device, 3)
    return f"paper step on {device}: plain {plain:.3f} s, unshade {ours:.3f} s, {plain / ours:.1f}x"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        options = Options(db=make_store(Path(scratch)), steps=100)
        default = train_hybrid(options, Path(scratch, "default"))
        paper = train_hybrid(replace(options, recipe=RecipeName.paper, steps=25), Path(scratch, "paper"))
        print(f"\n{compare_steps(default.snapshot)}")
        for name, state in (("default", default.state), ("paper", paper.state)):
            print(f"waiting for data, {name}: {state.waiting / state.seconds:.1%} of {state.seconds:.0f} s")


if __name__ == "__main__":
    main()
