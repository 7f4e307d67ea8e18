"""MIT Intrinsic Images (Grosse et al. 2009): linear 16-bit photographs of objects."""

from functools import partial
from pathlib import Path

from train.data.datasets.example import Example, Layered, find, require, require_one_size
from unshade.files import read_image, read_mask

_FILES = ("diffuse.png", "reflectance.png", "shading.png", "mask.png")


def mit_examples(folder: Path) -> list[Example]:
    """One example an object, or none if the layout is another."""
    found = find(folder, "diffuse.png", depth=3)
    if not any(path.with_name("reflectance.png").exists() for path in found):
        return []
    objects = sorted({path.parent for path in found + find(folder, "reflectance.png", depth=3)})
    return [_example(path) for path in objects]


def _example(folder: Path) -> Example:
    require(*(folder / name for name in _FILES))
    name = folder.resolve().name
    lights = tuple(sorted(folder.glob("light[0-9][0-9].png")))
    photographs = (*lights, folder / "diffuse.png", *folder.glob("original.png"))
    return Example("mit", name, name, partial(_read, folder), lights=lights, photographs=photographs)


def _read(folder: Path) -> Layered:
    image, reflectance, shading = (read_image(folder / name, "force-linear") for name in _FILES[:3])
    valid = read_mask(folder / "mask.png")
    require_one_size(folder, image, reflectance, shading, valid)
    return Layered(image, reflectance, shading, valid)
