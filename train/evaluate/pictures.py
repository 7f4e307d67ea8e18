"""Small pictures of a case and an answer to it, for the page."""

import numpy as np

from train.evaluate.protocol import Trial
from train.pages import Picture
from unshade.layers import Layers

_MOST_FRAMES = 2


def pictures_of(trial: Trial, answers: list[Layers]) -> list[Picture]:
    """Each layer has its own exposure, as the scores allow it its own scale."""
    shown: dict[str, np.ndarray] = {}
    if len(trial.images) > 1:
        for number, (image, answer) in enumerate(zip(trial.images[:_MOST_FRAMES], answers, strict=False), 1):
            shown |= {f"frame {number}": image, f"reflectance {number}": answer.reflectance}
    else:
        shown = {
            "input": trial.images[0],
            "reflectance": answers[0].reflectance,
            "shading": answers[0].shading,
        }
    if trial.marked:
        shown["comparisons it gets wrong"] = trial.marked(trial.images[0], answers[0])
    return [Picture.of(caption, layer, trial.scored) for caption, layer in (shown | trial.truth).items()]
