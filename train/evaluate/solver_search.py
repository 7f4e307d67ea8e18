"""The paper's search for the bilateral solver's parameters: the lowest WHDR on some of IIW."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from train.data.datasets.iiw import Photograph, chosen_photographs, iiw_photographs
from train.evaluate.protocol import content_hashes
from unshade.cli.terminal import progress_bar
from unshade.decomposition import decompose
from unshade.errors import UnshadeError
from unshade.files import read_image
from unshade.metrics import Judgements, whdr
from unshade.models.card import SolverSettings
from unshade.models.inference import smoothed
from unshade.models.model import MODEL_FILE, Model, load_model

Point = tuple[float, ...]
"""Smoothness, and the sigmas of position, of lightness and of the two colour coordinates."""

CHOICES = ((10, 100, 1000, 4000, 12000, 40000), (3, 5, 8, 16), (3, 5, 7, 12, 20), (2, 3, 5, 8))
PAPER: Point = (12000, 5, 7, 3)
SETTINGS_FILE = "solver.json"


@dataclass(frozen=True)
class Search:
    photographs: int
    unsolved: float
    """Mean WHDR in per cent, on linear reflectance, without the solver."""
    tried: dict[Point, float]
    best: Point


def search_solver(
    folder: Path,
    run: Path | None,
    *,
    ids: Path | None = None,
    count: int = 100,
    out: Path | None = None,
    network: str | None = None,
    device: str | None = None,
) -> Search:
    """Search on `count` photographs of the training split, and save the model with what is found to `out`."""
    if out and (out / MODEL_FILE).exists():
        raise UnshadeError(f"{out} already holds a model: choose another --out")
    photographs, model = _drawn(folder, ids, count), load_model(run, device, network)
    with progress_bar() as bar:
        cases = [_predicted(p, model) for p in bar.track(photographs, description="decomposing")]
        task, tried = bar.add_task("trying settings", total=None), {}

        def score(point: Point) -> float:
            settings = settings_at(point)
            tried[point] = _mean_whdr([(smoothed(r, image, None, settings), j) for r, image, j in cases])
            bar.advance(task)
            return tried[point]

        best = descend(score)
    if out:
        seen = {*model.trained_on, *content_hashes(photograph.image for photograph in photographs)}
        card = replace(model.card, solver=settings_at(best), trained_on=tuple(sorted(seen)))
        Model(model.network, card).save(out / MODEL_FILE)
        (out / SETTINGS_FILE).write_text(json.dumps(asdict(settings_at(best))) + "\n")
    return Search(len(cases), _mean_whdr([(r, j) for r, _, j in cases]), tried, best)


def descend(score: Callable[[Point], float]) -> Point:
    """From the paper's values, improve one parameter at a time until none can be."""
    score, best, previous = cache(score), PAPER, None
    while best != previous:
        previous = best
        for axis, values in enumerate(CHOICES):
            best = min([best, *((*best[:axis], value, *best[axis + 1 :]) for value in values)], key=score)
    return best


def settings_at(point: Point) -> SolverSettings:
    smoothness, space, lightness, colour = point
    return SolverSettings(space, (lightness, colour, colour), smoothness)


def _drawn(folder: Path, ids: Path | None, count: int) -> list[Photograph]:
    found = iiw_photographs(folder)
    if not found:
        raise UnshadeError(
            f"{folder} is not IIW: name the folder that holds data/<id>.png and data/<id>.json"
        )
    chosen = chosen_photographs(found, "train", ids)
    drawn = [chosen[index] for index in np.random.default_rng(0).permutation(len(chosen))[:count]]
    judged = [photograph for photograph in drawn if len(photograph.judgements().weights)]
    if not judged:
        raise UnshadeError("none of these photographs has a usable judgement: choose others with --ids")
    return judged


def _predicted(photograph: Photograph, model: Model) -> tuple[torch.Tensor, torch.Tensor, Judgements]:
    image = read_image(photograph.image)
    layers = decompose(image, model=model, solver=False)
    tensors = (
        torch.from_numpy(x).permute(2, 0, 1)[None] for x in ((layers.undivided or layers).reflectance, image)
    )
    return next(tensors), next(tensors), photograph.judgements()


def _mean_whdr(answers: list[tuple[torch.Tensor, Judgements]]) -> float:
    return 100 * float(
        np.mean([whdr(r[0].permute(1, 2, 0).numpy(), judgements) for r, judgements in answers])
    )
