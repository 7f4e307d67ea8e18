"""One training example, and the part of a stored picture that it is cut from."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

Size = tuple[int, int]
"""Width and height."""


class View(NamedTuple):
    """Each is (1, C, H, W), or (B, C, H, W) once stacked."""

    image: Tensor
    mask: Tensor
    """What the network is shown."""
    reflectance: Tensor
    """The true one, or for a real frame the best estimate."""
    weight: Tensor
    """How far `reflectance` is to be trusted."""
    differences: Tensor | None = None
    """For a set of frames whose mean is `image`, how they differ from it."""

    @staticmethod
    def stack(views: list["View"]) -> "View":
        """The sets among them must come first."""
        columns = ([part for part in parts if part is not None] for parts in zip(*views, strict=True))
        return View(*(torch.cat(parts) for parts in columns if parts))


@dataclass(frozen=True)
class Framing:
    rows: slice
    columns: slice
    size: Size
    flip: bool

    @classmethod
    def random(cls, shape: tuple[int, ...], size: Size, share: float, rng: Generator) -> "Framing":
        """About the `share` of the largest window of this `size`'s proportions that fits in `shape`."""
        wanted = np.array(size[::-1]) * [1, np.exp(rng.uniform(-0.12, 0.12))]
        sides = np.maximum(np.rint(wanted * (shape[:2] / wanted).min() * share), 1).astype(int)
        top, left = np.rint((shape[:2] - sides) * rng.beta(2, 2, 2)).astype(int)
        return cls(slice(top, top + sides[0]), slice(left, left + sides[1]), size, bool(rng.integers(2)))

    def cut(self, layer: Tensor) -> np.ndarray:
        """This part of (H, W, ...), as float32."""
        return layer[self.rows, self.columns].to(torch.float32, copy=True).numpy()

    def fitted(self, part: np.ndarray) -> np.ndarray:
        """A part that was `cut`, at the view's size."""
        if part.shape[1] > 1.4 * self.size[0]:  # halving by area is quick, unlike any other area resize
            part = cv2.resize(part, (2 * self.size[0], 2 * self.size[1]))
        part = cv2.resize(part, self.size)
        return cv2.flip(part, 1) if self.flip else part

    def of(self, layer: Tensor) -> np.ndarray:
        return self.fitted(self.cut(layer))


def planes(layer: np.ndarray) -> Tensor:
    """(H, W) or (H, W, C) as (1, C, H, W)."""
    return torch.from_numpy(np.array(cv2.split(layer.astype(np.float32, copy=False))))[None]
