"""Pairs of real frames, with the reflectance that the network finds when it sees all of a scene's frames."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d

from train.data.batches import Stage
from train.data.crops.windows import gains, open_layers, paler, recoloured, tinted
from train.data.snapshot import RealScene, write_layers
from train.data.views.synthetic import SyntheticViews
from train.data.views.view import Framing, Size, View, planes
from unshade.cli.terminal import progress_bar
from unshade.devices import mixed_precision
from unshade.models.logs import floored_log
from unshade.models.network import Network
from unshade.render.patterns import log_uniform

_LONG_SIDE = 3
"""The most that a target's long side may be, as a multiple of the recipe's crop."""
_MOST_FRAMES = 18
_DOUBT = 0.08
"""The local disagreement, in log reflectance, at which a target counts half."""


def write_targets(stage: Stage) -> None:
    """A reflectance and its weight for each real scene that has none yet."""
    scenes = [s for s in stage.snapshot.real_scenes(held_out=False) if not _target(stage.folder, s).exists()]
    if not scenes:
        return
    model = stage.start()
    with progress_bar() as bar:
        for scene in bar.track(scenes, description="finding each scene's reflectance"):
            layers = open_layers(scene.path)
            level = _level(layers, scene, stage.recipe.crop)
            some = slice(None, None, -(-len(scene.frames) // _MOST_FRAMES))
            frames = layers[f"frames{level}"][some].to(model.device).permute(0, 3, 1, 2).float().contiguous()
            with mixed_precision(model.device):
                found = _estimate(model.network, frames, layers[f"valid{level}"][some, None].to(frames))
            write_layers(
                _target(stage.folder, scene), {"target": found[0].permute(1, 2, 0).half().cpu().numpy()}
            )


@torch.no_grad()
def _estimate(network: Network, frames: Tensor, valid: Tensor) -> Tensor:
    """Reflectance and weight (1, 4, H, W). It is sure where the scene and its mirror image come out alike."""
    one, other = (
        network.predict_set(frames, valid),
        network.predict_set(frames.flip(3), valid.flip(3)).flip(3),
    )
    apart = floored_log(one.mean(1, keepdim=True)) - floored_log(other.mean(1, keepdim=True))
    mean, square = (avg_pool2d(x, 15, 1, 7, count_include_pad=False) for x in (apart, apart * apart))
    # What one frame alone has seen is no better known than the student knows it.
    witnesses = (valid.sum(0, keepdim=True) - 1).clamp(0, 3) / 3
    weight = witnesses.sqrt() / (1 + (square - mean * mean) / _DOUBT**2)
    return torch.cat([((one + other) / 2).clamp(0, 4), weight], 1)


def _target(folder: Path, scene: RealScene) -> Path:
    return folder / scene.path.name


def _level(layers: dict[str, Tensor], scene: RealScene, crop: int) -> int:
    sides = [max(layers[f"lit{level}"].shape) for level in range(scene.levels)]
    return min(sum(side > _LONG_SIDE * crop for side in sides), scene.levels - 1)


class RealViews:
    def __init__(self, stage: Stage, synthetic: SyntheticViews) -> None:
        self.scenes, self.folder = stage.snapshot.real_scenes(held_out=False), stage.folder
        self.crop, self.synthetic = stage.recipe.crop, synthetic
        # More lightings make a surer target.
        self._shares = np.cumsum([min(len(scene.frames), 6) for scene in self.scenes])

    def pair(self, size: Size, rng: Generator) -> list[View]:
        scene = self.scenes[np.searchsorted(self._shares, rng.random() * self._shares[-1])]
        layers, target = open_layers(scene.path), open_layers(_target(self.folder, scene))["target"]
        level = _level(layers, scene, self.crop)
        frames, valid = layers[f"frames{level}"], layers[f"valid{level}"]
        framing = Framing.random(target.shape, size, min(1, rng.uniform(0.5, 1.2)), rng)
        *chosen, other = np.resize(rng.permutation(len(frames)), 3)
        reflectance, weight = np.split(framing.of(target), [3], 2)
        trusted = np.minimum(*(framing.of(valid[number]) > 0.99 for number in chosen))
        # A user's mask hides a backdrop as often as a passer-by, so the network learns both ways.
        mask = trusted if rng.random() < 0.5 else np.ones_like(trusted)
        images = [framing.of(frames[number]) for number in chosen]
        if self.synthetic.augment:
            extra = framing.of(frames[other]) if scene.linear else None
            images = [self._relit(image, extra, rng) for image in images]
            reflectance, *images = _repainted([np.ascontiguousarray(reflectance), *images], rng)
        return [
            View(planes(i), planes(mask), planes(reflectance), planes(weight[..., 0] * trusted))
            for i in images
        ]

    def _relit(self, image: np.ndarray, extra: np.ndarray | None, rng: Generator) -> np.ndarray:
        """Under a lighting that was never shot. Linear frames can be added, because light adds."""
        if extra is not None and rng.random() < 0.3:
            image = image + tinted(extra, gains(rng, 0.2) * log_uniform(rng, 0.1, 1))
        if rng.random() < 0.2:
            image = image * self.synthetic.overlay(image.shape[1::-1], rng)
        return tinted(image, gains(rng, 0.08))


def _repainted(layers: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """A few dozen scenes are soon known by heart, unless their colours change."""
    channels = rng.permutation(3) if rng.random() < 0.12 else np.arange(3)
    saturation = min(1, rng.uniform(0.3, 3))
    return [paler(recoloured(layer, channels), saturation) for layer in layers]
