"""A synthetic set on disk: one file for each traced view, with several lights and paint jobs.

A file holds the fields of `unshade.render.light.trace.Trace`, with floats as float16. Only `reflectance`,
`shading`, `highlights` and `valid` must be there, as in a set with true layers from elsewhere.
"""

import time
from math import inf
from pathlib import Path

import numpy as np

from train.data.snapshot import write_layers
from unshade.cli.terminal import out, progress_bar
from unshade.render import Assets, trace_scene

RENDERS_VERSION = 3
"""Raise it when the renderer changes, so that cached renders are made again."""
SIZE = (432, 288)
LIGHTS = 4
PAINTS = 6
SCENES_PER_SEED = 1_000_000


def render_set(
    folder: Path,
    count: int,
    seed: int = 0,
    deadline: float = inf,
    assets: Assets | None = None,
    kind: str | None = None,
) -> list[Path]:
    """The first `count` scenes of `seed`, rendering only those that `folder` lacks, until the `deadline`."""
    paths = render_paths(folder, count, seed)
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    if missing:
        out.print(f"Rendering {len(missing)} scene(s) into {folder}, at about two seconds each.")
    with progress_bar() as bar:
        for index in bar.track(missing, description="rendering"):
            if index >= 2 and time.monotonic() > deadline:
                return [path for path in paths if path.exists()]
            # Scene numbers below a million are left to the virtual camera.
            scene = (seed + 1) * SCENES_PER_SEED + index
            traced = trace_scene(scene, size=SIZE, lights=LIGHTS, paints=PAINTS, kind=kind, assets=assets)
            write_layers(paths[index], {name: _stored(layer) for name, layer in vars(traced).items()})
    return paths


def render_paths(folder: Path, count: int, seed: int = 0) -> list[Path]:
    return [folder / f"render-{seed}-{index:06}.safetensors" for index in range(count)]


def rendered_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("render-*.safetensors"))


def _stored(layer: np.ndarray) -> np.ndarray:
    if layer.dtype == bool:
        return layer
    return np.ascontiguousarray(np.nan_to_num(layer).clip(0, 1000), np.float16)
