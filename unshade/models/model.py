"""A trained network with its card, kept as one safetensors file: loading it runs no pickled code."""

import json
import os
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from unshade.atomic import atomic_path
from unshade.devices import choose_device
from unshade.errors import UnshadeError
from unshade.models.architectures import BUILT_IN, default_settings, network_class
from unshade.models.card import FORMAT, ModelCard, upgraded
from unshade.models.context.encoder import encoder_file
from unshade.models.network import Network

MODEL_FILE = "model.safetensors"
SHIPPED = Path(__file__).parents[1] / "weights" / MODEL_FILE


@dataclass(frozen=True)
class Model:
    network: Network
    card: ModelCard
    quick: bool = False
    """Whether to give up a little accuracy for speed, as validation during training does."""

    @staticmethod
    def untrained(card: ModelCard, device: torch.device, kind: type[Network] | None = None) -> "Model":
        """`kind` is the network's class, which only one of our own architectures can do without."""
        kind = kind or BUILT_IN[card.architecture]
        try:
            network = kind(**card.settings)
        except (TypeError, ValueError, RuntimeError) as error:
            raise UnshadeError(
                f"the network {card.architecture} cannot be built with the settings {card.settings}: {error}"
            ) from error
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return Model(network.eval(), replace(card, settings=default_settings(kind) | card.settings))

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def recipe(self) -> str:
        return self.card.recipe

    @property
    def trained_on(self) -> tuple[str, ...]:
        return self.card.trained_on

    def save(self, path: Path) -> None:
        weights = {name: value.contiguous() for name, value in self.network.state_dict().items()}
        with atomic_path(path) as scratch:
            scratch.write_bytes(save(weights, {"unshade": json.dumps(asdict(self.card))}))


def load_model(
    path: str | os.PathLike[str] | None = None,
    device: str | torch.device | None = None,
    network: str | type[Network] | None = None,
    encoder: str | os.PathLike[str] | None = None,
) -> Model:
    """A run's model, given the run's folder or the file; by default, the one in the package.

    A network of your own must be named as `network`, by its class or as "module:Class", because a model's
    file never causes an import. `encoder` is a folder that holds the pretrained encoder, or "none" to do
    without it. By default it comes from UNSHADE_ENCODER, or else from Hugging Face on first use.
    """
    file, card = model_file(path), read_card(path, own_network=network is not None)
    kind = network_class(network) if isinstance(network, str) else network
    model, weights = Model.untrained(card, choose_device(device), kind), load_file(file)
    if not all(value.isfinite().all() for value in weights.values()):
        raise UnshadeError(f"{file} has NaN or infinite weights: restore it from a copy, or train it again")
    try:
        model.network.load_state_dict(weights)
    except RuntimeError as error:
        raise UnshadeError(
            f"the weights in {file} do not fit the network {type(model.network).__name__}: "
            f"use the code of {card.architecture} that it was trained with"
        ) from error
    if encoder is not None:
        model.network.encoder_folder = os.fspath(encoder)
        encoder_file(model.network.encoder_folder)  # a wrong folder is refused now, not at each photograph
    return model


@cache
def shipped_model() -> Model:
    return load_model()


def model_file(path: str | os.PathLike[str] | None) -> Path:
    file = SHIPPED if path is None else Path(path)
    file = file / MODEL_FILE if file.is_dir() else file
    if not file.is_file():
        raise UnshadeError(f"{file} does not exist: name a run that `train hybrid` made")
    return file


def read_card(path: str | os.PathLike[str] | None, *, own_network: bool) -> ModelCard:
    """A model's card. An architecture that is not ours is refused unless the user names an `own_network`."""
    file = model_file(path)
    try:
        with safe_open(file, "pt") as opened:
            said = json.loads(opened.metadata()["unshade"])
        card = TypeAdapter(ModelCard).validate_python(upgraded(said)) if said["format"] <= FORMAT else None
    except (SafetensorError, TypeError, KeyError, ValueError) as error:
        raise UnshadeError(
            f"{file} is damaged or is not an unshade model: name a run's {MODEL_FILE}"
        ) from error
    if card is None or not (card.architecture in BUILT_IN or ":" in card.architecture):
        raise UnshadeError(f"{file} was made by a newer unshade: upgrade to open it")
    if card.architecture not in BUILT_IN and not own_network:
        raise UnshadeError(
            f"{file} needs the code of the network {card.architecture!r}, which is not part of unshade: "
            "if you trust that code, name it with --network, or as `network` in load_model"
        )
    return card
