"""A PyTorch `Dataset` over an export."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from unshade.dataset.manifest import SCENE_FILE, SceneEntry, read_scene_entry
from unshade.errors import UnshadeError
from unshade.files import read_image, read_mask

Sample = dict[str, Any]


class SceneDataset(Dataset[Sample]):
    """The scenes of a folder that `curate export` wrote. Each item is a dictionary:

        name         the scene's name
        frames       float32 (N, 3, H, W): linear and registered
        masks        bool (N, 1, H, W): true where a frame is to be trusted
        reflectance  float32 (3, H, W): only if the export was made with --reflectance

    `split` is "train", "validation" or "all". Scenes differ in size and in their number of frames, so
    to batch them give `frames`, a number of frames to draw at random, and `crop`, the side of a random
    square. Both draw from torch's generator. Virtual scenes are left out of an export that also has
    real ones, unless `virtual` is true.
    """

    def __init__(
        self,
        folder: str | Path,
        split: str = "train",
        *,
        frames: int | None = None,
        crop: int | None = None,
        virtual: bool = False,
    ) -> None:
        if split not in ("train", "validation", "all"):
            raise UnshadeError(f"there is no split called {split!r}. Give 'train', 'validation' or 'all'.")
        if any(number is not None and number < 1 for number in (frames, crop)):
            raise UnshadeError("frames and crop must be at least 1.")
        everything = _find_scenes(Path(folder))
        keep_virtual = virtual or all(scene.virtual for _, scene in everything)
        self.scenes = [
            (path, scene)
            for path, scene in everything
            if split in (scene.split, "all") and (keep_virtual or not scene.virtual)
        ]
        if not self.scenes:
            kind = "scene" if keep_virtual else "real scene"
            raise UnshadeError(f"{folder} has no {kind} in its {split} split. Give another split, or 'all'.")
        for path, scene in self.scenes:
            _require_enough(path, scene, frames or 0, crop or 0)
        self.frames, self.crop = frames, crop

    def __len__(self) -> int:
        return len(self.scenes)

    def __getitem__(self, index: int) -> Sample:
        folder, scene = self.scenes[index]
        chosen = scene.frames
        if self.frames:
            chosen = [chosen[at] for at in torch.randperm(len(chosen))[: self.frames]]
        window = tuple(_random_span(length, self.crop) for length in (scene.height, scene.width))

        def pixels(name: str) -> np.ndarray:
            return read_image(folder / name)[window].transpose(2, 0, 1)

        arrays = {
            "frames": np.stack([pixels(frame.image) for frame in chosen]) * np.float32(scene.scale),
            "masks": np.stack([read_mask(folder / frame.mask)[window] for frame in chosen])[:, None],
        }
        if scene.reflectance:
            arrays["reflectance"] = pixels(scene.reflectance)
        tensors = {key: torch.from_numpy(np.ascontiguousarray(array)) for key, array in arrays.items()}
        return {"name": scene.name, **tensors}


def _find_scenes(folder: Path) -> list[tuple[Path, SceneEntry]]:
    folders = sorted(path.parent for path in folder.glob(f"[!.]*/*/{SCENE_FILE}"))
    scenes = [(path, scene) for path in folders if (scene := read_scene_entry(path))]
    if not scenes:
        raise UnshadeError(f"{folder} holds no exported scenes. Give the folder that `curate export` wrote.")
    return scenes


def _require_enough(path: Path, scene: SceneEntry, frames: int, crop: int) -> None:
    if frames > len(scene.frames):
        raise UnshadeError(f"{path} has only {len(scene.frames)} frames. Ask for fewer than {frames}.")
    if crop > min(scene.width, scene.height):
        raise UnshadeError(
            f"{path} is only {scene.width} x {scene.height}. Ask for a smaller crop than {crop}."
        )


def _random_span(length: int, side: int | None) -> slice:
    if not side:
        return slice(None)
    start = int(torch.randint(length - side + 1, ()))
    return slice(start, start + side)
