"""The accepted scenes as plain folders, for another trainer or another store."""

import json
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from curate.export.card import data_set_card
from db import Frame, Scene, Store, exported_names
from unshade.cli.terminal import progress_bar
from unshade.dataset.manifest import FORMAT, REFLECTANCE_STEM, SCENE_FILE, FrameEntry, SceneEntry
from unshade.errors import UnshadeError
from unshade.files import write_image, write_mask

if TYPE_CHECKING:
    from unshade.models.model import Model

# Not when a frame was shot: an export is often published.
_SHARED_SETTINGS = ("camera", "iso", "aperture", "shutter", "focal_length")
# Nearer to white than this, a PNG's reader would take a pixel for clipped.
_BRIGHTEST_IN_PNG = 0.99
_WORKERS = 4


def export(
    store: Store,
    folder: Path,
    image_format: str = "exr",
    reflectance: bool = False,
    device: str | None = None,
) -> list[Scene]:
    """Write what training would read: registered linear frames, masks and splits. Returns those scenes.

    `image_format` is "exr", which is exact, or "png", which is 16-bit and scaled to fit. With
    `reflectance`, each scene also gets the one that the shipped model finds from all its frames.
    """
    scenes = store.accepted_scenes()
    if not scenes:
        raise UnshadeError("no accepted scene to export: run `curate check`, then `curate review`")
    model = None
    if reflectance:
        from unshade.models.model import load_model

        model = load_model(device=device)
    with _appearing_whole(folder) as scratch:
        _write_all(store, scenes, scratch, image_format, model)
    return scenes


@contextmanager
def _appearing_whole(folder: Path) -> Iterator[Path]:
    """Build the export out of sight, so that half of one never passes for a whole one.

    That happens beside the folder or, if it exists and so may be a disk of its own, inside it. What
    a killed export left in either place is removed.
    """
    _require_empty(folder)
    beside = folder.parent / f".partial-{folder.name}"
    for stale in filter(Path.is_dir, [beside, *folder.glob(".partial-*")]):
        with _scratch(stale, folder):
            pass
    with _scratch(folder / ".partial-export" if folder.exists() else beside, folder) as scratch:
        yield scratch
        _require_empty(folder)
        folder.mkdir(exist_ok=True)
        for entry in sorted(scratch.iterdir(), key=Path.is_file):
            entry.rename(folder / entry.name)


@contextmanager
def _scratch(hidden: Path, folder: Path) -> Iterator[Path]:
    """A folder that no other export is using, and that is deleted afterwards."""
    lock = FileLock(hidden / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UnshadeError(f"another export is being written to {folder}: wait for it to finish") from None
    try:
        yield hidden / "data"
    finally:
        shutil.rmtree(hidden / "data", ignore_errors=True)
        lock.release()
        shutil.rmtree(hidden, ignore_errors=True)


def _require_empty(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise UnshadeError(
            f"{folder} is not an empty folder: give a new one, so that no older export mixes in"
        )


def _write_all(
    store: Store, scenes: list[Scene], root: Path, image_format: str, model: "Model | None"
) -> None:
    by_frame = exported_names(store.scenes())
    names = {scene.id: [PurePosixPath(by_frame[frame.id]) for frame in scene.frames] for scene in scenes}
    # The network takes every core, and much memory.
    one_network = Lock()

    def write(scene: Scene) -> SceneEntry:
        paths = names[scene.id]
        folder = root / paths[0].parent
        entry = _write_frames(store, scene, folder, [path.name for path in paths], image_format)
        if model:
            from curate.reflectance.scene import scene_reflectance

            name = f"{REFLECTANCE_STEM}.{image_format}"
            with one_network:
                write_image(folder / name, scene_reflectance(store, scene, model))
            entry = replace(entry, reflectance=name)
        _write_json(folder / SCENE_FILE, asdict(entry))
        return entry

    with ThreadPoolExecutor(_WORKERS) as pool, progress_bar() as bar:
        entries = list(bar.track(pool.map(write, scenes), total=len(scenes), description="Exporting"))
    listed = [
        {"folder": str(names[scene.id][0].parent), **asdict(entry)}
        for scene, entry in zip(scenes, entries, strict=True)
    ]
    _write_json(root / "manifest.json", {"format": FORMAT, "encoding": "linear", "scenes": listed})
    (root / "README.md").write_text(data_set_card(entries, image_format), encoding="utf-8")


def _write_frames(
    store: Store, scene: Scene, folder: Path, stems: list[str], image_format: str
) -> SceneEntry:
    scale = 1.0
    if image_format == "png":
        scale = max(
            1.0, *(float(store.prepared(frame)[0].max()) / _BRIGHTEST_IN_PNG for frame in scene.frames)
        )
    listed = [
        _describe(scene, frame, stem, image_format) for frame, stem in zip(scene.frames, stems, strict=True)
    ]
    for frame, entry in zip(scene.frames, listed, strict=True):
        pixels, valid = store.prepared(frame)
        write_image(folder / entry.image, pixels / scale)
        write_mask(folder / entry.mask, valid)
    return SceneEntry(
        name=scene.name,
        split=scene.split or "train",
        virtual=scene.virtual,
        tags=list(scene.tags),
        width=valid.shape[1],
        height=valid.shape[0],
        scale=scale,
        frames=listed,
    )


def _describe(scene: Scene, frame: Frame, stem: str, image_format: str) -> FrameEntry:
    return FrameEntry(
        name=frame.name,
        image=f"{stem}.{image_format}",
        mask=f"{stem}_mask.png",
        linear=frame.linear,
        registered=frame.registered,
        decided="accepted" in (frame.decision, scene.decision),
        light=frame.light,
        settings={name: frame.settings[name] for name in _SHARED_SETTINGS if name in frame.settings},
    )


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
