"""Reading a 3D model, and a Sweet Home 3D library's catalogue of them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from unshade.errors import UnshadeError
from unshade.image.colour import srgb_to_linear
from unshade.image.resize import shrink
from unshade.render.meshes import Material, Mesh, Shape, fitted

TEXTURE_SIDE = 512
_CREASE = 0.8  # the cosine between two faces below which their edge stays sharp
_FINISHES = {
    "mirror": "mirror",
    "metal": "metal|chrom|steel|alumin|brass|iron|inox|argent",
    "leaf": "lea(f|ves)|foliage|feuille",
    "cloth": "fabric|cloth|sheet|mattress|cushion|pillow|blanket|quilt|curtain|towel",
}


@dataclass(frozen=True)
class ModelFile:
    file: Path
    label: str = ""
    """Its category and name, in lower case."""
    size: tuple[float, ...] | None = None
    lift: float = 0
    """How far above the floor it hangs."""
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)


def read_catalogue(file: Path) -> list[ModelFile]:
    rows: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)", file.read_text("latin-1"), re.MULTILINE):
        rows.setdefault(number, {})[key] = value.strip()
    return [
        ModelFile(
            file.parent / row["model"].lstrip("/"),
            f"{row['category']}: {row['name']}".lower(),
            tuple(float(row[side]) / 100 for side in ("width", "height", "depth")),
            float(row.get("elevation", 0)) / 100,
            tuple(map(float, row["modelRotation"].split())) if "modelRotation" in row else ModelFile.rotation,
        )
        for row in rows.values()
        if row.keys() >= {"model", "category", "name", "width", "height", "depth"}
    ]


@cache
def read_shape(model: ModelFile) -> Shape:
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
    return [m for m in fitted(meshes, model.size or 1.0) if m.material.finish != "glass"]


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
    picture = None if source.image is None else shrink(np.asarray(source.image.convert("RGB")), TEXTURE_SIDE)
    finish = "glass" if opacity < 0.7 else named[0] if named and picture is None else "modelled"
    # Such colours are chosen on a screen, and often between its linear and its encoded values.
    colour = 0.015 + 0.88 * srgb_to_linear(source.diffuse[:3] / 255) ** 0.75
    return Material(finish, colour=tuple(colour.tolist()), picture=picture)
