"""Any folder of images with true layers, such as Bonneel et al.'s."""

import hashlib
from functools import partial
from pathlib import Path

from train.data.datasets.example import (
    NEARLY_BLACK,
    Example,
    Layered,
    require_one_size,
    shading_by_division,
)
from train.data.datasets.roles import files_by_role
from unshade.errors import UnshadeError
from unshade.files import read_image, read_mask
from unshade.image.colour import grey


def plain_examples(folder: Path, encoding: str | None = None) -> list[Example]:
    """Each needs a reflectance, and an image or a shading or both; a mask is optional."""
    found = files_by_role(folder)
    if not any("reflectance" in files for files in found.values()):
        raise UnshadeError(
            f"{folder} holds no data set with true layers: expected MIT Intrinsic, Sintel, CGIntrinsics, "
            "Hypersim, or files such as desk.png with desk_reflectance.png"
        )
    return [_example(name or folder.resolve().name, files, encoding) for name, files in sorted(found.items())]


def _example(name: str, files: dict[str, Path], encoding: str | None) -> Example:
    some_file = next(iter(files.values()))
    if "reflectance" not in files:
        raise UnshadeError(f"{some_file} has no reflectance: add {name}_reflectance, or move the file away")
    if not files.keys() & {"image", "shading"}:
        raise UnshadeError(f"{some_file} has neither an image nor a shading: add one, or move the file away")
    # Names such as 0001 recur between folders; the reflectance itself tells scenes apart.
    scene = hashlib.sha256(files["reflectance"].read_bytes()).hexdigest()[:16]
    photographs = (files["image"],) if "image" in files else ()
    return Example("folder", name, scene, partial(_read, files, encoding), photographs=photographs)


def _read(files: dict[str, Path], encoding: str | None) -> Layered:
    found = {role: read_mask(f) if role == "mask" else read_image(f, encoding) for role, f in files.items()}
    require_one_size(files["reflectance"], *found.values())
    reflectance = found["reflectance"]
    valid = (grey(reflectance) > NEARLY_BLACK) & found.get("mask", True)
    if "shading" not in found:
        return Layered(found["image"], reflectance, shading_by_division(found["image"], reflectance), valid)
    image = found.get("image", reflectance * found["shading"])
    return Layered(image, reflectance, found["shading"], valid)
