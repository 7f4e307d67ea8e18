"""Scores on what training never sees, and the choice between checkpoints."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from math import isfinite

import numpy as np

from train.data.crops.windows import open_layers
from train.data.snapshot import RealScene, Snapshot
from train.data.views.synthetic import SyntheticViews
from train.evaluate.consistency import scene_consistency
from unshade.decomposition import decompose
from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.layers import Layers
from unshade.metrics import lit_everywhere, lmse
from unshade.models.model import Model

_VIEW, _VIEWS_PER_RENDER, _MOST_VIEWS = (288, 192), 4, 32
_MOST_SCENES, _MOST_FRAMES, _LONG_SIDE = 16, 4, 512
_ACCURACY_SLACK = 1.05
_COLLAPSE = 0.5
LEAST_GAIN = 0.02
SCORING = 3
"""Raise it when validation changes, so that a resumed run scores its saved models again."""


@dataclass(frozen=True)
class Scores:
    error: float
    """LMSE on held-out synthetic images."""
    flat_error: float
    """The same for a flat reflectance."""
    inconsistency: float | None
    """Spread over contrast on held-out real scenes, if there are any."""
    contrast: float | None

    def cost(self, start: "Scores") -> float:
        """Both scores relative to the start: 2 is no change. Accuracy cannot be traded far."""
        error = self.error / start.error
        steadiness = (
            self.inconsistency / start.inconsistency if self.inconsistency and start.inconsistency else 1
        )
        return error + steadiness + 10 * max(0, error - _ACCURACY_SLACK)

    def beats(self, start: "Scores") -> bool:
        """By more than any small change of the weights might."""
        return self.cost(start) < start.cost(start) - LEAST_GAIN

    def collapsed(self, before: "Scores") -> bool:
        """Whether the reflectance of real scenes has gone flat, which any pair loss is content with."""
        return self.contrast is not None and self.contrast < _COLLAPSE * (before.contrast or 0)

    def __str__(self) -> str:
        accuracy = f"LMSE on renders {self.error:.4f} (flat reflectance {self.flat_error:.4f})"
        if self.inconsistency is None:
            return accuracy
        return f"{accuracy}, inconsistency {self.inconsistency:.3f} at contrast {self.contrast:.2f}"


def validate(model: Model, snapshot: Snapshot) -> Scores:
    model, errors = replace(model, quick=True), []
    for image, truth, valid, mask in _synthetic_examples(snapshot):
        found = decompose(image, model=model, mask=mask, solver=False)
        flat = Layers(np.ones_like(image), image)
        errors.append([lmse(found.undivided or found, truth, valid), lmse(flat, truth, valid)])
    if not errors:
        raise UnshadeError("the held-out synthetic images have no valid pixels: check the set's masks")
    real = []
    for _, frames, valid in held_out_scenes(snapshot):
        steady = scene_consistency(frames, valid, model=model)
        real.append([steady.inconsistency if isfinite(steady.inconsistency) else 1, steady.contrast])
    error, flat_error = np.mean(errors, 0).tolist()
    return Scores(error, flat_error, *(np.mean(real, 0).tolist() if real else (None, None)))


def held_out_scenes(
    snapshot: Snapshot, most_frames: int = _MOST_FRAMES
) -> Iterator[tuple[RealScene, list[np.ndarray], np.ndarray]]:
    """A few frames of each, small enough to score often, with their masks."""
    for scene in snapshot.real_scenes(held_out=True)[:_MOST_SCENES]:
        layers = open_layers(scene.path)
        sides = [max(layers[f"lit{level}"].shape) for level in range(scene.levels)]
        level = min(sum(side > _LONG_SIDE for side in sides), scene.levels - 1)
        some = np.unique(np.linspace(0, len(scene.frames) - 1, most_frames).round().astype(int))
        frames, valid = (
            list(layers[f"frames{level}"][some].float().numpy()),
            layers[f"valid{level}"][some].numpy(),
        )
        if lit_everywhere(frames, valid).any():
            yield scene, frames, valid


def _synthetic_examples(snapshot: Snapshot) -> Iterator[tuple[np.ndarray, Layers, np.ndarray, np.ndarray]]:
    files = snapshot.synthetic_files(held_out=True)
    rng = np.random.default_rng(0)
    for file in islice(cycle(files), min(_VIEWS_PER_RENDER * len(files), _MOST_VIEWS)):
        view = SyntheticViews([file]).draw(_VIEW, 1, rng)
        image, mask, reflectance, weight = (layer[0].permute(1, 2, 0).numpy() for layer in view[:4])
        if (valid := weight[..., 0] > 0.4).mean() > 0.02:
            shading = grey(image) / np.maximum(grey(reflectance), 1e-4)
            yield image, Layers(reflectance, shading[..., None]), valid, mask
