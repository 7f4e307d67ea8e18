"""The whole of `train tappen`: make images, learn both versions of the method, measure and save."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from train.data.allowance import Allowance, held_out_renders
from train.data.renders import rendered_files
from train.data.sources import own_renders
from train.tappen.drawing import draw_examples, draw_filters
from train.tappen.fitting import (
    LayerError,
    Sample,
    draw,
    fit_agreement,
    fit_colour_threshold,
    fit_compatibility,
    fit_stumps,
    fit_trees,
)
from train.tappen.images import Labelled, mixed_images, pure_images, rendered_images
from train.tappen.real import RealScenes
from unshade.atomic import atomic_path
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError
from unshade.tappen.method import refined_evidence, view_labels
from unshade.tappen.model import FILE_NAME, Compatibility, Refined, Slides, TappenModel, load_tappen
from unshade.tappen.options import TappenOptions

MOST_TREES = 160
REAL_SHARE = 0.4
"""Real derivatives drawn, for each synthetic one."""
_MOST_PURE, _MOST_TUNING = 60, 20
_MOST_RENDERS = 150
_TRAINING, _PURE, _MIXED, _HELD_OUT, _TUNING = range(5)
_UNFITTED = Compatibility(offset=0, magnitude=0, orientation=0, overlap=0)


@dataclass(frozen=True)
class Score:
    name: str
    error: float
    """LMSE on renders that were neither trained nor tuned on."""
    inconsistency: float | None
    """On the store's held-out scenes, if there are any."""


def train_tappen(
    out: Path,
    *,
    synthetic: Path | None = None,
    real: RealScenes | None = None,
    surfaces: int = 600,
    seed: int = 0,
    overwrite: bool = False,
) -> list[Score]:
    """Write the model, its filters and some of its training images to the folder `out`."""
    if (out / FILE_NAME).exists() and not overwrite:
        raise UnshadeError(f"{out} already holds a Tappen model: choose another --out, or add --overwrite")
    training, for_tuning, for_scoring = split_renders(synthetic, surfaces)
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    few = min(surfaces, _MOST_TUNING)
    mixed, pure = (
        _made(mixed_images, seed, _MIXED, few),
        _made(pure_images, seed, _PURE, min(surfaces, _MOST_PURE)),
    )
    tuning = _made(partial(rendered_images, for_tuning), seed, _TUNING, 2 * few)
    samples = synthetic_samples(training, surfaces, seed)
    real_samples = real.samples(int(REAL_SHARE * sum(len(s.paint) for s in samples)), rng) if real else []
    rounds = min(MOST_TREES, surfaces)
    with progress_bar() as bar:
        bar.add_task("learning", total=None)
        model = TappenModel(
            slides=_fit_slides(pure, mixed, rng),
            refined=_fit_refined(samples + real_samples, tuning, rounds, rng),
            trained_on=real.trained_on if real else [],
        )
        with atomic_path(out / FILE_NAME) as scratch:
            scratch.write_text(model.model_dump_json() + "\n")
        draw_filters(model.slides, out / "filters.png")
        draw_examples(pure, mixed, out / "examples.png")
        versions = {
            "slides": TappenOptions(slides=True, model=model),
            "refined, with propagation": TappenOptions(propagation=True, model=model),
        }
        if real:
            versions["refined, synthetic labels only"] = TappenOptions(
                model=_refitted(model, samples, rounds, rng)
            )
        versions["refined"] = TappenOptions(model=model)
        held_out = _made(partial(rendered_images, for_scoring), seed, _HELD_OUT, 2 * few)
        error = LayerError(held_out)
        return [
            Score(
                name,
                error([view_labels(way.view, load_tappen(options.model), options) for way in held_out]),
                real.inconsistency(options) if real else None,
            )
            for name, options in versions.items()
        ]


def split_renders(folder: Path | None, surfaces: int) -> tuple[list[Path], list[Path], list[Path]]:
    """Renders to train on, to fit the propagation on, and to score on. Without a folder, they are made."""
    files = (
        rendered_files(folder)
        if folder
        else own_renders(Allowance(min(max(surfaces // 4, 2), _MOST_RENDERS)))
    )
    if len(files) < 2:
        raise UnshadeError(f"--synthetic {folder} has fewer than two renders: fill it with `train synth`")
    names = held_out_renders([file.name for file in files])
    held_out = [file for file in files if file.name in names]
    return [file for file in files if file.name not in names], held_out[::2], held_out[1::2] or held_out


def synthetic_samples(renders: Sequence[Path], surfaces: int, seed: int) -> list[Sample]:
    """From so many surfaces, which have fine relief and a known light, and from as many views of renders."""
    samples = []
    with progress_bar() as bar:
        for index in bar.track(range(surfaces), description="making images"):
            rng = np.random.default_rng([seed, _TRAINING, index])
            for ways, count in ((mixed_images(rng), 2000), (rendered_images(renders, rng), 4000)):
                # Images with many edges give more derivatives, but not so many that plain ones stop counting.
                samples += [draw(way, int(count * np.sqrt(way.weight.mean())), rng) for way in ways]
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
