"""The settings of a run. A network gives its defaults, and a `--config` file may change them."""

from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from unshade.errors import UnshadeError, explain
from unshade.models.card import SolverSettings

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=4096)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Recipe:
    name: Literal["default", "paper"] = "default"
    crop: Annotated[int, Field(ge=32, le=4096)] = 128
    """The side of a training crop."""
    first_batch: Count = 12
    """Synthetic images in a step of stage 1, on each process."""
    synthetic_batch: Count = 8
    """Synthetic images in a step of stage 2."""
    real_batch: Count = 3
    """Pairs of real frames in a step of stage 2."""
    first_share: Share = 0.15
    """The share of the run that stage 1 takes."""
    learning_rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1e-3
    constant_rate: bool = False
    """Otherwise the learning rate warms up, holds, and then falls to zero."""
    gradient_clip: Weight = 1
    """The largest norm that a step's gradient may have, or 0 for no limit."""
    loss_weights: dict[str, Weight] = field(default_factory=lambda: {"synthetic": 1, "real": 0.5})
    """By the name of the term. One that is not listed has the weight 1."""
    augment: bool = True
    """Whether crops get new lights, new colours and a camera's flaws."""
    solver: SolverSettings | None = None
    """The bilateral solver on real images, in training and afterwards."""
    frozen_norms: bool = False
    """Whether batch norm keeps its statistics, which a narrow set of scenes would skew."""
    averaged: bool = True
    """Whether the run's model is a mean over its latest steps, which scores better than any one."""
    kept_start: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of the starting weights in the run's model, which keeps what its scenes do not teach."""

    def configured(self, config: dict[str, Any]) -> "Recipe":
        """With the settings of a `--config` file. Its `[network]` table is not the recipe's to read."""
        changes = {name: value for name, value in config.items() if name != "network"}
        _require_known("setting", changes, [name for name in vars(self) if name not in ("name", "solver")])
        if isinstance(weights := changes.get("loss_weights"), dict):
            _require_known("loss weight", weights, list(self.loss_weights))
            changes["loss_weights"] = self.loss_weights | weights
        try:
            return TypeAdapter(Recipe).validate_python(asdict(self) | changes)
        except ValidationError as error:
            raise UnshadeError(f"in the --config file, {explain(error)}") from error


def _require_known(kind: str, given: dict[str, Any], known: list[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise UnshadeError(
            f"the --config file has {unknown[0]!r}, which is not a {kind}: choose from {', '.join(known)}"
        )
