"""Which of a folder's pictures are frames, and which are twins, masks or a data set's extras."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from unshade.files.formats import RAW_SUFFIXES

_MULTI_ILLUMINATION = re.compile(r"dir_\d+_mip(\d)")
_JPEG = frozenset({".jpg", ".jpeg"})
# A camera or a data set pairs these with a JPEG of the same shot.
_BETTER_THAN_JPEG = frozenset({".exr", ".heic", ".heif", ".hif"})
# Its twins are PXL_1.RAW-01.COVER.jpg and PXL_1.RAW-02.ORIGINAL.dng.
_PIXEL_PHONE = re.compile(r"\.raw-\d\d\..*")
_TRUE_LAYERS = frozenset({"reflectance.png", "shading.png"})


class Shot(NamedTuple):
    path: Path
    mask: Path | None = None
    """White where the frame is to be used."""


def find_shots(files: list[Path]) -> list[Shot]:
    """In the order of their names, 2 before 10."""
    files = sorted(files, key=_natural_order)
    by_name = {file.name.lower(): file for file in files}
    masks = {file: by_name.get(f"{file.stem.lower()}_mask.png") for file in files}
    # With no partner anywhere, tribal_mask.png is a photograph of one.
    if any(masks.values()):
        files = [file for file in files if not file.name.lower().endswith("_mask.png")]
    extras = _TRUE_LAYERS | {"specular.png"} if _TRUE_LAYERS.issubset(by_name) else frozenset()
    files = [file for file in files if file.name.lower() not in extras | {"mask.png"}]
    if is_multi_illumination(files):
        files = _finest_level(files)
    return [Shot(file, masks[file] or by_name.get("mask.png")) for file in _without_twins(files)]


def is_multi_illumination(files: list[Path]) -> bool:
    return any(_MULTI_ILLUMINATION.fullmatch(file.stem) for file in files)


def _finest_level(files: list[Path]) -> list[Path]:
    """Multi-Illumination comes in several sizes, beside a thumbnail and a map of materials."""
    levels = {file: match[1] for file in files if (match := _MULTI_ILLUMINATION.fullmatch(file.stem))}
    finest = min(levels.values())
    return [file for file, level in levels.items() if level == finest]


def _without_twins(files: list[Path]) -> list[Path]:
    by_stem = defaultdict(list)
    for file in files:
        by_stem[_PIXEL_PHONE.sub("", file.stem.lower())].append(file)
    return [file for namesakes in by_stem.values() for file in _best_of(namesakes)]


def _best_of(namesakes: list[Path]) -> list[Path]:
    suffixes = {file: file.suffix.lower() for file in namesakes}
    if raws := [file for file in namesakes if suffixes[file] in RAW_SUFFIXES]:
        return [file for file in raws if suffixes[file] == suffixes[raws[0]]]
    if _BETTER_THAN_JPEG.intersection(suffixes.values()):
        return [file for file in namesakes if suffixes[file] not in _JPEG]
    return namesakes


def _natural_order(file: Path) -> tuple[list[str], str]:
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.name.lower())
    ], file.name
