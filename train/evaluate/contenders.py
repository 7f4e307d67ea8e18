"""The rows of the table: baselines, our methods and trained models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from train.evaluate.protocol import Case, Protocol, Trial
from unshade.cli.options import is_tappen_run
from unshade.decomposition import decompose
from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.layers import Layers
from unshade.models.model import load_model, read_card
from unshade.sets.decomposition import decompose_set
from unshade.weiss import weiss_reflectance


@dataclass(frozen=True)
class Contender:
    name: str
    answer: Callable[[Case, Trial], list[Layers]]
    """Layers for each of the trial's images."""
    trained_on: frozenset[str] = frozenset()
    notes: Callable[[], list[str]] = list
    """What a reader should know, once every case is answered."""
    baseline: bool = False
    is_network: bool = False
    sees_all_lights: bool = False


FLAT = [
    Contender("flat reflectance", lambda _, t: [Layers(np.ones_like(x), x) for x in t.images], baseline=True),
    Contender("flat shading", lambda _, t: [Layers(x, np.ones_like(x)) for x in t.images], baseline=True),
]


@dataclass(frozen=True)
class NetworkOptions:
    solver: bool | None = None
    device: str | None = None
    classes: Sequence[str] = ()
    """Each `module:Class` that the user named."""


def method_contender(method: str, protocol: Protocol, options: NetworkOptions) -> Contender:
    if method == "weiss":
        return _from_all_lights(method, protocol, weiss_reflectance)
    if method == "net-set":
        model = load_model(device=options.device)
        found = _from_all_lights(
            method, protocol, lambda *lights: decompose_set(*lights, model=model)[0].reflectance
        )
        return replace(found, trained_on=frozenset(model.trained_on), is_network=True)
    if method == "retinex":
        return _decomposing(method, (), method="retinex")
    if method == "net":
        return _network(method, None, options)
    return _tappen(method, None, slides=method == "tappen-slides")


def model_contender(path: Path, options: NetworkOptions) -> Contender:
    """A run of `train hybrid` or of `train tappen`."""
    if is_tappen_run(path):
        return _tappen(str(path), path, slides=False)
    return _network(str(path), path, options)


def _network(name: str, path: Path | None, options: NetworkOptions) -> Contender:
    architecture = read_card(path, own_network=True).architecture
    model = load_model(path, options.device, architecture if architecture in options.classes else None)
    name += {None: "", True: ", with the solver", False: ", without the solver"}[options.solver]
    contender = _decomposing(name, model.trained_on, model=model, solver=options.solver)
    return replace(contender, is_network=True)


def _tappen(name: str, path: Path | None, slides: bool) -> Contender:
    from unshade.tappen import TappenOptions
    from unshade.tappen.model import load_tappen

    options = TappenOptions(slides=slides, model=path)
    return _decomposing(name, load_tappen(path).trained_on, method="tappen", tappen=options)


def _decomposing(name: str, trained_on: Sequence[str], **arguments: Any) -> Contender:
    notes: set[str] = set()

    def answer(_: Case, trial: Trial) -> list[Layers]:
        masks = [trial.masks[index] if trial.masks else None for index in range(len(trial.images))]
        found = [
            decompose(image, mask=mask, **arguments) for image, mask in zip(trial.images, masks, strict=True)
        ]
        if found[0].undivided:
            notes.add(f"{name} predicts both layers separately, and is scored on those two predictions.")
        return [layers.undivided or layers for layers in found]

    return Contender(name, answer, frozenset(trained_on), lambda: list(notes))


def _from_all_lights(name: str, protocol: Protocol, reflectance_of: Callable[..., np.ndarray]) -> Contender:
    if not protocol.has_lights:
        raise UnshadeError(f"{name} needs each view under several lights, which this set lacks: leave it out")

    def answer(_: Case, trial: Trial) -> list[Layers]:
        assert trial.lights
        reflectance = np.maximum(reflectance_of(*trial.lights()), 1e-6)
        return [Layers(reflectance, (grey(image) / grey(reflectance))[..., None]) for image in trial.images]

    return Contender(
        name,
        answer,
        notes=lambda: [f"{name} sees every lighting of a view; the others see one."],
        sees_all_lights=True,
    )
