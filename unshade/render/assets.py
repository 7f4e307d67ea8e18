"""A folder of 3D models and textures to furnish scenes with.

Any OBJ, glTF or PLY model will do, and any JPEG or PNG. A Sweet Home 3D furniture library also says
what each model is and how large, so that beds stand in bedrooms at their real size.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from unshade.errors import UnshadeError
from unshade.image.colour import srgb_to_linear
from unshade.image.resize import shrink
from unshade.render.meshes import Material, Mesh, Shape, fitted, placed
from unshade.render.patterns import log_uniform

_MODELS, _PICTURES = (".obj", ".glb", ".gltf", ".ply"), (".jpg", ".jpeg", ".png")
_CATALOGUE = "PluginFurnitureCatalog.properties"
_LARGEST_BYTES = 2_000_000
"""A model beyond this would take much of a view's time to trace."""
_TEXTURE_SIDE = 512
_CREASE = 0.8  # the cosine between two faces below which their edge stays sharp
_FINISHES = {
    "mirror": "mirror",
    "metal": "metal|chrom|steel|alumin|brass|iron|inox|argent",
    "leaf": "lea(f|ves)|foliage|feuille",
    "cloth": "fabric|cloth|sheet|mattress|cushion|pillow|blanket|quilt|curtain|towel",
}


@dataclass(frozen=True)
class Model:
    file: Path
    label: str = ""
    """Its category and name, in lower case."""
    size: tuple[float, ...] | None = None
    lift: float = 0
    """How far above the floor it hangs."""
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)


class Assets:
    """With no folder it is empty, and scenes make do with procedural shapes and patterns."""

    def __init__(self, folder: Path | None = None) -> None:
        files = sorted(folder.rglob("*")) if folder else []
        listed = [model for file in files if file.name == _CATALOGUE for model in _catalogue(file)]
        known = {model.file for model in listed}
        loose = [Model(file) for file in files if file.suffix.lower() in _MODELS and file not in known]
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
        shape = [_coated(mesh, rng) for mesh in _shape(model)]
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
                kinds[_kind(picture, thumbnail)][thumbnail.tobytes()] = shrink(picture, _TEXTURE_SIDE)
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


def _catalogue(file: Path) -> list[Model]:
    rows: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)", file.read_text("latin-1"), re.MULTILINE):
        rows.setdefault(number, {})[key] = value.strip()
    return [
        Model(
            file.parent / row["model"].lstrip("/"),
            f"{row['category']}: {row['name']}".lower(),
            tuple(float(row[side]) / 100 for side in ("width", "height", "depth")),
            float(row.get("elevation", 0)) / 100,
            tuple(map(float, row["modelRotation"].split())) if "modelRotation" in row else Model.rotation,
        )
        for row in rows.values()
        if row.keys() >= {"model", "category", "name", "width", "height", "depth"}
    ]


@cache
def _shape(model: Model) -> Shape:
    import trimesh

    try:
        parts = trimesh.load_scene(model.file, process=False).dump()
    except Exception as error:  # each of its readers has errors of its own
        raise UnshadeError(f"{model.file} cannot be read as a 3D model ({error}): remove it") from error
    rotation = np.reshape(model.rotation, (3, 3))
    meshes = [_mesh(part, rotation) for part in parts if len(getattr(part, "faces", ()))]
    if not meshes:
        return []
    # Glass is left out, since the tracer lets no light through a surface.
    return [m for m in placed(fitted(meshes, model.size or 1.0)) if m.material.finish != "glass"]


def _mesh(part: Any, rotation: np.ndarray) -> Mesh:
    uv = getattr(part.visual, "uv", None)
    uv = np.zeros((len(part.vertices), 2)) if uv is None else uv
    _, places = np.unique(np.hstack([part.vertices, uv]), axis=0, return_inverse=True)
    corners = part.faces.ravel()
    groups = _smoothing_groups(places[corners], part.face_normals.repeat(3, 0), part.area_faces.repeat(3))
    _, first, faces = np.unique(groups, return_index=True, return_inverse=True)
    points, faces = part.vertices[corners[first]] @ rotation.T, faces.reshape(-1, 3).astype(np.int32)
    return Mesh(
        points, np.asarray(uv[corners[first]]), faces, _material(getattr(part.visual, "material", None))
    )


def _smoothing_groups(places: np.ndarray, normals: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """A number for each corner of each face, shared by the corners that meet with no crease between."""
    groups, waiting = np.arange(len(places)), np.argsort(areas)
    for _ in range(3):
        leaders = np.zeros(places.max() + 1, int)
        leaders[places[waiting]] = waiting  # the largest face at each place comes last, and wins
        leader = leaders[places[waiting]]
        alike = (normals[waiting] * normals[leader]).sum(1) > _CREASE
        groups[waiting[alike]] = leader[alike]
        waiting = waiting[~alike]
    return groups


def _material(source: Any) -> Material:
    if source is None:
        return Material("furniture")
    name = str(source.name).lower()
    source = source.to_simple() if hasattr(source, "to_simple") else source
    opacity = np.asarray(source.kwargs.get("d", 1), float).min()
    named = [finish for finish, words in _FINISHES.items() if re.search(words, name)]
    picture = None if source.image is None else shrink(np.asarray(source.image.convert("RGB")), _TEXTURE_SIDE)
    finish = "glass" if opacity < 0.7 else named[0] if named and picture is None else "modelled"
    # Such colours are chosen on a screen, and often between its linear and its encoded values.
    colour = 0.015 + 0.88 * srgb_to_linear(source.diffuse[:3] / 255) ** 0.75
    return Material(finish, colour=tuple(colour.tolist()), picture=picture)


def _coated(mesh: Mesh, rng: Generator) -> Mesh:
    """With a gloss and a relief of its own, which models' files rarely give truly."""
    finish = mesh.material.finish
    glossy = finish in ("metal", "mirror") or (finish != "cloth" and rng.random() < 0.55)
    roughness = 0.01 if finish == "mirror" else log_uniform(rng, 0.06, 0.45) * glossy
    bump = 0 if glossy or rng.random() < 0.5 else log_uniform(rng, 0.03, 0.25)
    return replace(mesh, material=replace(mesh.material, roughness=roughness, bump=bump))
