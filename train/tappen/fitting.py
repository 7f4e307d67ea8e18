"""From labelled derivatives to each part of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from train.tappen.boosting import adaboost, boost_trees
from train.tappen.images import Labelled
from train.tappen.simplex import minimise
from unshade.image.gradients import shading_without
from unshade.layers import Layers
from unshade.metrics import lmse
from unshade.tappen.contours import NO_CONTOUR, along_contours, contour_measures
from unshade.tappen.filters import CASCADES, response
from unshade.tappen.measures import measure
from unshade.tappen.method import labelled_shading
from unshade.tappen.model import Compatibility, Stump, Trees
from unshade.tappen.slides import colour_cosine, normalised_derivative
from unshade.tappen.view import LogImage

STUMPS = 16
_DRAWS_FOR_STUMPS = 200
_NEIGHBOURS = ((np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:, :], np.s_[:-1, :]))


@dataclass(frozen=True)
class Sample:
    """Derivatives drawn from one view in proportion to their weight, so that all now count alike."""

    measures: dict[str, np.ndarray]
    paint: np.ndarray
    has_colour: bool


def draw(way: Labelled, count: int, rng: Generator) -> Sample:
    places = _places(way.weight, count, rng)
    measures = measure(way.view, colour=True, form=True)
    return Sample({name: x[places] for name, x in measures.items()}, way.paint[places], way.view.has_colour)


def fit_trees(samples: Sequence[Sample], rounds: int, rng: Generator, *, colour: bool, form: bool) -> Trees:
    """A refined classifier that sees only these cues."""
    names = measure(LogImage.of(np.ones((4, 4, 3)), np.ones((4, 4), bool)), colour=colour, form=form)
    usable = [sample for sample in samples if sample.has_colour or not colour]
    measures = {name: np.concatenate([sample.measures[name] for sample in usable]) for name in names}
    return boost_trees(measures, np.concatenate([sample.paint for sample in usable]), rounds, rng)


def fit_stumps(ways: Sequence[Labelled], rng: Generator) -> list[Stump]:
    """The slides' form classifier, for derivatives that all have one direction to the light."""
    responses, paint = [], []
    for way in ways:
        derivative, places = (
            normalised_derivative(way.view),
            _places(np.cbrt(way.weight), _DRAWS_FOR_STUMPS, rng),
        )
        responses.append([response(derivative, cascade)[places] for cascade in CASCADES])
        paint.append(way.paint[places] > 0.5)
    return adaboost(np.concatenate(responses, axis=1), np.concatenate(paint), CASCADES, STUMPS)


def fit_colour_threshold(ways: Sequence[Labelled]) -> float:
    """The dot product of neighbours' colours that parts paint from shading with the least error."""
    cosines = np.concatenate([colour_cosine(way.view).ravel() for way in ways])
    gains = np.concatenate([(way.weight * (2 * way.paint - 1)).ravel() for way in ways])
    order = np.argsort(cosines)
    return float(cosines[order[gains[order].cumsum().argmax()]])


def fit_agreement(ways: Sequence[Labelled]) -> Compatibility:
    """The slides' beta: how often neighbours on a contour truly share a label, as a linear function."""
    rows = []
    for way in ways:
        magnitude, *alignments = contour_measures(way.view)
        usable, paint = (magnitude > NO_CONTOUR) & (way.weight > 0), way.paint > 0.5
        for alignment, (here, there) in zip(alignments, _NEIGHBOURS, strict=True):
            pairs = usable[here] & usable[there]
            columns = (
                np.ones_like(magnitude[here]),
                magnitude[here],
                alignment[here],
                paint[here] == paint[there],
            )
            rows.append(np.stack(columns, axis=-1)[pairs])
    table = np.concatenate(rows, dtype=np.float64)
    offset, strength, orientation = np.linalg.lstsq(table[:, :3], table[:, 3] - 0.5)[0].round(3).tolist()
    return Compatibility(offset=offset, magnitude=strength, orientation=orientation, overlap=0)


def fit_compatibility(ways: Sequence[Labelled], evidence: Callable[[LogImage], np.ndarray]) -> Compatibility:
    """The function for beta under which propagation gives these images the lowest LMSE."""
    local, layer_error = [evidence(way.view) for way in ways], LayerError(ways)

    def compatibility(values: np.ndarray) -> Compatibility:
        return Compatibility(**dict(zip(Compatibility.model_fields, values.round(3).tolist(), strict=True)))

    def error(values: np.ndarray) -> float:
        trial = compatibility(values)
        paint = [along_contours(e, way.view, trial) for e, way in zip(local, ways, strict=True)]
        return layer_error(paint)

    start = np.array([-0.2, 0, 0.35, 0.5])
    simplex = np.vstack([start, start + np.diag([0.1, 0.4, -0.1, 0.7])])
    bounds = np.array([(-1, 1), (-2, 2), (-1, 1), (0, 20)])
    return compatibility(minimise(error, simplex, bounds, evaluations=25))


class LayerError:
    """The mean LMSE of the layers that labels give. Each image's two views must follow one another."""

    def __init__(self, ways: Sequence[Labelled]) -> None:
        self.truths = {
            index: (
                x.view,
                _layers(x.view, shading_without((x.paint, y.paint.T), x.view.log_grey, x.view.mask)),
            )
            for index, (x, y) in enumerate(zip(ways[::2], ways[1::2], strict=True))
            if x.view.mask.mean() > 0.02
        }

    def __call__(self, labels: Sequence[np.ndarray]) -> float:
        errors = []
        for index, (view, truth) in self.truths.items():
            shading = labelled_shading(view, (labels[2 * index], labels[2 * index + 1].T))
            errors.append(lmse(_layers(view, shading), truth, view.mask))
        return float(np.mean(errors))


def _layers(view: LogImage, log_shading: np.ndarray) -> Layers:
    return Layers(np.exp(view.log_grey - log_shading), np.exp(log_shading))


def _places(weight: np.ndarray, count: int, rng: Generator) -> tuple[np.ndarray, ...]:
    running = weight.cumsum(dtype=np.float64)
    drawn = np.searchsorted(running, rng.uniform(0, running[-1], count if running[-1] > 0 else 0))
    return np.unravel_index(drawn, weight.shape)
