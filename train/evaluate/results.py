"""Another tool's results, read from a folder as a row of the table."""

import re
from pathlib import Path

import cv2
import numpy as np

from train.data.datasets.example import shading_by_division
from train.data.datasets.roles import files_by_role, name_and_role
from train.evaluate.contenders import Contender
from train.evaluate.protocol import Case, Protocol, Trial, decoding
from unshade.errors import UnshadeError
from unshade.files import read_image
from unshade.image.colour import srgb_to_linear
from unshade.layers import Layers

_LAYERS = ("reflectance", "shading")


def results_contender(folder: Path, protocol: Protocol, encoding: str | None = None) -> Contender:
    """Every image must have a result, since a table over other cases would not compare."""
    files = _matched(folder, protocol)
    notes = {
        f"{folder}: it is not known whether its tool was trained on these cases. "
        f"Its files are {decoding(encoding)}."
    }

    def layers(name: str, image: np.ndarray) -> Layers:
        found = {}
        for layer, path in files[name].items():
            read = (
                _read_array(path, encoding) if path.suffix.lower() == ".npy" else read_image(path, encoding)
            )
            if read.shape != image.shape:
                notes.add(f"{folder}: results of another size were resampled to the protocol's.")
            found[layer] = _at_size(read, image, path)
        for layer, other in (_LAYERS, _LAYERS[::-1]):
            if layer not in found:
                notes.add(f"{folder}: where the {layer} is missing, it is the image divided by the {other}.")
                found[layer] = shading_by_division(image, found[other] / max(found[other].max(), 1e-20))
        return Layers(found["reflectance"], found["shading"])

    def answer(case: Case, trial: Trial) -> list[Layers]:
        return [layers(name, image) for name, image in zip(case.image_names, trial.images, strict=True)]

    return Contender(str(folder), answer, notes=lambda: sorted(notes))


def _read_array(path: Path, encoding: str | None) -> np.ndarray:
    """Linear (H, W, 3) from NumPy's file. As in untagged images, floats are linear and bytes are sRGB."""
    try:
        stored = np.squeeze(np.load(path, allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise UnshadeError(f"{path} is not a plain NumPy array: write it with numpy.save") from error
    if stored.ndim == 3 and stored.shape[2] != 3:
        stored = np.moveaxis(stored, 0, 2)
    if stored.ndim < 2 or stored.shape[2:] not in ((), (3,)) or not stored.size:
        raise UnshadeError(f"{path} is not one image: save it as (H, W), (H, W, 3) or (3, H, W)")
    if not (stored.dtype.kind == "f" or stored.dtype == np.uint8) or not np.isfinite(stored).all():
        raise UnshadeError(f"{path} must hold finite floats or uint8: convert it, and replace any NaN")
    is_bytes = stored.dtype == np.uint8
    values = np.atleast_3d(stored) * np.full(3, 1 / 255 if is_bytes else 1, np.float32)
    encoded = encoding == "force-srgb" or (is_bytes and encoding != "force-linear")
    return srgb_to_linear(values) if encoded else values.astype(np.float32)


def _matched(folder: Path, protocol: Protocol) -> dict[str, dict[str, Path]]:
    names = [name for case in protocol.cases for name in case.image_names]
    if not folder.is_dir():
        raise UnshadeError(f"{folder} is not a folder: give --results the folder that holds the layers")
    found: dict[str, dict[str, Path]] = {}
    for name, files in files_by_role(folder, arrays=True).items():
        for layer in files.keys() & set(_LAYERS):
            if (other := found.setdefault(_key(name), {}).setdefault(layer, files[layer])) != files[layer]:
                raise UnshadeError(f"{other} and {files[layer]} are both the {layer} of one image: keep one")
    keys = {name: _key(name_and_role(name)[0]) for name in names}
    if len(set(keys.values())) < len(names):
        raise UnshadeError("two of the images to score differ only in punctuation or suffix: rename one")
    if missing := [name for name, key in keys.items() if key not in found]:
        raise UnshadeError(
            f"{folder} has no result for {len(missing)} of {len(names)} images: "
            f"add {missing[0]}_reflectance.png (or .exr, .npy or _shading), and likewise the others. "
            f"{protocol.why_missing}".rstrip()
        )
    return {name: found[key] for name, key in keys.items()}


def _key(name: str) -> str:
    """Tools join the parts of a name in different ways, and name MIT's results after its input file."""
    return re.sub(r"[\W_]+", "/", name).strip("/").removesuffix("/diffuse")


def _at_size(layer: np.ndarray, image: np.ndarray, path: Path) -> np.ndarray:
    (height, width), (own_height, own_width) = image.shape[:2], layer.shape[:2]
    if abs(own_width * height / (own_height * width) - 1) > 0.02:
        raise UnshadeError(
            f"{path} is {own_width}x{own_height}, and its image {width}x{height}: save it uncropped"
        )
    return cv2.resize(layer, (width, height), interpolation=cv2.INTER_AREA)
