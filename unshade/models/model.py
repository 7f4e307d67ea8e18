"""A trained network with its card, kept as one safetensors file: loading it runs no pickled code."""

import json
import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from unshade.atomic import atomic_path
from unshade.devices import choose_device
from unshade.errors import UnshadeError
from unshade.models.card import FORMAT, ModelCard
from unshade.models.gates import GateNet
from unshade.models.paper import PaperNet

MODEL_FILE = "model.safetensors"
SHIPPED = Path(__file__).parents[1] / "weights" / MODEL_FILE


@dataclass(frozen=True)
class Model:
    network: GateNet | PaperNet
    card: ModelCard
    mirrored: bool = True
    """Whether the default network is also shown mirror images, which is slower and more accurate."""

    @staticmethod
    def untrained(card: ModelCard, device: torch.device) -> "Model":
        network = PaperNet() if card.recipe == "paper" else GateNet()
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return Model(network.eval(), card)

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


def load_model(path: str | os.PathLike[str] | None = None, device: str | torch.device | None = None) -> Model:
    """A run's model, given the run's folder or the file; by default, the one in the package."""
    file = SHIPPED if path is None else Path(path)
    file = file / MODEL_FILE if file.is_dir() else file
    if not file.is_file():
        raise UnshadeError(f"{file} does not exist: name a run that `train hybrid` made")
    model = Model.untrained(_card(file), choose_device(device))
    try:
        model.network.load_state_dict(load_file(file))
    except RuntimeError as error:
        raise UnshadeError(f"{file} holds the weights of another network: train it again") from error
    return model


@cache
def shipped_model() -> Model:
    return load_model()


def _card(file: Path) -> ModelCard:
    try:
        with safe_open(file, "pt") as opened:
            said = json.loads(opened.metadata()["unshade"])
        if said["format"] <= FORMAT:
            return TypeAdapter(ModelCard).validate_python(said)
    except (SafetensorError, TypeError, KeyError, ValueError) as error:
        raise UnshadeError(f"{file} is not an unshade model: name a run's {MODEL_FILE}") from error
    raise UnshadeError(f"{file} was made by a newer unshade: upgrade to open it")
