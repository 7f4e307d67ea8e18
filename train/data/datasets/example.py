"""What every reader of true layers returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unshade.errors import UnshadeError

NEARLY_BLACK = 1e-3
"""A reflectance below this hides the shading on it."""


@dataclass(frozen=True)
class Layered:
    """A linear float32 image with its true layers, whose product matches it up to scale."""

    image: np.ndarray
    """(H, W, 3)."""
    reflectance: np.ndarray
    """(H, W, 3)."""
    shading: np.ndarray
    """(H, W, 3), coloured where the set's is."""
    valid: np.ndarray
    """(H, W) bool: where the layers can be trusted."""


@dataclass(frozen=True)
class Example:
    """One image of a set, not yet read. It can be pickled for a worker."""

    kind: str
    name: str
    scene: str
    """Examples of one scene belong on one side of any split."""
    read: Callable[[], Layered]
    split: str | None = None
    """Its part of the set's standard split, if there is one: "train", "val" or "test"."""
    lights: tuple[Path, ...] = ()
    """Linear photographs of the same view under other lights."""
    photographs: tuple[Path, ...] = ()
    """Every file of it that could have been imported into a store, and trained on from there."""

    @property
    def identifier(self) -> str:
        """As `Model.trained_on` lists it."""
        return f"dataset:{self.kind}:{self.scene}"


def find(folder: Path, pattern: str, depth: int = 2) -> list[Path]:
    """Matches of `pattern` in the folder or, as archives add levels, the nearest level below it."""
    for level in range(depth + 1):
        if found := visible(folder, folder.glob("*/" * level + pattern)):
            return found
    return []


def visible(folder: Path, paths: Iterable[Path]) -> list[Path]:
    """Sorted, without the hidden files that macOS and archivers leave."""
    hidden = (".", "__MACOSX")
    return sorted(p for p in paths if not any(n.startswith(hidden) for n in p.relative_to(folder).parts))


def require(*paths: Path) -> None:
    for path in paths:
        if not path.exists():
            raise UnshadeError(f"{path} is missing: unpack the whole data set, or remove that example")


def require_one_size(name: object, *images: np.ndarray) -> None:
    sizes = sorted({f"{image.shape[1]}x{image.shape[0]}" for image in images})
    if len(sizes) > 1:
        raise UnshadeError(f"the files of {name} differ in size ({', '.join(sizes)}): save them at one size")


def shading_by_division(image: np.ndarray, reflectance: np.ndarray) -> np.ndarray:
    """A channel whose reflectance is black says nothing of the light, and takes the others' shading."""
    overall = image.sum(axis=2, keepdims=True) / np.maximum(
        reflectance.sum(axis=2, keepdims=True), NEARLY_BLACK
    )
    return np.where(reflectance > NEARLY_BLACK, image / np.maximum(reflectance, NEARLY_BLACK), overall)
