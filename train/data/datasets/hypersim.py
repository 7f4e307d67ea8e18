"""Hypersim (Roberts et al. 2021): linear HDR renders of rooms."""

import csv
from functools import partial
from pathlib import Path

import numpy as np

from train.data.datasets.example import Example, Layered, find, require, require_one_size
from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.image.levels import white_level

SPLIT_FILE = "metadata_images_split_scene_v1.csv"
NO_SPLIT = (
    f"Hypersim's official split is not in its download: copy {SPLIT_FILE} from evermotion_dataset/analysis "
    "in the repository apple/ml-hypersim to the data set's folder"
)
_PASSES = ("color", "diffuse_reflectance", "diffuse_illumination")
MIN_REFLECTANCE = 0.01
"""Glass and metal have less, and their illumination is noise."""
MAX_RESIDUAL = 0.25
"""The share of a pixel that may be gloss or emission, which neither layer holds."""


def hypersim_examples(folder: Path) -> list[Example]:
    """One example a frame, or none if the layout is another."""
    files = find(folder, "scene_cam_*_final_hdf5/frame.*.hdf5", depth=4)
    frames = {path.with_name(".".join(path.name.split(".")[:2])) for path in files}
    splits = _scene_splits(folder, files[0]) if files else {}
    return [_example(frame, splits) for frame in sorted(frames)]


def _scene_splits(folder: Path, frame: Path) -> dict[str, str]:
    """The official split, whose table may lie in `folder`, beside the scenes or in a clone of the toolkit."""
    places = [folder, *frame.absolute().parents[3:5]]
    tables = [place / below / SPLIT_FILE for place in places for below in (".", "analysis")]
    table = next(filter(Path.exists, tables), None)
    if table is None:
        return {}
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file)
            return {row["scene_name"]: part for row in rows if (part := row["split_partition_name"])}
    except (KeyError, UnicodeError, csv.Error) as error:
        raise UnshadeError(f"{table} is not Hypersim's table of its split: download it again") from error


def _example(frame: Path, splits: dict[str, str]) -> Example:
    files = [frame.with_name(f"{frame.name}.{name}.hdf5") for name in _PASSES]
    require(*files)
    scene = frame.absolute().parents[2].name
    camera = frame.parent.name.removeprefix("scene_").removesuffix("_final_hdf5")
    return Example(
        "hypersim", f"{scene}/{camera}/{frame.name}", scene, partial(_read, files), splits.get(scene)
    )


def _read(files: list[Path]) -> Layered:
    passes = [_read_pass(file) for file in files]
    require_one_size(files[0], *passes)
    finite = np.isfinite(np.sum(passes, axis=(0, 3)))
    image, reflectance, shading = (np.where(finite[..., None], np.maximum(x, 0), 0) for x in passes)
    diffuse = np.abs(grey(image - reflectance * shading)) <= MAX_RESIDUAL * grey(image)
    valid = finite & diffuse & (grey(reflectance) > MIN_REFLECTANCE)
    white = white_level(image, valid)
    return Layered(image / white, reflectance, shading / white, valid)


def _read_pass(path: Path) -> np.ndarray:
    import h5py

    try:
        with h5py.File(path) as file:
            return np.asarray(file["dataset"], np.float32)
    except (OSError, KeyError) as error:
        raise UnshadeError(f"{path} is not a whole Hypersim file: download it again") from error
