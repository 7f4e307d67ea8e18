"""CGIntrinsics (Li and Snavely 2018): gamma 2.2 images with linear albedo."""

from functools import partial
from pathlib import Path

from train.data.datasets.example import (
    NEARLY_BLACK,
    Example,
    Layered,
    find,
    require,
    require_one_size,
    shading_by_division,
    visible,
)
from unshade.files import read_image, read_mask
from unshade.image.colour import grey

GAMMA = 2.2


def cgintrinsics_examples(folder: Path) -> list[Example]:
    """One example an image, or none if the layout is another."""
    roots = [folder] if folder.resolve().name == "images" else find(folder, "images/")
    if not roots or not (any(roots[0].glob("*/*_albedo.png")) and any(roots[0].glob("*/*_mask.png"))):
        return []
    files = visible(roots[0], roots[0].glob("*/*.png"))
    images = {path.with_stem(path.stem.removesuffix("_albedo").removesuffix("_mask")) for path in files}
    return [_example(image) for image in sorted(images)]


def _example(image: Path) -> Example:
    files = [image.with_stem(image.stem + ending) for ending in ("", "_albedo", "_mask")]
    require(*files)
    scene = image.parent.name
    return Example("cgintrinsics", f"{scene}/{image.stem}", scene, partial(_read, *files))


def _read(image_file: Path, albedo_file: Path, mask_file: Path) -> Layered:
    image = read_image(image_file, "force-linear") ** GAMMA
    reflectance, mask = read_image(albedo_file, "force-linear"), read_mask(mask_file)
    require_one_size(image_file, image, reflectance, mask)
    valid = mask & (grey(reflectance) > NEARLY_BLACK) & (grey(image) > 0) & (image.max(axis=2) < 1)
    return Layered(image, reflectance, shading_by_division(image, reflectance), valid)
