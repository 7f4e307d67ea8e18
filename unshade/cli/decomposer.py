"""From a file to its layers, with the settings that the `unshade` commands share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unshade.cli.startup import importing_torch
from unshade.errors import UnshadeError
from unshade.files import read_mask, read_photo
from unshade.layers import Layers
from unshade.methods import Method

if TYPE_CHECKING:
    from unshade.tappen import TappenOptions


def read_region(mask: Path, image: np.ndarray) -> np.ndarray:
    """The mask at the image's size. An empty one is refused."""
    inside = read_mask(mask, (image.shape[1], image.shape[0]))
    if not inside.any():
        raise UnshadeError(f"{mask}: this mask is all black. Paint it white on the part to be used.")
    return inside


@dataclass(frozen=True)
class Decomposer:
    """Reads and decomposes any number of photographs with one model."""

    method: Method = Method.NET
    model: Path | None = None
    encoding: str | None = None
    coloured: bool | None = None
    solver: bool | None = None
    device: str | None = None
    tappen: "TappenOptions | None" = None
    network: str | None = None
    encoder: str | None = None
    quick: bool = False

    def load(self) -> Callable[..., Layers]:
        """Load torch and the model, which takes a second the first time, and fails for a bad model.

        Call it before holding any pixels: importing torch keeps the callers' variables alive for good.
        """
        return _loaded(self)

    def decompose(self, image: np.ndarray, inside: np.ndarray | None) -> Layers:
        return self.load()(image, mask=inside)

    def read(self, path: Path, mask: Path | None = None) -> tuple[np.ndarray, np.ndarray | None]:
        """The image, and which of its pixels count: those that are opaque and inside `mask`."""
        photo = read_photo(path, self.encoding)
        try:
            inside = photo.valid & read_region(mask, photo.pixels) if mask else photo.valid
        except UnshadeError as error:
            raise UnshadeError(f"{path}: {error}") from None
        if not inside.any():
            where = f"wherever {mask} is white" if mask else "everywhere"
            raise UnshadeError(f"{path}: it is transparent {where}. Save it without an alpha channel.")
        return photo.pixels, None if inside.all() else inside


@lru_cache(maxsize=1)
def _loaded(decomposer: Decomposer) -> Callable[..., Layers]:
    with importing_torch():
        from unshade.decomposition import decompose
        from unshade.models.model import load_model

    if decomposer.method == Method.TAPPEN:
        from unshade.tappen.model import load_tappen

        load_tappen(decomposer.model)  # a bad one fails here, once, and not for each photograph
    model = None
    if decomposer.method == Method.NET:
        model = load_model(decomposer.model, decomposer.device, decomposer.network, decomposer.encoder)
        model = replace(model, quick=decomposer.quick)
    settings: dict[str, Any] = {
        "coloured": decomposer.coloured,
        "solver": decomposer.solver,
        "tappen": decomposer.tappen,
    }
    return partial(decompose, method=decomposer.method, model=model, **settings)


def check_same_size(path: Path, picture: np.ndarray, other_path: Path, other: np.ndarray) -> None:
    if picture.shape[:2] != other.shape[:2]:
        size, other_size = (f"{each.shape[1]} x {each.shape[0]}" for each in (picture, other))
        raise UnshadeError(f"{path} is {size} but {other_path} is {other_size}. Give them at one size.")
