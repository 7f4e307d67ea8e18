"""A folder of 3D models and textures to furnish scenes with.

Any OBJ, glTF or PLY model will do, and any JPEG or PNG. A Sweet Home 3D furniture library also says
what each model is and how large, so that beds stand in bedrooms at their real size.
"""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from unshade.errors import UnshadeError
from unshade.image.resize import shrink
from unshade.render.meshes import Mesh, Shape, fitted
from unshade.render.model_files import TEXTURE_SIDE, ModelFile, read_catalogue, read_shape
from unshade.render.patterns import log_uniform

_MODELS, _PICTURES = (".obj", ".glb", ".gltf", ".ply"), (".jpg", ".jpeg", ".png")
_CATALOGUE = "PluginFurnitureCatalog.properties"
_LARGEST_BYTES = 2_000_000
"""A model beyond this would take much of a view's time to trace."""


class Assets:
    """With no folder it is empty, and scenes make do with procedural shapes and patterns."""

    def __init__(self, folder: Path | None = None) -> None:
        files = sorted(folder.rglob("*")) if folder else []
        listed = [model for file in files if file.name == _CATALOGUE for model in read_catalogue(file)]
        known = {model.file for model in listed}
        loose = [ModelFile(file) for file in files if file.suffix.lower() in _MODELS and file not in known]
        self.models = [
            m for m in listed + loose if m.file.is_file() and m.file.stat().st_size < _LARGEST_BYTES
        ]
        # A library's PNG files are mostly the icons of its models.
        libraries = tuple(str(file.parent) for file in files if file.name == _CATALOGUE)
        skins = {model.file.parent for model in listed if model.label.startswith("characters")}
        pictures = [file for file in files if file.suffix.lower() in _PICTURES and file.parent not in skins]
        self._pictures = [p for p in pictures if p.suffix != ".png" or not str(p).startswith(libraries)]
        if folder and not self.models and not self._pictures:
            raise UnshadeError(
                f"{folder} holds no 3D models or textures: run `train assets {folder}` to get the free ones"
            )

    def model(
        self, rng: Generator, label: str, smallest: float, largest: float
    ) -> tuple[Shape, float] | None:
        """A model whose label matches the pattern, standing on the origin, and its lift.

        Its longest side is between the two sizes. One that no catalogue describes suits any request.
        """
        fitting = [
            m
            for m in self.models
            if not m.size or (smallest <= max(m.size) <= largest and re.search(label, m.label))
        ]
        if not fitting:
            return None
        model = fitting[rng.integers(len(fitting))]
        shape = [_coated(mesh, rng) for mesh in read_shape(model)]
        if not shape:
            return None
        return (shape if model.size else fitted(shape, log_uniform(rng, smallest, largest))), model.lift

    @cached_property
    def textures(self) -> dict[str, list[np.ndarray]]:
        """8-bit sRGB pictures, sorted by their looks into "wood", other "even" surfaces and "print"."""
        kinds: dict[str, dict[bytes, np.ndarray]] = {"wood": {}, "even": {}, "print": {}}
        for file in self._pictures:
            picture = (
                cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB)
                if file.stat().st_size
                else None
            )
            if picture is not None and min(picture.shape[:2]) >= 96:
                thumbnail = cv2.resize(picture, (8, 8), interpolation=cv2.INTER_AREA)
                kinds[_kind(picture, thumbnail)][thumbnail.tobytes()] = shrink(picture, TEXTURE_SIDE)
        every = [texture for found in kinds.values() for texture in found.values()]
        return {kind: list(found.values()) or every for kind, found in kinds.items()} if every else {}

    def texture(self, kind: str, rng: Generator) -> np.ndarray:
        return self.textures[kind][rng.integers(len(self.textures[kind]))]


def _kind(picture: np.ndarray, thumbnail: np.ndarray) -> str:
    if thumbnail.std((0, 1)).max() > 14:
        return "print"
    red, green, blue = thumbnail.mean((0, 1))
    across, down = (np.abs(np.diff(picture[..., 1].astype(int), axis=axis)).mean() + 1e-3 for axis in (1, 0))
    return "wood" if red > 1.04 * green > 1.1 * blue and abs(np.log(across / down)) > 0.3 else "even"


def _coated(mesh: Mesh, rng: Generator) -> Mesh:
    """With a gloss and a relief of its own, which models' files rarely give truly."""
    finish = mesh.material.finish
    glossy = finish in ("metal", "mirror") or (finish != "cloth" and rng.random() < 0.55)
    roughness = 0.01 if finish == "mirror" else log_uniform(rng, 0.06, 0.45) * glossy
    bump = 0 if glossy or rng.random() < 0.5 else log_uniform(rng, 0.03, 0.25)
    return replace(mesh, material=replace(mesh.material, roughness=roughness, bump=bump))
