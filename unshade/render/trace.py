"""A stage through Mitsuba: what each pixel sees, and how each lamp lights it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from unshade.errors import UnshadeError
from unshade.render.denoise import SurfaceFilter
from unshade.render.scenes import Lamp, Stage
from unshade.render.shapes import Shape

_SAMPLERS: dict[int, dict[str, Any]] = {
    1: {"type": "multijitter", "jitter": False},  # through the pixel's centre
    4: {"type": "ldsampler"},  # whose numbers do not depend on how many an earlier path drew
    9: {"type": "multijitter"},
    16: {"type": "multijitter"},
}


@dataclass(frozen=True)
class Trace:
    objects: np.ndarray
    """(2H, 2W): the number of the object seen, from 1; 0 where there is none."""
    uv: np.ndarray
    """(2H, 2W, 2)."""
    shading: np.ndarray
    """(lights, H, W, 3), each with its bright parts near 1."""
    highlights: np.ndarray
    """(lights, H, W): what a glossy coat would add, in the units of `shading`."""
    valid: np.ndarray
    """(H, W): wholly covered by objects."""


def trace(stage: Stage, lamps: list[Lamp], size: tuple[int, int], rng: Generator) -> Trace:
    mi = load_renderer()
    meshes = [_mesh(mi, shape, number) for number, shape in enumerate(stage.objects, 1)]
    width, height = size

    def render(scene: Any, integrator: dict[str, Any], zoom: float, samples: int) -> np.ndarray:
        if integrator["type"] != "aov":  # random numbers follow the blocks, which would follow the threads
            integrator = integrator | {"block_size": 32}
        sensor = _sensor(mi, stage, round(width * zoom), round(height * zoom), samples)
        return np.nan_to_num(np.array(mi.render(scene, integrator=mi.load_dict(integrator), sensor=sensor)))

    def scene_of(colours: np.ndarray, lamp: Lamp | None = None) -> Any:
        for mesh, colour in zip(meshes, colours.tolist(), strict=True):
            diffuse = {"type": "diffuse", "reflectance": {"type": "rgb", "value": colour}}
            mesh.set_bsdf(mi.load_dict({"type": "twosided", "inner": diffuse}))
        lit = {"lamp": _emitter(mi, lamp)} if lamp else {}
        return mi.load_dict({"type": "scene", **{mesh.id(): mesh for mesh in meshes}, **lit}, optimize=False)

    colours = rng.uniform(0.3, 0.7, (len(meshes), 1)) * np.exp(rng.normal(0, 0.22, (len(meshes), 3)))
    unlit = scene_of(colours := colours.clip(0.05, 0.85))
    seen = render(unlit, {"type": "aov", "aovs": "u:uv,p:position,n:sh_normal,i:shape_index"}, 2, 1)
    albedo = render(unlit, {"type": "aov", "aovs": "a:albedo"}, 0.5, 4)
    numbers = np.array([0] + [int(shape.id()[6:]) for shape in unlit.shapes()])
    objects = numbers[seen[..., 8].round().astype(int)]
    towards_eye = _unit(stage.eye - seen[..., 2:5])
    normals = seen[..., 5:8] * np.sign((seen[..., 5:8] * towards_eye).sum(2, keepdims=True))
    position, normals, towards_eye = (_halved(x) for x in (seen[..., 2:5], normals, towards_eye))
    smooth = SurfaceFilter(position, normals, np.linalg.norm(stage.eye - stage.target) / max(size))
    gloss = rng.random(len(meshes) + 1).astype(np.float32)[objects[::2, ::2]]

    shadings, highlights = [], []
    for lamp in lamps:
        direct_only = {"type": "direct", "bsdf_samples": 0, "hide_emitters": True}
        # Under white paint the radiance is the shading.
        direct = render(
            scene_of(np.ones_like(colours), lamp), direct_only, 1, 9 if lamp.softness < 0.05 else 16
        )
        direct = smooth(direct[..., :1], passes=int(lamp.softness > 0.06) + int(lamp.softness > 0.3))
        scene = scene_of(colours, lamp)
        # Both share their random numbers, so the difference is the bounced light alone.
        paths = [
            render(scene, {"type": "path", "max_depth": d, "hide_emitters": True}, 0.5, 4) for d in (2, 4)
        ]
        bounced = cv2.resize(np.maximum(paths[1] - paths[0], 0) / np.maximum(albedo, 0.05), size)
        shading = direct + smooth(np.minimum(bounced, 3 * np.percentile(bounced, 98)), passes=5)
        shading[_halved(objects) == 0] = 0
        bright = max(float(np.percentile(shading[objects[::2, ::2] > 0], 95)), 1e-9)
        shadings.append(shading / bright)
        halfway = _unit(_unit(lamp.position - position) + towards_eye)
        sharpness = 1 / (0.003 + 0.08 * gloss**2 + 0.3 * lamp.softness**2)
        lobe = (halfway * normals).sum(2).clip(0, 1) ** sharpness * np.sqrt(sharpness) / 10
        highlights.append(direct[..., 0] * lobe / bright)
    valid = _halved(objects > 0) == 1
    return Trace(
        objects, seen[..., :2], np.array(shadings, np.float32), np.array(highlights, np.float32), valid
    )


def load_renderer() -> Any:
    try:
        import mitsuba

        # The one variant that needs neither LLVM nor CUDA.
        mitsuba.set_variant("scalar_rgb")
    except (ImportError, OSError) as error:
        raise UnshadeError(f"the renderer does not load ({error}): run `pip install mitsuba`") from error
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    return mitsuba


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _mesh(mi: Any, shape: Shape, number: int) -> Any:
    faces, count = [], 0
    for grid in shape:
        index = count + np.arange(grid.uv.size // 2).reshape(grid.uv.shape[:2])
        a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
        faces.append(np.stack([a, b, c, a, c, d], -1).ravel())
        count += index.size
    corners = np.concatenate(faces).astype(np.uint32)
    mesh = mi.Mesh("", count, len(corners) // 3, has_vertex_normals=True, has_vertex_texcoords=True)
    mesh.set_id(f"object{number}")
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = np.concatenate([grid.points.ravel() for grid in shape], dtype=np.float32)
    buffers["vertex_texcoords"] = np.concatenate([grid.uv.ravel() for grid in shape], dtype=np.float32)
    buffers["faces"] = corners
    buffers.update()
    return mesh


def _looking(mi: Any, origin: np.ndarray, target: np.ndarray) -> Any:
    return mi.ScalarTransform4f().look_at(origin.tolist(), target.tolist(), [0, 1, 0])


def _sensor(mi: Any, stage: Stage, width: int, height: int, samples: int) -> Any:
    return mi.load_dict(
        {
            "type": "perspective",
            "fov": stage.field_of_view,
            "fov_axis": "larger",
            "to_world": _looking(mi, stage.eye, stage.target),
            "film": {"type": "hdrfilm", "width": width, "height": height, "rfilter": {"type": "box"}},
            "sampler": _SAMPLERS[samples] | {"sample_count": samples},
        }
    )


def _emitter(mi: Any, lamp: Lamp) -> dict[str, Any]:
    half_width = lamp.softness * float(np.linalg.norm(lamp.position - lamp.target))
    return {
        "type": "rectangle",
        "to_world": _looking(mi, lamp.position, lamp.target).scale(half_width),
        "bsdf": {"type": "null"},
        "emitter": {"type": "area", "radiance": {"type": "rgb", "value": lamp.softness**-2}},
    }
