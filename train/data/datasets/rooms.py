"""Views that were rendered under several lightings, with their true reflectance and a mask."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from train.data.datasets.example import find, require, require_one_size
from unshade.files import read_image, read_mask


@dataclass(frozen=True)
class RoomView:
    """A folder with 0.exr, 1.exr and so on, reflectance.exr and mask.png."""

    folder: Path
    lightings: tuple[Path, ...]

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def read(self) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The linear frames, the true reflectance, and where that is known."""
        frames = [read_image(path) for path in self.lightings]
        reflectance, valid = read_image(self.folder / "reflectance.exr"), read_mask(self.folder / "mask.png")
        require_one_size(self.folder, *frames, reflectance, valid)
        return frames, reflectance, valid


def room_views(folder: Path) -> list[RoomView]:
    """Every view, or none if the layout is another."""
    first_frames = find(folder, "0.exr", depth=1)
    if not any(path.with_name("reflectance.exr").exists() for path in first_frames):
        return []
    folders = sorted({path.parent for path in first_frames + find(folder, "reflectance.exr", depth=1)})
    last = max(int(path.stem) for view in folders for path in view.glob("*.exr") if path.stem.isdecimal())
    views = [RoomView(view, tuple(view / f"{number}.exr" for number in range(last + 1))) for view in folders]
    for view in views:
        require(*view.lightings, view.folder / "reflectance.exr", view.folder / "mask.png")
    return views
