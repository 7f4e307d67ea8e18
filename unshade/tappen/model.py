"""Everything that `train tappen` learns, and its JSON file."""

from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from unshade.errors import UnshadeError
from unshade.tappen.filters import CASCADES, Cascade

FILE_NAME = "tappen.json"
SHIPPED = Path(__file__).with_name(FILE_NAME)


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Stump(_Part):
    """One of AdaBoost's weak classifiers."""

    cascade: Cascade
    threshold: float
    vote: float
    """For paint above the threshold and against it below; negative for the reverse."""

    @model_validator(mode="after")
    def _known_filter(self) -> Self:
        if self.cascade not in CASCADES:
            raise ValueError("unknown filter")
        return self


class Compatibility(_Part):
    """Beta is 0.5 + offset + magnitude * (the gradient's) + orientation * (alignment with the contour)."""

    offset: float
    magnitude: float
    orientation: float
    overlap: float = Field(ge=0)
    """Weakens the evidence of tied derivatives: it comes from the same pixels, and would count twice."""


class Trees(_Part):
    """Tree t asks whether measures[questions[t][d]] > thresholds[t][d]; the answers index votes[t]."""

    measures: list[str]
    questions: list[list[int]]
    thresholds: list[list[float]]
    votes: list[list[float]]

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        # Compiled code indexes with these, unchecked.
        depth = len(self.questions[0]) if self.questions else 0
        for asked, thresholds, votes in zip(self.questions, self.thresholds, self.votes, strict=True):
            known = all(0 <= question < len(self.measures) for question in asked)
            if not known or (len(asked), len(thresholds), len(votes)) != (depth, depth, 2**depth):
                raise ValueError("a tree's parts do not match")
        if not depth:
            raise ValueError("no tree")
        return self


class Slides(_Part):
    colour_threshold: float
    along: list[Stump]
    """For derivatives taken in the direction of the light."""
    across: list[Stump]
    compatibility: Compatibility


class Refined(_Part):
    colour: Trees
    form: Trees
    both: Trees
    compatibility: Compatibility


class TappenModel(_Part):
    slides: Slides
    refined: Refined
    trained_on: list[str]
    """Content hashes of real frames, and identifiers of data sets' scenes."""


def load_tappen(path: Path | str | TappenModel | None = None) -> TappenModel:
    """The shipped model, or the one in a `train tappen` folder or file. A loaded one is passed through."""
    if isinstance(path, TappenModel):
        return path
    file = Path(path or SHIPPED)
    file = file / FILE_NAME if file.is_dir() else file
    if not file.is_file():
        raise UnshadeError(f"{file} is missing: name a folder that `train tappen` wrote")
    try:
        return _parsed(file.read_bytes())
    except ValidationError as error:
        raise UnshadeError(
            f"{file} is not a Tappen model: name a folder that `train tappen` wrote"
        ) from error


@lru_cache(maxsize=4)
def _parsed(content: bytes) -> TappenModel:
    return TappenModel.model_validate_json(content)
