"""Filling a snapshot: real scenes from a store, synthetic ones from the renderer or a data set."""

import shutil
from dataclasses import replace
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from platformdirs import user_cache_path

from train.data.allowance import MOST_HELD_OUT, Allowance, held_out_renders, held_out_scenes, shuffled
from train.data.crops.windows import open_layers
from train.data.renders import RENDERS_VERSION, render_paths, render_set, rendered_files
from train.data.snapshot import RealScene, SyntheticScene, write_layers, write_real_scene
from unshade.atomic import atomic_path
from unshade.cli.terminal import out
from unshade.errors import UnshadeError
from unshade.image.resize import shrink, shrink_mask

if TYPE_CHECKING:
    from db import Scene, Store
    from train.data.datasets import Example

_MOST_HELD_OUT_REAL = 16


def real_if_any(scenes: list["Scene"]) -> list["Scene"]:
    return [scene for scene in scenes if not scene.virtual] or scenes


def require_scenes(store: "Store") -> list["Scene"]:
    """The accepted scenes, of which at least one must be there to train on."""
    accepted = store.accepted_scenes()
    if not accepted:
        raise UnshadeError(
            f"{store.path} has no accepted scene: add some with `capture scene` or `capture import`, "
            "or accept those that wait in `curate review`"
        )
    if all(scene.split == "validation" for scene in real_if_any(accepted)):
        raise UnshadeError(
            "every accepted scene is held out for validation, which leaves none to train on: "
            "accept another, or move one with `curate split`"
        )
    return accepted


def freeze_real(
    store: "Store", accepted: list["Scene"], folder: Path, allowance: Allowance
) -> tuple[RealScene, ...]:
    scenes = real_if_any(accepted)
    if len(scenes) < len(accepted):
        out.print(f"Leaving out {len(accepted) - len(scenes)} virtual scene(s), as the store has real ones.")
    numbered = shuffled(list(enumerate(scenes)), lambda entry: entry[1].name)
    training = [entry for entry in numbered if entry[1].split != "validation"][: allowance.most(1, 16)]
    held_out = [entry for entry in numbered if entry[1].split == "validation"][:_MOST_HELD_OUT_REAL]
    most_frames, frozen = allowance.most(4 / max(len(training), 1), 8), []
    for number, scene in allowance.copying(training, held_out, folder / "real", "the store's scenes"):
        path = folder / "real" / f"{number:06}.safetensors"
        chosen = scene.frames[:: -(-len(scene.frames) // most_frames)]
        frames, valid = zip(*map(store.prepared, chosen), strict=True)
        frozen.append(
            RealScene(
                name=scene.name,
                path=path,
                held_out=scene.split == "validation",
                linear=all(frame.linear for frame in chosen),
                virtual=scene.virtual,
                frames=tuple(frame.sha256 for frame in chosen),
                levels=write_real_scene(path, list(frames), list(valid)),
            )
        )
    trained = sum(len(scene.frames) for scene in frozen if not scene.held_out)
    _say_if_fewer(trained, sum(len(s.frames) for s in scenes if s.split != "validation"), "training frames")
    return tuple(sorted(frozen, key=lambda scene: scene.path))


def own_renders(allowance: Allowance) -> list[Path]:
    """Rendered once into the user's cache, for every later run to share."""
    return render_set(_render_cache(), allowance.renders, deadline=allowance.deadline)


def require_own_renders(count: int) -> None:
    if all(path.exists() for path in render_paths(_render_cache(), count)):
        return
    if not find_spec("numba"):
        raise UnshadeError(
            "rendering needs Numba: `pip install numba`, or bring renders with --synthetic or --snapshot"
        )


def _render_cache() -> Path:
    return user_cache_path("unshade") / f"renders-{RENDERS_VERSION}"


def freeze_renders(files: list[Path], folder: Path, allowance: Allowance) -> tuple[SyntheticScene, ...]:
    names, folder = held_out_renders([file.name for file in files]), folder / "synthetic"
    others = shuffled([file for file in files if file.name not in names], lambda file: file.name)
    held_out, frozen = [file for file in files if file.name in names], []
    # Linking takes no time, so the deadline does not apply.
    for file in replace(allowance, deadline=inf).copying(
        others[: allowance.most(8, 64)], held_out, folder, "the renders"
    ):
        open_layers(file)  # so that a damaged one is named now, not an hour into the run
        frozen.append(SyntheticScene(linked(file, folder / file.name), file.name in names))
    _say_if_fewer(len(frozen), len(files), "renders")
    return tuple(sorted(frozen, key=lambda scene: scene.path))


def given_synthetic(source: Path, encoding: str | None) -> "list[Path] | list[Example]":
    """The files of a set from `train synth`, or else the examples of a set with true layers."""
    from train.data.datasets import training_examples

    found = rendered_files(source) or training_examples(source, encoding)
    if len(found) < 2:
        raise UnshadeError(f"--synthetic {source} needs two or more examples that are not kept for testing")
    return found


def freeze_examples(
    examples: list["Example"], folder: Path, size: int, allowance: Allowance
) -> tuple[SyntheticScene, ...]:
    # A set of one scene can only be split by image.
    by_scene = len({example.scene for example in examples}) > 1
    groups = [example.scene if by_scene else example.name for example in examples]
    names, folder, frozen = held_out_scenes(groups), folder / "synthetic", []
    numbers = shuffled(range(len(examples)), lambda number: examples[number].name)
    training = [number for number in numbers if groups[number] not in names][: allowance.most(0.25, 32)]
    held_out = [number for number in numbers if groups[number] in names][:MOST_HELD_OUT]
    for number in allowance.copying(training, held_out, folder, "the synthetic set"):
        path = folder / f"{number:06}.safetensors"
        _write_example(examples[number], path, size)
        frozen.append(SyntheticScene(path, groups[number] in names, examples[number].identifier))
    offered = sum(group not in names for group in groups)
    _say_if_fewer(sum(not scene.held_out for scene in frozen), offered, "synthetic training images")
    return tuple(sorted(frozen, key=lambda scene: scene.path))


def _write_example(example: "Example", path: Path, size: int) -> None:
    """In the layout of a render that has one paint job and one light."""
    layered = example.read()
    reflectance, shading = (shrink(x, size).clip(0, 1000) for x in (layered.reflectance, layered.shading))
    layers = {
        "reflectance": np.array([reflectance], np.float16),
        "shading": np.array([shading], np.float16),
        "highlights": np.zeros((1, *shading.shape[:2]), np.float16),
        "valid": ~shrink_mask(~layered.valid, size),
    }
    write_layers(path, layers)


def _say_if_fewer(taken: int, offered: int, what: str) -> None:
    if taken < offered:
        out.print(
            f"Using {taken:,} of the {offered:,} {what}, which is what a run of this length has time for."
        )


def linked(source: Path, target: Path) -> Path:
    """A hard link, which takes no space, or a copy where the file system allows none."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        with atomic_path(target, durable=False) as scratch:
            shutil.copyfile(source, scratch)
    return target
