"""Weiss's estimate for a stored scene: layers with no training at all."""

from pathlib import Path

import numpy as np

from db import Store
from train.evaluate.scenes import read_scene
from unshade.cli.paths import distinct_names, refuse_overwriting
from unshade.errors import UnshadeError
from unshade.files import write_image
from unshade.weiss import weiss_reflectance


def save_weiss_layers(store: Store, name: str, out: Path, overwrite: bool = False) -> Path:
    """Write the scene's reflectance, and each frame's shading under it. Returns a picture to look at."""
    wanted = store.scene(name)
    scene = next((scene for scene in store.accepted_scenes() if scene.id == wanted.id), None)
    if scene is None:
        raise UnshadeError(
            f"scene {name!r} lacks two accepted frames: see `curate list`, then `curate accept`"
        )
    files = [Path(Path(frame.name).name) for frame in scene.frames]
    shadings = [out / f"{stem}_shading.exr" for stem in distinct_names(files, [Path(f.stem) for f in files])]
    layer, picture = out / "reflectance.exr", out / "reflectance_srgb.png"
    refuse_overwriting([layer, picture, *shadings], set(), overwrite)
    frames, valid = read_scene(store, scene)
    reflectance = weiss_reflectance(frames, valid)
    write_image(layer, reflectance)
    write_image(picture, reflectance, "srgb")
    for frame, path in zip(frames, shadings, strict=True):
        write_image(path, np.divide(frame, reflectance, out=np.zeros_like(frame), where=reflectance > 0))
    return picture
