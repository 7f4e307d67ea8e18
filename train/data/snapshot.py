"""What a run trains on, frozen in a folder that needs no store, decoder or renderer to read.

A real scene is one file. For each level of detail, which halves the one before, it holds
`frames<level>` (N, H, W, 3) as linear float16 with each frame's white at 1, `valid<level>`
(N, H, W), and `lit<level>` (H, W). Synthetic files are as `train.data.renders` describes.
"""

import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, TypeAdapter
from safetensors.numpy import save

from unshade.atomic import atomic_path
from unshade.errors import UnshadeError
from unshade.image.levels import white_level
from unshade.image.resize import shrink, shrink_mask
from unshade.metrics import lit_everywhere

MANIFEST = "snapshot.json"
FORMAT = 1
"""Of a snapshot and of a pack. One that does not state its format is of format 1."""
_SMALLEST_LEVEL = 100

StoredPath = Annotated[Path, PlainSerializer(Path.as_posix)]


@dataclass(frozen=True)
class RealScene:
    name: str
    path: StoredPath
    held_out: bool
    linear: bool
    """Whether its frames may be added to make new lightings."""
    virtual: bool
    frames: tuple[str, ...]
    """The hash of each original."""
    levels: int


@dataclass(frozen=True)
class SyntheticScene:
    path: StoredPath
    held_out: bool
    identifier: str | None = None
    """Set for a public data set's scenes, as `ModelCard.trained_on` lists them."""


@dataclass(frozen=True)
class Snapshot:
    working_side: int
    real: tuple[RealScene, ...]
    synthetic: tuple[SyntheticScene, ...]
    format: int = FORMAT

    def real_scenes(self, *, held_out: bool) -> list[RealScene]:
        return [scene for scene in self.real if scene.held_out == held_out]

    def synthetic_files(self, *, held_out: bool) -> list[Path]:
        return [scene.path for scene in self.synthetic if scene.held_out == held_out]

    def files(self) -> list[Path]:
        return [scene.path for scene in self.real] + [scene.path for scene in self.synthetic]

    def manifest(self) -> bytes:
        return TypeAdapter(Snapshot).dump_json(self.inside(Path()), indent=1)

    def save(self, folder: Path) -> None:
        with atomic_path(folder / MANIFEST) as scratch:
            scratch.write_bytes(self.manifest())

    @staticmethod
    def load(source: Path | zipfile.Path) -> "Snapshot":
        """From a folder, or from a pack, whose files are then still to be unpacked."""
        try:
            stored = json.loads((source / MANIFEST).read_bytes())
            if stored.get("format", 1) <= FORMAT:
                snapshot = TypeAdapter(Snapshot).validate_python(stored)
                return snapshot.inside(source if isinstance(source, Path) else Path())
        except (OSError, ValueError, TypeError, AttributeError, zipfile.BadZipFile) as error:
            raise UnshadeError(
                f"{source} is damaged or is not a snapshot: name a run's `snapshot` folder, or a pack"
            ) from error
        raise UnshadeError(f"{source} was made by a newer unshade: upgrade to train on it")

    def inside(self, folder: Path) -> "Snapshot":
        """The same files, under another folder."""
        real = tuple(replace(s, path=folder / "real" / _name(s.path)) for s in self.real)
        synthetic = tuple(replace(s, path=folder / "synthetic" / _name(s.path)) for s in self.synthetic)
        return replace(self, real=real, synthetic=synthetic)


def _name(path: Path) -> str:
    """Earlier manifests from Windows have backslashes, and this class splits at both kinds of slash."""
    return PureWindowsPath(path).name


def write_layers(path: Path, layers: dict[str, np.ndarray]) -> None:
    """Python does the writing, because safetensors' own error would not show that the disk is full."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(save({name: np.ascontiguousarray(layer) for name, layer in layers.items()}))


def write_real_scene(path: Path, frames: list[np.ndarray], valid: list[np.ndarray]) -> int:
    """Write registered linear frames with their masks, and return the number of levels."""
    frames = [np.clip(f / np.float32(white_level(f, v)), 0, 1000) for f, v in zip(frames, valid, strict=True)]
    layers: dict[str, np.ndarray] = {}
    level = 0
    while True:
        layers[f"frames{level}"] = np.array(frames, np.float16)
        layers[f"valid{level}"] = np.array(valid)
        layers[f"lit{level}"] = lit_everywhere(frames, np.array(valid))
        level += 1
        if min(valid[0].shape) < 2 * _SMALLEST_LEVEL:
            break
        half = max(valid[0].shape) // 2
        frames, valid = [shrink(f, half) for f in frames], [~shrink_mask(~v, half) for v in valid]
    write_layers(path, layers)
    return level
