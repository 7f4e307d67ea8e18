"""Statistics of two aligned frames in overlapping windows, which tell a change of light from one of object.

Under any two lights, the fine edges of a still surface correlate a little. Those of two different
surfaces do not correlate at all, but nor do noise and the outlines of shadows. So each correlation
comes with how much detail there is, how bold it is, and how brightness and colour differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from curate.checks.align.edges import halve, quantile
from curate.checks.features import BLACK, Features

# The picture's short side is cut into this many blocks, and a window is so many blocks wide.
BLOCKS, WINDOWS = 20, (3, 5, 7)
_SIDES = np.array(WINDOWS, np.float32)[:, None, None]
# Gradients, as a share of the highlights, at which detail counts as faint and as bold.
FAINT, BOLD = 0.0015, 0.006
# The place of the fine edges' correlation among a pair's statistics.
_CORRELATION = 0


@dataclass(frozen=True)
class Cells:
    """One frame, in cells of 8 pixels."""

    strengths: np.ndarray
    """The root mean square of the fine edges, the broader edges and the signed contrast."""
    visible: np.ndarray
    detail: np.ndarray
    """From 0 to 1: whether there is faint detail, and whether there is bold."""
    levels: np.ndarray
    """The logarithms of the brightness, and of the energies of the two bands of edges."""
    tint: np.ndarray
    """Red and blue as shares of the colour, with the lamp's own tint taken out."""


def frame_cells(view: Features, products: np.ndarray) -> Cells:
    """`products` are those of the frame with itself."""
    energies = np.maximum(view.energies.transpose(2, 0, 1), 0)
    colour = np.ascontiguousarray(halve(view.colour).transpose(2, 0, 1)) + np.float32(2 * BLACK)
    brightness = colour.mean(0)
    colour /= colour.mean((1, 2), keepdims=True)
    return Cells(
        strengths=np.sqrt(products),
        visible=((halve(view.usable) > 0.99) * (1 - halve(view.clipped))).astype(np.float32),
        detail=np.array([energies[1] ** 2 / (energies[1] ** 2 + level**4) for level in (FAINT, BOLD)]),
        levels=np.log([brightness, *(energies + 1e-7)]),
        tint=colour[::2] / colour.sum(0),
    )


def pair_statistics(one: Cells, other: Cells, products: np.ndarray) -> np.ndarray:
    """(statistics, windows, rows, columns). They do not depend on the order of the two frames."""
    blocks = _blocks(_cell_maps(one, other, products) * (one.visible * other.visible))
    means = np.stack([_window_means(blocks, side) for side in WINDOWS], 1)
    # A pair that agrees well around a window, or over the whole picture, should agree in it too.
    around = np.stack([_window_means(blocks[:16], side + 4) for side in WINDOWS], 1)
    around -= means[:16] * (_SIDES / (_SIDES + 4)) ** 2
    whole = blocks[:16].mean((1, 2))[:, None, None, None]
    seen = means[:1]
    weights, _, change, square, unlike, levels = np.split(means[1:] / (seen + 1e-3), [5, 15, 18, 21, 27])
    cells = _SIDES**2 * (one.visible.size / blocks[0].size) * (seen + 1e-3)
    return np.concatenate(
        [
            _correlations(means),
            _correlations(around)[[0, 3, 8]],
            np.broadcast_to(_correlations(whole)[[0, 3, 8]], change.shape),
            np.sqrt(np.abs([*weights, *(square - change**2), *unlike[1:]])),
            unlike[:1],
            np.abs(change),
            change[1:2] * np.sign(change[:1]),
            levels,
            seen,
            np.log(cells),
        ]
    )


def with_support(pair: np.ndarray, ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> np.ndarray:
    """A pair's statistics, and how well each of the two agrees with any third frame, which noise never does.

    `ours` and `theirs` are the statistics of either frame with each third one.
    """
    if not ours:
        return np.concatenate([pair, np.zeros_like(pair[:3])])
    best = [np.max([third[_CORRELATION] for third in side], 0) for side in (ours, theirs)]
    return np.concatenate([pair, [np.minimum(*best), np.maximum(*best), np.ones_like(best[0])]])


def _cell_maps(one: Cells, other: Cells, products: np.ndarray) -> np.ndarray:
    """What is averaged over each window. The first 16 maps give the correlations."""
    largest = one.strengths * other.strengths + np.array([1e-2, 1e-2, 1e-5], np.float32)[:, None, None]
    fine, broad, signed = products / largest
    both, either = np.minimum(one.detail, other.detail), np.maximum(one.detail, other.detail)
    weights = np.array([largest[0], *both, *either])
    change = one.levels - other.levels
    change[0] -= quantile(change[0, ::2, ::2], 0.5)
    ripple = change[0] - cv2.blur(change[0], (3, 3))
    lit = np.exp(np.minimum(one.levels[0], other.levels[0]))
    recoloured = np.abs(one.tint - other.tint).sum(0) * lit / (lit + 0.03)
    unlike = [signed, np.abs(signed), recoloured, np.abs(ripple), np.abs(change[2]), np.sqrt(lit)]
    edges = [np.ones_like(lit)], weights, weights * fine, weights * broad
    return np.concatenate([*edges, change, change**2, unlike, one.levels + other.levels])


def _blocks(maps: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, round(side * min(1, BLOCKS / min(maps.shape[1:])))) for side in maps.shape[1:])
    return _pooling(maps.shape[1], rows) @ maps @ _pooling(maps.shape[2], columns).T


@cache
def _pooling(cells: int, blocks: int) -> np.ndarray:
    """The matrix that averages a row of cells into blocks."""
    return cv2.resize(np.eye(cells, dtype=np.float32), (cells, blocks), interpolation=cv2.INTER_AREA)


def _window_means(blocks: np.ndarray, side: int) -> np.ndarray:
    return _sliding(blocks.shape[1], side) @ blocks @ _sliding(blocks.shape[2], side)


@cache
def _sliding(blocks: int, side: int) -> np.ndarray:
    """The matrix that averages a row of blocks over a window around each."""
    return (np.abs(np.subtract.outer(np.arange(blocks), np.arange(blocks))) <= side // 2) / np.float32(side)


def _correlations(means: np.ndarray) -> np.ndarray:
    """Of the fine edges under each weighting, and then of the broader ones."""
    return _squashed(means[6:16] / (np.concatenate([means[1:6]] * 2) + 2e-3))


def _squashed(correlation: np.ndarray) -> np.ndarray:
    """What matters is whether a correlation is 0 or 0.05, and not whether it is 0.5 or 0.7."""
    return correlation / (np.abs(correlation) + 0.1)
