"""A synthetic set on disk: one file for each traced scene, with several lights and paint jobs.

A file holds `reflectance` (paints, H, W, 3), `shading` (lights, H, W, 3) and `highlights`
(lights, H, W) as linear float16, and `valid` (H, W). Any paint times any mix of lights is an image.
"""

import time
from math import inf
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from unshade.atomic import atomic_path
from unshade.cli.terminal import out, progress_bar

RENDERS_VERSION = 1
"""Raise it when the renderer changes, so that cached renders are made again."""
SIDE = 256
LIGHTS = 3
PAINTS = 8
SCENES_PER_SEED = 1_000_000


def render_set(folder: Path, count: int, seed: int = 0, deadline: float = inf) -> list[Path]:
    """The first `count` scenes of `seed`, rendering only those that `folder` lacks, until the `deadline`."""
    paths = render_paths(folder, count, seed)
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    if missing:
        out.print(f"Rendering {len(missing)} scene(s) into {folder}, at a few seconds each.")
    with progress_bar() as bar:
        for index in bar.track(missing, description="rendering"):
            if index >= 2 and time.monotonic() > deadline:
                return [path for path in paths if path.exists()]
            # Scene numbers below a million are left to the virtual camera.
            layers = _rendered((seed + 1) * SCENES_PER_SEED + index)
            with atomic_path(paths[index]) as scratch:
                save_file(layers, scratch)
    return paths


def render_paths(folder: Path, count: int, seed: int = 0) -> list[Path]:
    return [folder / f"render-{seed}-{index:06}.safetensors" for index in range(count)]


def rendered_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("render-*.safetensors"))


def _rendered(scene: int) -> dict[str, np.ndarray]:
    from unshade.render import paint, trace_scene

    traced = trace_scene(scene, size=(SIDE, SIDE), lights=LIGHTS)
    rng = np.random.default_rng([scene, 1])
    return {
        "reflectance": np.array([paint(traced, rng) for _ in range(PAINTS)], np.float16),
        "shading": traced.shading.clip(0, 1000).astype(np.float16),
        "highlights": traced.highlights.clip(0, 1000).astype(np.float16),
        "valid": traced.valid,
    }
