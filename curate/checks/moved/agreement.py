"""How well aligned frames agree, pair by pair, in cells of 8 pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import cv2
import numpy as np

from curate.checks.features import Features

CELL = 8


def cell_products(one: np.ndarray, other: np.ndarray, cell: int = CELL) -> np.ndarray:
    """The mean dot product in each cell of two (C, H, W) arrays."""
    rows, columns = (side // cell for side in one.shape[1:])
    a, b = (x[:, : rows * cell, : columns * cell].reshape(len(x), rows, cell, -1) for x in (one, other))
    sums = np.einsum("crtx,crtx->rx", a, b).reshape(-1, cell) @ np.full(cell, cell**-2, np.float32)
    return sums.reshape(rows, columns)


@dataclass(frozen=True)
class Maps:
    edges: np.ndarray
    """The product of edge fields: about 0.3 on shared detail, and 0 where there is none."""
    paint: np.ndarray
    """The product of fine log contrast."""


class Agreement:
    """Views by frame number, and their products, each worked out once."""

    def __init__(self, views: dict[int, Features]) -> None:
        self.views = dict(views)
        self._products: dict[tuple[int, ...], np.ndarray] = {}

    def add(self, number: int, view: Features) -> None:
        self.views[number] = view

    def remove(self, number: int) -> None:
        del self.views[number]
        self._products = {pair: maps for pair, maps in self._products.items() if number not in pair}

    def across(self, group: Sequence[int], rest: Sequence[int]) -> Maps:
        """Between the frames of one group and those of the other."""
        return self._mean(product(group, rest))

    def within(self, group: Sequence[int], rest: Sequence[int]) -> Maps:
        """Among the frames of either group: what `across` would be had nothing moved."""
        return self._mean([*combinations(group, 2), *combinations(rest, 2)])

    def alone(self, group: Sequence[int]) -> Maps:
        """Of each frame with itself."""
        return self._mean(zip(group, group, strict=True))

    def products(self, i: int, j: int) -> np.ndarray:
        """(3, rows, columns): of the fine edges, of the broader edges, and of the fine log contrast."""
        if (pair := tuple(sorted((i, j)))) not in self._products:
            one, other = self.views[i], self.views[j]
            fine = cell_products(one.edges[0], other.edges[0])
            broad = cell_products(one.edges[1], other.edges[1], CELL // 2)
            paint = cell_products(one.paint[None], other.paint[None], CELL // 2)
            self._products[pair] = np.stack([fine, broad, paint])
        return self._products[pair]

    def _mean(self, pairs: Iterable[tuple[int, int]]) -> Maps:
        maps = [self.products(*pair)[::2] for pair in pairs]
        return Maps(*(cv2.blur(total, (3, 3)) for total in np.add.reduce(maps) / len(maps)))
