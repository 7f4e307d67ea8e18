"""The accepted scenes as plain folders, for another trainer or another store."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from curate.export.card import data_set_card
from curate.export.sheets import FORMAT, SHEET_NAME, FrameSheet, SceneSheet
from db import Frame, Scene, Store
from db.names import first_free
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError
from unshade.files import write_image, write_mask

# Not when a frame was shot: an export is often published.
_SHARED_SETTINGS = ("camera", "iso", "aperture", "shutter", "focal_length")
# Nearer to white than this, a PNG's reader would take a pixel for clipped.
_BRIGHTEST_IN_PNG = 0.99
_LONGEST_NAME = 48
_WORKERS = 4


def export(store: Store, folder: Path, image_format: str = "exr") -> list[Scene]:
    """Write what training would read: registered linear frames, masks and splits. Returns those scenes.

    `image_format` is "exr", which is exact, or "png", which is 16-bit and scaled to fit.
    """
    scenes = store.accepted_scenes()
    if not scenes:
        raise UnshadeError("no accepted scene to export: run `curate check`, then `curate review`")
    if folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise UnshadeError(
            f"{folder} is not an empty folder: give a new one, so that no older export mixes in"
        )
    folder.mkdir(parents=True, exist_ok=True)
    # Built out of sight, so that half an export never passes for a whole one.
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        _write_all(store, scenes, Path(scratch), image_format)
        for entry in sorted(Path(scratch).iterdir(), key=Path.is_file):
            entry.rename(folder / entry.name)
    return scenes


def _write_all(store: Store, scenes: list[Scene], root: Path, image_format: str) -> None:
    places = _places(scenes)
    with ThreadPoolExecutor(_WORKERS) as pool, progress_bar() as bar:
        written = pool.map(
            lambda s, place: _write_scene(store, s, root / place, image_format), scenes, places
        )
        sheets = list(bar.track(written, total=len(scenes), description="exporting"))
    listed = [{"folder": place, **asdict(sheet)} for place, sheet in zip(places, sheets, strict=True)]
    _write_json(root / "manifest.json", {"format": FORMAT, "encoding": "linear", "scenes": listed})
    (root / "README.md").write_text(data_set_card(sheets, image_format), encoding="utf-8")


def _places(scenes: list[Scene]) -> list[str]:
    """A folder for each, safe and distinct on any file system, whatever the scene is called."""
    places, taken = [], set[str]()
    for scene in scenes:
        plain = re.sub(r"[^\w-]+", "-", scene.name)[:_LONGEST_NAME].strip("-_") or "scene"
        name = first_free(plain, lambda name: name.casefold() in taken)
        taken.add(name.casefold())
        places.append(f"{scene.split}/{name}")
    return places


def _write_scene(store: Store, scene: Scene, folder: Path, image_format: str) -> SceneSheet:
    scale = 1.0
    if image_format == "png":
        scale = max(
            1.0, *(float(store.prepared(frame)[0].max()) / _BRIGHTEST_IN_PNG for frame in scene.frames)
        )
    listed = [_describe(scene, frame, f"{at:03}", image_format) for at, frame in enumerate(scene.frames)]
    for frame, entry in zip(scene.frames, listed, strict=True):
        pixels, valid = store.prepared(frame)
        write_image(folder / entry.image, pixels / scale)
        write_mask(folder / entry.mask, valid)
    sheet = SceneSheet(
        name=scene.name,
        split=scene.split or "train",
        virtual=scene.virtual,
        tags=list(scene.tags),
        width=valid.shape[1],
        height=valid.shape[0],
        scale=scale,
        frames=listed,
    )
    _write_json(folder / SHEET_NAME, asdict(sheet))
    return sheet


def _describe(scene: Scene, frame: Frame, stem: str, image_format: str) -> FrameSheet:
    return FrameSheet(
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
