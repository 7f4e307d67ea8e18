"""Random square crops of the layers in a snapshot's files, read without loading the rest."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from unshade.errors import UnshadeError
from unshade.image.levels import WHITE_PERCENTILE

_TRIES = 5


def open_layers(path: Path) -> dict[str, Tensor]:
    """A file's tensors, mapped rather than read."""
    try:
        return load_file(path)
    except SafetensorError as error:
        raise UnshadeError(f"{path} is damaged: delete it, or copy it again") from error


@dataclass(frozen=True)
class Window:
    top: int
    left: int
    side: int
    crop: int
    """The side that it is resized to."""

    @classmethod
    def over(cls, useful: Tensor, side: float, crop: int, rng: Generator) -> "Window":
        """A window in which much of the (H, W) mask is true, if a few tries find one."""
        size = max(1, min(round(side), *useful.shape))
        corners = rng.integers(0, np.array(useful.shape) - size + 1, (_TRIES, 2)).tolist()
        cover = [min(useful.numpy()[y : y + size : 8, x : x + size : 8].mean(), 0.5) for y, x in corners]
        top, left = corners[int(np.argmax(cover))]
        return cls(top, left, size, crop)

    def of(self, layer: Tensor) -> np.ndarray:
        """This part of (H, W, ...), as float32 at the size of the crop."""
        part = layer[self.top : self.top + self.side, self.left : self.left + self.side].float().numpy()
        # Halving by area is quick; any other area resize is far slower than these two steps.
        if self.side > 1.5 * self.crop:
            part = cv2.resize(part, (2 * self.crop, 2 * self.crop))
        return cv2.resize(part, (self.crop, self.crop))

    def inside(self, mask: Tensor) -> np.ndarray:
        """1 where a pixel of the crop is made only of true ones, else 0."""
        return (self.of(mask) > 0.99).astype(np.float32)


def turned(images: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """The same flip or turn of each (H, W) or (H, W, C), as (C, H, W). Upright stays the commonest."""
    across, down, swap = rng.random(3) < (0.5, 0.25, 0.25)
    axes = (2, 1, 0) if swap else (2, 0, 1)
    flipped = [np.atleast_3d(image)[:: -1 if down else 1, :: -1 if across else 1] for image in images]
    return [np.ascontiguousarray(image.transpose(axes), np.float32) for image in flipped]


def gains(rng: Generator, strength: float) -> np.ndarray:
    """A random colour near white, most often along the axis from warm to cool."""
    logs = rng.normal(0, strength) * np.array([1, 0, -1]) + rng.normal(0, strength / 2, 3)
    return np.exp(logs).astype(np.float32)


def tinted(image: np.ndarray, colour: np.ndarray) -> np.ndarray:
    # Broadcasting over a last axis of three is slow in numpy.
    return cv2.transform(image, np.diag(colour))


def recoloured(image: np.ndarray, channels: np.ndarray) -> np.ndarray:
    return cv2.transform(image, np.eye(3)[channels])


def paler(image: np.ndarray, saturation: float) -> np.ndarray:
    return cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)


def white_of(image: np.ndarray) -> float:
    """A quick `white_level`, which each crop needs several times."""
    values = image[::4, ::4].ravel()
    index = int(len(values) * WHITE_PERCENTILE / 100)
    return max(float(np.partition(values, index)[index]), 1e-6)
