"""A scenery through the ray tracer: what each pixel sees, and how each lamp lights it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from unshade.render.light.bounce import scattered
from unshade.render.light.direct import shadowed
from unshade.render.light.surfaces import Geometry, Points
from unshade.render.light.view import SampledView, sky_light
from unshade.render.paints.finishes import Canvas
from unshade.render.scenery import Lamp, Scenery, Viewpoint

_TRIES = 8
_PROBE = (32, 24)


@dataclass(frozen=True)
class Trace:
    """Any paint job times any mix of the lamps is a picture. Each lamp's bright parts are near 1."""

    reflectance: np.ndarray
    """(paints, H, W, 3)."""
    shading: np.ndarray
    """(lamps, H, W, 3), with the light that bounces off the first paint job."""
    direct: np.ndarray
    """(lamps, H, W): the part of `shading` that has not bounced."""
    rebounce: np.ndarray
    """(paints, lamps, H / 4, W / 4, 3): the factor on the rest under each paint job."""
    highlights: np.ndarray
    """(lamps, H, W): what glossy coats add, in the units of `shading`."""
    valid: np.ndarray
    """(H, W): wholly covered by surfaces that have a reflectance, unlike the sky or a mirror."""
    cover: np.ndarray
    """(H, W): the share of each pixel that shows an object."""
    outside: np.ndarray
    """(lamps,): the brightness of the rest."""
    daylight: np.ndarray
    """(lamps,): whether each is the sun or the sky."""


def trace(
    scenery: Scenery,
    size: tuple[int, int],
    lamps: int,
    paints: list[Callable[[Canvas], tuple[np.ndarray, np.ndarray]]],
    seed: int,
) -> Trace:
    """Each of `paints` gives a picture (2H, 2W, 3) of reflectance, and each material's mean colour."""
    rng, geometry = np.random.default_rng([seed, 2]), Geometry(scenery.objects)
    camera, probe = _clear_camera(scenery, geometry, rng)
    lightings = [_useful_lamp(scenery, geometry, camera, probe, n, rng) for n in range(lamps)]
    view = SampledView(geometry, camera, size, np.random.default_rng([seed, 3]))
    pictures, colours = zip(*(paint(view.canvas) for paint in paints), strict=True)
    direct, highlights = (np.array(x) for x in zip(*map(view.lit_by, lightings), strict=True))
    bounced, mirrored, rebounce = view.bounced(lightings, colours)

    # Bare metal and mirrors show the room in their own colour, where a coat adds a white sheen.
    metal, mirror = (view.share(lambda m, name=name: m.finish == name) for name in ("metal", "mirror"))
    shine = (0.65 * metal + mirror) * (mirrored + 4 * highlights)
    matte, cover = 1 - 0.75 * metal - mirror, view.share(lambda m: m.finish != "none")
    direct = direct * matte + shine
    for layer, lamp in zip(direct, lightings, strict=True):
        layer += view.glow(lamp)
    highlights = (highlights + view.sheen * mirrored) * (1 - metal - mirror)
    shading = (direct[:, None] + bounced * matte).transpose(0, 2, 3, 1) / np.maximum(cover, 0.25)[..., None]
    covered = shading[:, cover > 0].mean(2) if cover.any() else np.ones((lamps, 1))
    scale = 1 / np.maximum(np.percentile(covered, 95, axis=1), 1e-9).astype(np.float32)
    return Trace(
        np.array([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures]),
        shading * scale[:, None, None, None],
        direct / np.maximum(cover, 0.25) * scale[:, None, None],
        rebounce,
        highlights * scale[:, None, None],
        (cover == 1) & (mirror == 0),
        cover,
        np.array([lamp.outside + sky_light(lamp, camera) for lamp in lightings], np.float32) * scale,
        np.array([lamp.kind in ("window", "sun") for lamp in lightings]),
    )


def _clear_camera(scenery: Scenery, geometry: Geometry, rng: Generator) -> tuple[Viewpoint, Points]:
    """A camera that does not stare at something right in front of it, if a few tries find one."""
    for _ in range(_TRIES):
        camera = scenery.camera(rng)
        probe, _ = geometry.seen(camera, *_PROBE)
        near = np.linalg.norm(probe.position.T - camera.eye, axis=1) < scenery.clearance
        varied = np.bincount(probe.material).max() < 0.65 * len(near)
        if not scenery.clearance or (varied and (near & (probe.material > 0)).mean() < 0.1):
            break
    return camera, probe


def _useful_lamp(
    scenery: Scenery, geometry: Geometry, camera: Viewpoint, probe: Points, number: int, rng: Generator
) -> Lamp:
    """A lamp that is not shut in a cupboard. Its light may reach the view by a bounce."""
    spot = rng.random((2, len(probe.material)), np.float32)
    around = geometry.cast(probe.position, scattered(probe.normal, spot), probe.material > 0)
    for _ in range(_TRIES):
        lamp = scenery.lamp(rng, camera, number)
        lit = [shadowed(geometry.bvh, lamp.emitters[0], points, spot)[1] > 0 for points in (probe, around)]
        if np.sum(lit) > 0.03 * np.count_nonzero(probe.material):
            break
    return lamp
