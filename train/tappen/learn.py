"""The whole of `train tappen`: make images, learn both versions of the method, measure and save."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from train.tappen.drawing import draw_examples, draw_filters
from train.tappen.fitting import (
    Sample,
    draw,
    fit_agreement,
    fit_colour_threshold,
    fit_compatibility,
    fit_stumps,
    fit_trees,
    label_error,
)
from train.tappen.images import Labelled, mixed_images, pure_images
from train.tappen.real import RealScenes
from unshade.atomic import atomic_path
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError
from unshade.tappen.method import refined_evidence, view_labels
from unshade.tappen.model import FILE_NAME, Compatibility, Refined, Slides, TappenModel
from unshade.tappen.options import TappenOptions

MOST_TREES = 160
REAL_SHARE = 0.4
"""Real derivatives drawn, for each synthetic one."""
_MOST_PURE, _MOST_TUNING = 60, 20
_TRAINING, _PURE, _TUNING, _HELD_OUT = range(4)
_UNFITTED = Compatibility(offset=0, magnitude=0, orientation=0, overlap=0)


@dataclass(frozen=True)
class Score:
    name: str
    label_error: float
    """On synthetic images that were not trained on."""
    inconsistency: float | None
    """On the store's held-out scenes, if there are any."""


def train_tappen(
    out: Path, *, real: RealScenes | None = None, surfaces: int = 1000, seed: int = 0, overwrite: bool = False
) -> list[Score]:
    """Write the model, its filters and some of its training images to the folder `out`."""
    if (out / FILE_NAME).exists() and not overwrite:
        raise UnshadeError(f"{out} already holds a Tappen model: choose another --out, or add --overwrite")
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    few = min(surfaces, _MOST_TUNING)
    tuning, pure = (
        _made(mixed_images, seed, _TUNING, few),
        _made(pure_images, seed, _PURE, min(surfaces, _MOST_PURE)),
    )
    samples = synthetic_samples(surfaces, seed)
    real_samples = real.samples(int(REAL_SHARE * sum(len(s.paint) for s in samples)), rng) if real else []
    rounds = min(MOST_TREES, surfaces)
    with progress_bar() as bar:
        bar.add_task("learning", total=None)
        model = TappenModel(
            slides=_fit_slides(pure, tuning, rng),
            refined=_fit_refined(samples + real_samples, tuning, rounds, rng),
            trained_on=real.trained_on if real else [],
        )
        with atomic_path(out / FILE_NAME) as scratch:
            scratch.write_text(model.model_dump_json() + "\n")
        draw_filters(model.slides, out / "filters.png")
        draw_examples(pure, tuning, out / "examples.png")
        versions = {"slides": (model, TappenOptions(slides=True))}
        if real:
            versions["refined, synthetic labels only"] = (
                _refitted(model, samples, rounds, rng),
                TappenOptions(),
            )
        versions["refined"] = (model, TappenOptions())
        held_out = _made(mixed_images, seed, _HELD_OUT, 2 * few)
        return [_score(name, *version, held_out, real) for name, version in versions.items()]


def synthetic_samples(surfaces: int, seed: int) -> list[Sample]:
    samples = []
    with progress_bar() as bar:
        for index in bar.track(range(surfaces), description="making images"):
            rng = np.random.default_rng([seed, _TRAINING, index])
            # Images with many edges give more derivatives, but not so many that plain ones stop counting.
            samples += [draw(way, int(2000 * np.sqrt(way.weight.mean())), rng) for way in mixed_images(rng)]
    return samples


def _made(make: Callable[[Generator], list[Labelled]], seed: int, purpose: int, count: int) -> list[Labelled]:
    return [way for index in range(count) for way in make(np.random.default_rng([seed, purpose, index]))]


def _fit_slides(pure: Sequence[Labelled], tuning: Sequence[Labelled], rng: Generator) -> Slides:
    return Slides(
        colour_threshold=fit_colour_threshold(tuning),
        along=fit_stumps(pure[::2], rng),
        across=fit_stumps(pure[1::2], rng),
        compatibility=fit_agreement(tuning),
    )


def _fit_refined(
    samples: Sequence[Sample], tuning: Sequence[Labelled], rounds: int, rng: Generator
) -> Refined:
    local = Refined(
        colour=fit_trees(samples, rounds // 2, rng, colour=True, form=False),
        form=fit_trees(samples, rounds, rng, colour=False, form=True),
        both=fit_trees(samples, rounds, rng, colour=True, form=True),
        compatibility=_UNFITTED,
    )
    evidence = partial(refined_evidence, model=local, options=TappenOptions())
    return local.model_copy(update={"compatibility": fit_compatibility(tuning, evidence)})


def _refitted(model: TappenModel, samples: Sequence[Sample], rounds: int, rng: Generator) -> TappenModel:
    """The model with the default's two classifiers learnt from other samples."""
    form, both = (fit_trees(samples, rounds, rng, colour=colour, form=True) for colour in (False, True))
    return model.model_copy(update={"refined": model.refined.model_copy(update={"form": form, "both": both})})


def _score(
    name: str,
    model: TappenModel,
    options: TappenOptions,
    held_out: Sequence[Labelled],
    real: RealScenes | None,
) -> Score:
    error = label_error(held_out, [view_labels(way.view, model, options) for way in held_out])
    return Score(name, error, real.inconsistency(model, options) if real else None)
