"""MPI Sintel (Butler et al. 2012), with the scene split of Narihira et al. (2015)."""

from functools import partial
from pathlib import Path

from train.data.datasets.example import Example, Layered, find, require_one_size, visible
from unshade.errors import UnshadeError
from unshade.files import read_image

TEST_SCENES = frozenset(
    [
        "alley_2",
        "bamboo_2",
        "bandage_2",
        "cave_4",
        "market_5",
        "mountain_1",
        "shaman_3",
        "sleeping_2",
        "temple_3",
    ]
)


def sintel_examples(folder: Path) -> list[Example]:
    """One example a frame, or none if the layout is another.

    The official archives hold different scenes in each pass. Those that have both layers are read.
    """
    for name in ("albedo_noshadingtextures", "albedo"):  # the first was rendered to match the shading
        if frames := find(folder, f"{name}/*/frame_*.png", depth=3):
            albedo = frames[0].parents[1]
            beside = find(albedo.parent, "shading/*/*.png", depth=0)
            lit = {
                path.parent.name: path.parent for path in beside or find(folder, "shading/*/*.png", depth=3)
            }
            if not (scenes := lit.keys() & {path.parent.name for path in frames}):
                raise UnshadeError(
                    f"{folder} has Sintel's albedo but not its shading: unpack "
                    "MPI-Sintel-training_shading.zip into it too, and name the folder that holds both"
                )
            return [example for scene in sorted(scenes) for example in _scene(albedo / scene, lit[scene])]
    return []


def _scene(albedo: Path, shading: Path) -> list[Example]:
    # The two passes number their frames differently, so only their order pairs them.
    albedos, shadings = (visible(folder, folder.glob("*.png")) for folder in (albedo, shading))
    if len(albedos) != len(shadings):
        raise UnshadeError(
            f"{albedo} has {len(albedos)} frames and {shading} has {len(shadings)}: "
            "unpack both whole, or remove the scene"
        )
    scene = albedo.name
    return [
        Example(
            "sintel",
            f"{scene}/{a.stem}",
            scene,
            partial(_read, a, s),
            "test" if scene in TEST_SCENES else "train",
        )
        for a, s in zip(albedos, shadings, strict=True)
    ]


def _read(albedo: Path, shading: Path) -> Layered:
    reflectance, light = read_image(albedo), read_image(shading)
    require_one_size(albedo, reflectance, light)
    # The clean pass is not the product of the layers, so the image is made again.
    return Layered(reflectance * light, reflectance, light, reflectance.max(axis=2) > 0)
