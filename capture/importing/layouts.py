"""Which of a folder's pictures are frames, and which are twins, masks or a data set's extras."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from unshade.dataset.manifest import REFLECTANCE_STEM
from unshade.files import pair_masks
from unshade.files.formats import RAW_SUFFIXES

_MULTI_ILLUMINATION = re.compile(r"dir_\d+_mip(\d)")
_JPEG = frozenset({".jpg", ".jpeg"})
# A camera or a data set pairs these with a JPEG of the same shot.
_BETTER_THAN_JPEG = frozenset({".avif", ".exr", ".hdr", ".heic", ".heif", ".hif", ".jxl"})
# Its twins are PXL_1.RAW-01.COVER.jpg and PXL_1.RAW-02.ORIGINAL.dng.
_PIXEL_PHONE = re.compile(r"\.raw-\d\d\..*")
_TRUE_LAYERS = frozenset({"reflectance.png", "shading.png"})


class FrameFile(NamedTuple):
    path: Path
    mask: Path | None = None
    """White where the frame is to be used."""


def find_frames(files: list[Path]) -> list[FrameFile]:
    """In the order of their names, 2 before 10."""
    masks = pair_masks(sorted(files, key=_natural_order))
    names = {file.name.lower() for file in files}
    extras = _TRUE_LAYERS | {"specular.png"} if names >= _TRUE_LAYERS else frozenset()
    frames = [file for file in masks if file.name.lower() not in extras and file.stem != REFLECTANCE_STEM]
    # With no partner anywhere, tribal_mask.png is a photograph of one.
    if any(mask and mask.name.lower() != "mask.png" for mask in masks.values()):
        frames = [file for file in frames if not file.name.lower().endswith("_mask.png")]
    if is_multi_illumination(frames):
        frames = _finest_level(frames)
    return [FrameFile(file, masks[file]) for file in _without_twins(frames)]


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
