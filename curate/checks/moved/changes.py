"""Objects that were turned, swapped or removed: a region whose detail parts the frames into groups.

A small network, fitted by `benchmarks/alignment_fit.py`, scores each window of each pair of frames. Where
the scores across some split of the frames are high on average, the two sides show different things.
"""

import json
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from curate.checks.moved.agreement import Agreement
from curate.checks.moved.regions import filled, grow, touching
from curate.checks.moved.windows import WINDOWS, Cells, frame_cells, pair_statistics, with_support

WEIGHTS = Path(__file__).with_suffix(".json")
# Scores are log odds. A change needs several windows that reach the first, since a lone one may be a
# shadow. Windows beside those are masked from the second, and two frames show the same below the third.
SURE, LIKELY, SAME = 0.0, -2.0, -8.0
FEWEST_WINDOWS = 7
MOST_CHANGES = 3


class Change(NamedTuple):
    windows: np.ndarray
    """Those that are sure of it."""
    core: np.ndarray
    """At quarter size: the centres of those windows."""
    region: np.ndarray
    """At quarter size: all that may have changed."""
    groups: list[set[int]]
    """For each frame, oldest first, the frames that show the same as it does."""


class Changes:
    """The scores of the frames that an `Agreement` holds. Each pair's are worked out once."""

    def __init__(self, agreement: Agreement) -> None:
        self._agreement = agreement
        self._cells: dict[int, Cells] = {}
        self._statistics: dict[frozenset[int], np.ndarray] = {}
        self._scores: dict[frozenset[int], np.ndarray] = {}

    def forget(self, number: int) -> None:
        self._cells.pop(number, None)
        for known in (self._statistics, self._scores):
            for pair in [pair for pair in known if number in pair]:
                del known[pair]

    def find(self, alone: int | None = None) -> Iterator[Change]:
        """Try every split of the frames, or only that of one frame from the rest."""
        numbers = sorted(self._agreement.views)
        if len(numbers) < 2:
            return
        pairs = [pair for pair in combinations(numbers, 2) if alone is None or alone in pair]
        weights = splits(len(numbers)) if alone is None else np.full((1, len(pairs)), 1 / len(pairs))
        scores = np.tensordot(weights, [self.scores(*pair) for pair in pairs], 1)
        for _ in range(MOST_CHANGES):
            strength = np.maximum(scores - SURE, 0).sum((1, 2, 3))
            if not strength.any():
                return
            split = strength.argmax()
            _, row, column = np.unravel_index(scores[split].argmax(), scores.shape[1:])
            seed = np.zeros(scores.shape[2:], bool)
            seed[row, column] = True
            centres = touching((scores[split] > LIKELY).any(0), seed)
            windows, blocks = (scores[split] >= SURE) & centres, _covered((scores[split] > LIKELY) & centres)
            scores[:, :, blocks] = -np.inf
            if np.count_nonzero(windows) < FEWEST_WINDOWS:
                continue
            apart = {
                frozenset(pair)
                for pair, weight in zip(pairs, weights[split], strict=True)
                if weight or self.differs(*pair, windows)
            }
            groups = [{other for other in numbers if {one, other} not in apart} for one in numbers]
            yield Change(windows, self._enlarged(windows.any(0)), self._enlarged(blocks), groups)

    def differs(self, one: int, other: int, windows: np.ndarray) -> bool:
        return bool(self.scores(one, other)[windows].mean() > SAME)

    def rules_out(self, number: int, region: np.ndarray) -> bool:
        """Whether a quarter-size region is large enough to judge, and is the same here as in the rest."""
        scores = np.mean(
            [self.scores(number, other) for other in self._agreement.views if other != number], 0
        )
        blocks = (
            cv2.resize(region.astype(np.float32), scores.shape[:0:-1], interpolation=cv2.INTER_AREA) > 0.5
        )
        return bool(np.count_nonzero(blocks) >= WINDOWS[0] ** 2 and scores[:, blocks].max() < LIKELY)

    def scores(self, one: int, other: int) -> np.ndarray:
        """(windows, rows, columns): the log odds that the two frames show different things."""
        if (pair := frozenset((one, other))) not in self._scores:
            self._scores[pair] = _network(self.statistics(one, other))
        return self._scores[pair]

    def statistics(self, one: int, other: int) -> np.ndarray:
        thirds = [number for number in self._agreement.views if number not in (one, other)]
        ours, theirs = ([self._of_pair(number, third) for third in thirds] for number in (one, other))
        return with_support(self._of_pair(one, other), ours, theirs)

    def _of_pair(self, one: int, other: int) -> np.ndarray:
        if (pair := frozenset((one, other))) not in self._statistics:
            views, products = self._agreement.views, self._agreement.products
            for number in pair - self._cells.keys():
                self._cells[number] = frame_cells(views[number], products(number, number))
            self._statistics[pair] = pair_statistics(self._cells[one], self._cells[other], products(*pair))
        return self._statistics[pair]

    def _enlarged(self, blocks: np.ndarray) -> np.ndarray:
        size = next(iter(self._agreement.views.values())).usable.shape[::-1]
        return cv2.resize(blocks.astype(np.float32), size) > 0.5


def splits(count: int) -> np.ndarray:
    """(splits, pairs): for each way to part the frames in two, weights that average the pairs across it."""
    sides = np.arange(1, 2 ** (count - 1))[:, None] >> np.arange(count) & 1
    first, second = np.triu_indices(count, 1)
    across = (sides[:, first] != sides[:, second]).astype(np.float32)
    return across / across.sum(1, keepdims=True)


def _covered(windows: np.ndarray) -> np.ndarray:
    """The blocks under these windows, with a margin and without holes or bays."""
    under = [grow(centres, side // 2) for centres, side in zip(windows, WINDOWS, strict=True)]
    return filled(grow(np.any(under, 0), 1), convex=True)


def _network(statistics: np.ndarray) -> np.ndarray:
    values = statistics.reshape(len(statistics), -1)
    for depth, (weights, biases) in enumerate(_layers()):
        values = weights @ (np.maximum(values, 0) if depth else values) + biases[:, None]
    return values.reshape(statistics.shape[1:])


@cache
def _layers() -> list[list[np.ndarray]]:
    return [[np.array(part, np.float32) for part in layer] for layer in json.loads(WEIGHTS.read_text())]
