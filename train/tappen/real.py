"""A store's scenes, which give real labels and show whether those labels help."""

from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from db import Scene, Store
from train.data.sources import real_if_any
from train.evaluate.consistency import scene_consistency
from train.evaluate.scenes import read_scene
from train.tappen.fitting import Sample, draw
from train.tappen.images import FEWEST_LIGHTS, from_frames
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError
from unshade.metrics import lit_everywhere
from unshade.tappen.options import TappenOptions

_MOST_FRAMES, _MOST_HELD_OUT = 4, 12


class RealScenes:
    def __init__(self, store: Store) -> None:
        self.store = store
        accepted = store.accepted_scenes()
        scenes = real_if_any(accepted)
        self.left_out: list[str] = []
        """A line for each kind of accepted scene that is not learnt from."""
        if virtual := len(accepted) - len(scenes):
            self.left_out.append(f"{virtual} virtual scene(s) left out, since the store has real ones")
        elif any(scene.virtual for scene in scenes):
            self.left_out.append("every scene in this store is virtual, so no label is real")
        self.held_out = [scene for scene in scenes if scene.split == "validation"]
        training = [scene for scene in scenes if scene.split != "validation"]
        self.training = [scene for scene in training if len(scene.frames) >= FEWEST_LIGHTS]
        if short := len(training) - len(self.training):
            self.left_out.append(f"{short} scene(s) left out for having fewer than {FEWEST_LIGHTS} frames")
        if not self.training:
            raise UnshadeError(
                f"{store.path.name} has no accepted training scene of {FEWEST_LIGHTS} or more frames: "
                "add some with `capture`, or leave out --db"
            )

    @property
    def trained_on(self) -> list[str]:
        return sorted({frame.sha256 for scene in self.training for frame in scene.frames})

    def samples(self, count: int, rng: Generator) -> list[Sample]:
        """About `count` labelled derivatives, shared equally among the scenes."""
        samples = []
        with progress_bar() as bar:
            for scene in bar.track(self.training, description="labelling scenes"):
                views = 2 * min(len(scene.frames), _MOST_FRAMES)
                each = count // (views * len(self.training)) + 1
                samples += [draw(way, each, rng) for way in islice(from_frames(*self._read(scene)), views)]
        return samples

    def inconsistency(self, options: TappenOptions) -> float | None:
        """The mean over held-out scenes, or None without any."""
        scores = []
        for scene in self.held_out[:_MOST_HELD_OUT]:
            frames, valid = self._read(scene, _MOST_FRAMES)
            if lit_everywhere(frames, np.array(valid)).any():
                found = scene_consistency(frames, np.array(valid), method="tappen", tappen=options)
                scores.append(found.inconsistency)
        return float(np.mean(scores)) if scores else None

    def _read(self, scene: Scene, most: int | None = None) -> tuple[list[np.ndarray], list[np.ndarray]]:
        frames, valid = read_scene(self.store, replace(scene, frames=scene.frames[:most]))
        return frames, list(valid)
