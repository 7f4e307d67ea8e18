"""What a user can ask of `train hybrid`."""

import tomllib
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from unshade.cli.terminal import DEFAULT_DB
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE
from unshade.models.card import SolverSettings


class RecipeName(StrEnum):
    default = "default"
    paper = "paper"


class Data(StrEnum):
    both = "both"
    synthetic = "synthetic"
    real = "real"


@dataclass(frozen=True)
class Options:
    db: Path = DEFAULT_DB
    snapshot: Path | None = None
    """A snapshot or a pack to train on, in place of the store and the renderer."""
    synthetic: Path | None = None
    encoding: str | None = None
    """For the untagged files of `synthetic`."""
    size: int = WORKING_SIDE
    recipe: RecipeName = RecipeName.default
    steps: int | None = None
    minutes: float | None = None
    from_scratch: bool = False
    start: Path | None = None
    data: Data = Data.both
    solver: bool | SolverSettings | None = None
    """None leaves it to the recipe."""
    seed: int = 0
    network: str | None = None
    """An architecture to train in place of the recipe's own: one of ours, or a user's `module:Class`."""
    config: dict[str, Any] | None = None
    """What the `--config` file holds."""

    @property
    def pretrained(self) -> bool:
        """Whether the run starts from a trained model."""
        return bool(self.start) or not (self.from_scratch or self.network or self.recipe == RecipeName.paper)

    def resolved(self) -> "Options":
        """With absolute paths, so that a run can be resumed from any folder."""
        paths: dict[str, Any] = {k: v.resolve() for k, v in vars(self).items() if isinstance(v, Path)}
        return replace(self, **paths)


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UnshadeError(f"{path} is not a TOML file in UTF-8: {error}") from error


def read_solver_settings(path: Path) -> SolverSettings:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(SolverSettings).validate_json(path.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise UnshadeError(
            f"{path} is not the JSON that `train tune-solver` writes: run that again"
        ) from error
