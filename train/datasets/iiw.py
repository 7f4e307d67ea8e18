"""Intrinsic Images in the Wild (Bell et al. 2014): photographs with people's comparisons of reflectance."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from train.datasets.example import find
from unshade.errors import UnshadeError
from unshade.metrics import Judgements

PHOTOGRAPHS = 5230
"""In the whole set. The standard split is defined only on all of them."""
_DARKER = {"E": 0, "1": 1, "2": 2}


class _Point(BaseModel):
    id: int
    x: float = Field(ge=0, le=1)
    y: float = Field(ge=0, le=1)
    opaque: bool | None


class _Comparison(BaseModel):
    point1: int
    point2: int
    darker: str | int | None
    darker_score: float | None = Field(allow_inf_nan=False)


class _Annotation(BaseModel):
    intrinsic_points: list[_Point]
    intrinsic_comparisons: list[_Comparison]


@dataclass(frozen=True)
class Photograph:
    """One photograph, named by its id."""

    image: Path

    @property
    def name(self) -> str:
        return self.image.stem

    def judgements(self) -> Judgements:
        return read_judgements(self.image.with_suffix(".json"))


def iiw_photographs(folder: Path) -> list[Photograph]:
    """All of them, sorted by id as strings, or none if no annotation is named by an id."""
    annotations = [path for path in find(folder, "[0-9]*.json") if path.stem.isdigit()]
    return sorted((Photograph(path.with_suffix(".png")) for path in annotations), key=lambda p: p.name)


def standard_split(photographs: list[Photograph], split: str) -> list[Photograph]:
    """Narihira et al.'s: every fifth photograph is "test" and the others are "train"."""
    if split != "all" and len(photographs) != PHOTOGRAPHS:
        raise UnshadeError(
            f"{photographs[0].image.parent} has {len(photographs)} of IIW's {PHOTOGRAPHS} photographs, so the "
            "standard split cannot be made: pass --ids FILE, or --split all"
        )
    return [p for index, p in enumerate(photographs) if split in ("all", "train" if index % 5 else "test")]


def read_judgements(path: Path) -> Judgements:
    """The comparisons that count: decided, with a positive score, between opaque points. May be none."""
    annotation = _parse(path)
    points = {point.id: point for point in annotation.intrinsic_points}
    pairs, darker, weights = [], [], []
    for comparison in annotation.intrinsic_comparisons:
        ids = (comparison.point1, comparison.point2)
        if not points.keys() >= set(ids):
            raise UnshadeError(f"{path} compares points {ids}, but does not list both: download it again")
        pair, answer, weight = [points[i] for i in ids], str(comparison.darker), comparison.darker_score or 0
        if answer in _DARKER and weight > 0 and all(point.opaque for point in pair):
            pairs.append([(point.x, point.y) for point in pair])
            darker.append(_DARKER[answer])
            weights.append(weight)
    return Judgements(np.reshape(pairs, (-1, 2, 2)), np.array(darker, int), np.array(weights))


def _parse(path: Path) -> _Annotation:
    try:
        return _Annotation.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except ValueError as error:
        problem = str(error)
    raise UnshadeError(f"{path} is not an IIW annotation ({problem}): download it again")
