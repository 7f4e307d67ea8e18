"""Pairs of real frames, with the reflectance that the network finds when it sees all of a scene's frames."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from train.data.batches import Stage
from train.data.crops.variations import dyed, two_toned
from train.data.crops.windows import gains, open_layers, paler, recoloured, tinted
from train.data.snapshot import RealScene, write_layers
from train.data.views.synthetic import SyntheticViews
from train.data.views.view import Framing, Size, View, planes
from unshade.cli.terminal import progress_bar
from unshade.devices import mixed_precision
from unshade.image.colour import grey
from unshade.models.logs import FLOOR
from unshade.models.model import Model
from unshade.render.patterns import log_uniform
from unshade.sets.decomposition import MOST_AT_ONCE, working_reflectance
from unshade.sets.frames import SetFrame, spread

_LONG_SIDE = 3
"""The most that a target's long side may be, as a multiple of the recipe's crop."""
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
            some = spread(range(len(scene.frames)), MOST_AT_ONCE)
            frames, valid = (
                layers[f"frames{level}"][some].float().numpy(),
                layers[f"valid{level}"][some].numpy(),
            )
            with mixed_precision(model.device):
                write_layers(_target(stage.folder, scene), {"target": _estimate(model, frames, valid)})


def _estimate(model: Model, frames: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Reflectance and weight (H, W, 4). It is sure where the scene and its mirror image come out alike."""
    if not valid.any():
        return np.zeros((*valid.shape[1:], 4), np.float16)

    def reflectance(way: int) -> np.ndarray:
        pairs = zip(frames[:, :, ::way], valid[:, :, ::way], strict=True)
        shown = [SetFrame(pixels, np.zeros_like(mask), mask) for pixels, mask in pairs]
        return working_reflectance(shown, model=model)[:, ::way]

    one, other = reflectance(1), reflectance(-1)
    apart = np.log((grey(one) + FLOOR) / (grey(other) + FLOOR))
    mean, square = (cv2.blur(values, (15, 15)) for values in (apart, apart * apart))
    # What one frame alone has seen is no better known than the student knows it.
    witnesses = (valid.sum(0) - 1).clip(0, 3) / 3
    weight = np.sqrt(witnesses) / (1 + (square - mean * mean) / _DOUBT**2)
    return np.dstack([((one + other) / 2).clip(0, 4), weight]).astype(np.float16)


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
    if rng.random() < 0.4:  # new paint on real shading, whose truth is known exactly
        coat = (two_toned if rng.random() < 0.5 else dyed)(np.ones_like(layers[0]), rng)
        layers = [layer * coat for layer in layers]
    return [paler(recoloured(layer, channels), saturation) for layer in layers]
