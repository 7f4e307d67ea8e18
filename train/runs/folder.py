"""A run on disk: its record, its snapshot, its checkpoint and its models."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import Tensor

from train.config.options import Options
from train.config.schedule import Schedule
from train.engine.validation import Scores
from unshade.atomic import atomic_path
from unshade.errors import UnshadeError
from unshade.models.model import MODEL_FILE

FORMAT = 2
RUNS = Path("runs")


@dataclass(frozen=True)
class Record:
    """How a run was started. The frames that it reads are listed in its snapshot."""

    options: Options
    schedule: Schedule
    processes: int = 1
    format: int = FORMAT


@dataclass(frozen=True)
class Validation:
    step: int
    stage: int
    """0 for the model that the run started from."""
    progress: float
    scores: Scores


@dataclass
class State:
    """How far a run has got."""

    preparing: float = 0
    """Seconds before the first step, which a time budget includes."""
    closing: float = 0
    """Seconds that a time budget keeps for the last validation and the report."""
    stage: int = 0
    """0 before the first validation, 3 when done."""
    step: int = 0
    seconds: float = 0
    waiting: float = 0
    """The part of `seconds` spent waiting for a batch."""
    losses: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    validations: list[Validation] = field(default_factory=list)
    best: Validation | None = None
    scoring: int = 1
    """The version of validation that gave its scores."""

    def before_real(self) -> Validation:
        """The last validation before any real pair was seen."""
        return [validation for validation in self.validations if validation.stage < 2][-1]

    def collapsed(self, validation: Validation) -> bool:
        return validation.stage == 2 and validation.scores.collapsed(self.before_real().scores)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.snapshot = path / "snapshot"
        self.prepared = path / "prepared"
        self.checkpoint = path / "checkpoint.safetensors"
        self.start_model = path / "start.safetensors"
        self.first_stage_model = path / "stage1.safetensors"
        self.model = path / MODEL_FILE
        self.report = path / "report.html"
        self.tensorboard = path / "tensorboard"

    @staticmethod
    def numbered() -> "RunFolder":
        """The next free one of runs/001, runs/002..., claimed by making it."""
        for number in count(1):
            try:
                (RUNS / f"{number:03}").mkdir(parents=True)
            except FileExistsError:
                continue
            break
        return RunFolder(RUNS / f"{number:03}")

    def is_used(self) -> bool:
        return self.path.exists() and any(not entry.name.startswith(".") for entry in self.path.iterdir())

    def has_begun(self) -> bool:
        """Whether the run got as far as saving a model. Before that there is nothing to lose."""
        return any(file.exists() for file in (self.start_model, self.checkpoint, self.model))

    def require_resumable(self) -> None:
        needed = [self.start_model, self.snapshot]
        if self.model.exists() or self.first_stage_model.exists():
            needed.insert(0, self.checkpoint)
        if self.checkpoint.exists() and self.read_checkpoint()[0].stage > 1:
            needed.append(self.first_stage_model)
        if missing := [path.name for path in needed if not path.exists()]:
            raise UnshadeError(
                f"{self.path} cannot be resumed without its {missing[0]}: to train its model further, "
                f"start a new run with --start {self.path}"
            )

    def write_record(self, record: Record) -> None:
        with atomic_path(self.record) as scratch:
            scratch.write_bytes(TypeAdapter(Record).dump_json(record, indent=1))

    def read_record(self) -> Record:
        try:
            stored = json.loads(self.record.read_bytes())
            if stored["format"] <= FORMAT:
                return TypeAdapter(Record).validate_python(_upgraded(stored))
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(self.record) from error
        raise UnshadeError(f"{self.path} was made by a newer unshade: upgrade to resume it")

    def write_checkpoint(self, state: State, tensors: dict[str, Tensor]) -> None:
        packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
        if state.best:  # a later validation may replace the file, and then be lost to a kill
            packed["best"] = torch.frombuffer(bytearray(self.model.read_bytes()), dtype=torch.uint8)
        with atomic_path(self.checkpoint) as scratch:
            scratch.write_bytes(save(packed, {"state": TypeAdapter(State).dump_json(state).decode()}))

    def read_checkpoint(self) -> tuple[State, dict[str, Tensor]]:
        try:
            with safe_open(self.checkpoint, "pt") as file:
                state = TypeAdapter(State).validate_json(file.metadata()["state"])
            return state, load(self.checkpoint.read_bytes())
        except (SafetensorError, ValidationError, KeyError, TypeError) as error:
            raise _damaged(self.checkpoint) from error

    def restore_best(self, tensors: dict[str, Tensor]) -> None:
        if "best" in tensors:
            with atomic_path(self.model) as scratch:
                scratch.write_bytes(tensors["best"].numpy().tobytes())


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """A stored record of any earlier format, in the present one."""
    if record["format"] == 1:  # the recipe's name implied these settings
        schedule = record.pop("plan")
        recipe = schedule["recipe"]
        recipe["loss_weights"] = {"synthetic": 1, "real": recipe.pop("real_weight")}
        if recipe["name"] == "paper":
            recipe |= {"constant_rate": True, "gradient_clip": 0}
        return record | {"schedule": schedule, "format": 2}
    return record


def _damaged(path: Path) -> UnshadeError:
    return UnshadeError(f"{path} is damaged: restore it from a copy, or start a new run")
