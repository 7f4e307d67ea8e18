"""Filling a snapshot: real scenes from a store, synthetic ones from the renderer or a data set."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from platformdirs import user_cache_path
from safetensors.numpy import save_file

from train.data.crops.windows import open_layers
from train.data.renders import RENDERS_VERSION, render_paths, render_set, rendered_files
from train.data.snapshot import RealScene, SyntheticScene, write_real_scene
from unshade.atomic import atomic_path
from unshade.cli.terminal import out, progress_bar
from unshade.errors import UnshadeError
from unshade.image.resize import shrink, shrink_mask
from unshade.render import load_renderer

if TYPE_CHECKING:
    from db import Scene, Store
    from train.data.datasets import Example

_HOLD_OUT_EVERY = 8
_MOST_HELD_OUT = 32


def real_if_any(scenes: list["Scene"]) -> list["Scene"]:
    return [scene for scene in scenes if not scene.virtual] or scenes


def require_scenes(store: "Store") -> list["Scene"]:
    """The accepted scenes, of which at least one must be there to train on."""
    accepted = store.accepted_scenes()
    if not accepted:
        raise UnshadeError(
            f"{store.path} has no accepted scene: add some with `capture scene` or `capture import`, "
            "or pass those in review with `curate review`"
        )
    if all(scene.split == "validation" for scene in real_if_any(accepted)):
        raise UnshadeError("every accepted scene is held out: accept another, or use `curate split`")
    return accepted


def freeze_real(store: "Store", accepted: list["Scene"], folder: Path) -> tuple[RealScene, ...]:
    scenes = real_if_any(accepted)
    if len(scenes) < len(accepted):
        out.print(f"Leaving out {len(accepted) - len(scenes)} virtual scene(s), as the store has real ones.")
    frozen = []
    with progress_bar() as bar:
        for number, scene in enumerate(bar.track(scenes, description="reading scenes")):
            path = folder / "real" / f"{number:06}.safetensors"
            frames, valid = zip(*map(store.prepared, scene.frames), strict=True)
            frozen.append(
                RealScene(
                    name=scene.name,
                    path=path,
                    held_out=scene.split == "validation",
                    linear=all(frame.linear for frame in scene.frames),
                    virtual=scene.virtual,
                    frames=tuple(frame.sha256 for frame in scene.frames),
                    levels=write_real_scene(path, list(frames), list(valid)),
                )
            )
    return tuple(frozen)


def own_renders(count: int) -> list[Path]:
    """Rendered once into the user's cache, for every later run to share."""
    return render_set(_render_cache(), count)


def require_own_renders(count: int) -> None:
    if all(path.exists() for path in render_paths(_render_cache(), count)):
        return
    try:
        load_renderer()
    except UnshadeError as error:
        raise UnshadeError(f"{error}, or bring renders with --synthetic or --snapshot") from error


def _render_cache() -> Path:
    return user_cache_path("unshade") / f"renders-{RENDERS_VERSION}"


def freeze_renders(files: list[Path], folder: Path) -> tuple[SyntheticScene, ...]:
    for file in files:
        open_layers(file)  # so that a damaged one is named now, not an hour into the run
    held_out = _held_out([file.name for file in files])
    return tuple(SyntheticScene(linked(f, folder / "synthetic" / f.name), f.name in held_out) for f in files)


def given_synthetic(source: Path, encoding: str | None) -> "list[Path] | list[Example]":
    """The files of a set from `train synth`, or else the examples of a set with true layers."""
    from train.data.datasets import layered_examples

    found = rendered_files(source) or layered_examples(source, encoding)
    if sum(not getattr(each, "held_out", False) for each in found) < 2:
        raise UnshadeError(f"--synthetic {source} needs two or more examples outside its test split")
    return found


def freeze_examples(examples: list["Example"], folder: Path, size: int) -> tuple[SyntheticScene, ...]:
    if tests := sum(example.held_out for example in examples):
        out.print(f"Leaving out {tests} synthetic image(s) of the set's standard test split.")
    examples = [example for example in examples if not example.held_out]
    # A set of one scene can only be split by image.
    by_scene = len({example.scene for example in examples}) > 1
    groups = [example.scene if by_scene else example.name for example in examples]
    held_out, frozen = _held_out(groups), []
    with progress_bar() as bar:
        for number, example in enumerate(bar.track(examples, description="reading the synthetic set")):
            layered, path = example.read(), folder / "synthetic" / f"{number:06}.safetensors"
            reflectance, shading = (
                shrink(x, size).clip(0, 1000) for x in (layered.reflectance, layered.shading)
            )
            layers = {
                "reflectance": np.array([reflectance], np.float16),
                "shading": np.array([shading], np.float16),
                "highlights": np.zeros((1, *shading.shape[:2]), np.float16),
                "valid": ~shrink_mask(~layered.valid, size),
            }
            with atomic_path(path) as scratch:
                save_file(layers, scratch)
            frozen.append(SyntheticScene(path, groups[number] in held_out, example.identifier))
    return tuple(frozen)


def linked(source: Path, target: Path) -> Path:
    """A hard link, which takes no space, or a copy where the file system allows none."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)
    return target


def _held_out(groups: list[str]) -> set[str]:
    """Fixed places in the order, so that a longer set holds out what a shorter one did."""
    return set(list(dict.fromkeys(groups))[1::_HOLD_OUT_EVERY][:_MOST_HELD_OUT])
