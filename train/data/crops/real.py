"""Pairs of differently lit crops of a real scene."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from torch import Tensor

from train.data.crops.synthetic import SyntheticCrops
from train.data.crops.windows import Window, gains, open_layers, paler, recoloured, tinted, turned
from train.data.snapshot import RealScene
from unshade.image.colour import grey
from unshade.render.patterns import log_uniform

WITNESSES = 4


class RealPair(NamedTuple):
    """Arrays, or tensors with a batch axis in front."""

    images: Any
    """(2, 3, H, W)."""
    witnesses: Any
    """(WITNESSES, H, W): grey frames as they were shot, which tell what never changes."""
    valid: Any
    """(1, H, W): to be trusted in all of them."""


class RealCrops:
    def __init__(self, scenes: list[RealScene], crop: int, synthetic: SyntheticCrops) -> None:
        self.scenes, self.crop, self.synthetic = scenes, crop, synthetic
        # More lightings make a surer target.
        self._shares = np.cumsum([min(len(scene.frames), 6) for scene in scenes])

    def plain(self, rng: Generator) -> RealPair:
        """Two frames at the working size, as the paper trains."""
        layers = open_layers(self.scenes[rng.integers(len(self.scenes))].path)
        frames, valid = self._frames(layers, 0, self.crop, 2, rng)
        return _pair(frames, frames, valid, rng)

    def varied(self, rng: Generator) -> RealPair:
        """Anything from a detail to the whole view, under lightings that were never shot."""
        scene = self.scenes[np.searchsorted(self._shares, rng.random() * self._shares[-1])]
        layers = open_layers(scene.path)
        whole = min(layers["lit0"].shape)
        side = min(whole, log_uniform(rng, min(whole, self.crop), 2 * whole))
        level = int(np.clip(np.log2(side / self.crop / 0.85), 0, scene.levels - 1))
        frames, valid = self._frames(layers, level, side / 2**level, WITNESSES, rng)
        frames = self._repainted(frames, rng)
        images = []
        for frame, other in zip(frames[:2], frames[2:], strict=True):
            if scene.linear and rng.random() < 0.35:  # light adds
                frame = frame + tinted(other, gains(rng, 0.25) * log_uniform(rng, 0.1, 1))
            if rng.random() < 0.2:
                frame = frame * paler(self.synthetic.overlay("shading", rng), 0)
            images.append(tinted(frame, gains(rng, 0.08) * log_uniform(rng, 0.7, 1.2)))
        return _pair(images, frames, valid, rng)

    def _repainted(self, frames: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
        """A few dozen scenes are soon known by heart, unless their colours change."""
        if rng.random() < 0.25:
            channels = rng.permutation(3)
            frames = [recoloured(frame, channels) for frame in frames]
        if rng.random() < 0.2:
            paint = self.synthetic.overlay("reflectance", rng)
            frames = [frame * paint for frame in frames]
        if rng.random() < 0.25:
            saturation = rng.random()
            frames = [paler(frame, saturation) for frame in frames]
        return frames

    def _frames(
        self, layers: dict[str, Tensor], level: int, side: float, count: int, rng: Generator
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """One window of `count` frames, which repeat only if the scene has fewer."""
        frames, valid = layers[f"frames{level}"], layers[f"valid{level}"]
        window = Window.over(layers[f"lit{level}"], side, self.crop, rng)
        chosen = np.resize(rng.permutation(len(frames)), count)
        trusted = np.minimum.reduce([window.inside(valid[index]) for index in chosen])
        return [window.of(frames[index]) for index in chosen], trusted


def _pair(images: list[np.ndarray], frames: list[np.ndarray], valid: np.ndarray, rng: Generator) -> RealPair:
    first, second, witnesses, valid = turned([*images, np.dstack([grey(f) for f in frames]), valid], rng)
    return RealPair(np.stack([first, second]), witnesses, valid)
