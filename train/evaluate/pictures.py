"""Small pictures of a case and an answer to it, for the page."""

from base64 import b64encode
from typing import NamedTuple

import numpy as np

from train.evaluate.protocol import Trial
from unshade.files import encode_image
from unshade.image.resize import shrink
from unshade.image.sheet import exposed
from unshade.layers import Layers

_SIDE, _MOST_FRAMES = 360, 3


class Panel(NamedTuple):
    caption: str
    jpeg: str
    """In base64."""


def panels(trial: Trial, answers: list[Layers]) -> list[Panel]:
    """Each layer has its own exposure, as the scores allow it its own scale."""
    images, answer = trial.images[:_MOST_FRAMES], answers[0]
    masks = trial.masks or [np.ones(image.shape[:2], bool) for image in images]
    if len(images) > 1:
        shown = {f"frame {i + 1}": _small(image, masks[i]) for i, image in enumerate(images)}
        shown |= {
            f"reflectance {i + 1}": _small(answers[i].reflectance, masks[i]) for i in range(len(images))
        }
    else:
        layers = {"input": images[0], "reflectance": answer.reflectance, "shading": answer.shading}
        if trial.truth:
            layers |= {"true reflectance": trial.truth.reflectance, "true shading": trial.truth.shading}
        shown = {caption: _small(layer, masks[0]) for caption, layer in layers.items()}
        if trial.marked:
            shown["comparisons it gets wrong"] = trial.marked(shown["input"], answer)
    return [Panel(caption, b64encode(encode_image(x, ".jpg")).decode()) for caption, x in shown.items()]


def _small(layer: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return shrink(exposed(layer, mask), _SIDE)
