"""Intrinsic Images in the Wild (Bell et al. 2014): photographs with people's comparisons of reflectance."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from train.data.datasets.example import find, require
from unshade.errors import UnshadeError, explain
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
            f"{photographs[0].image.parent} has {len(photographs)} of IIW's {PHOTOGRAPHS} photographs, "
            "so the standard split cannot be made: list photographs with --ids FILE"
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
        problem = explain(error)
    except ValueError as error:
        problem = str(error)
    raise UnshadeError(f"{path} is not an IIW annotation ({problem}): download it again")


def read_ids(path: Path) -> list[str]:
    """A list of photographs, one a line, as `123`, `123.png` or `data/123.png`."""
    try:
        words = path.read_text(encoding="utf-8-sig").replace(",", " ").replace("\\", "/").split()
    except UnicodeError:
        raise UnshadeError(f"{path} is not UTF-8 text: save it as that, with one id a line") from None
    if not words:
        raise UnshadeError(f"{path} lists no photograph: put one id on each line")
    return list(dict.fromkeys(Path(word.strip('"')).stem for word in words))


def chosen_photographs(photographs: list[Photograph], split: str, ids: Path | None) -> list[Photograph]:
    """Those that the file `ids` lists or, without one, a standard split."""
    chosen = standard_split(photographs, split) if ids is None else _listed(photographs, ids)
    require(*(photograph.image for photograph in chosen))
    return chosen


def _listed(photographs: list[Photograph], ids: Path) -> list[Photograph]:
    by_name, wanted = {photograph.name: photograph for photograph in photographs}, read_ids(ids)
    if missing := [name for name in wanted if name not in by_name]:
        raise UnshadeError(
            f"{ids} lists {len(missing)} id(s) that {photographs[0].image.parent} lacks, such as "
            f"{missing[0]!r}: remove them, or unpack the whole data set"
        )
    return [by_name[name] for name in wanted]
