"""Generalised belief propagation on a grid of binary labels, with 2x2 clusters.

These are the parent-to-child rules of Yedidia, Freeman and Weiss (2000): each square tells its
four sides what the way round the other three implies, and each side tells its two corners.
Messages are kept as ratios to the all-shading state, so no logarithm is taken in the loop.

Corners are numbered clockwise from the top left. Side k runs from corner k to corner k + 1, in
direction k (right, down, left, up); the square beyond it runs along it backwards, as side k + 2.
"""

import numpy as np
from numba import njit

MOST_EVIDENCE = 12.0
_CORNER_Y, _CORNER_X = (0, 0, 1, 1), (0, 1, 1, 0)
_BEYOND_Y, _BEYOND_X = (-1, 0, 1, 0), (0, 1, 0, -1)

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_inlined = njit(inline="always", fastmath=True, error_model="numpy")


def propagate(
    evidence: np.ndarray, beta_x: np.ndarray, beta_y: np.ndarray, *, sweeps: int = 6, tolerance: float = 0.15
) -> np.ndarray:
    """Each node's probability of paint, (H, W), from its own log odds and its neighbours'.

    Neighbours along x, (H, W-1), and along y, (H-1, W), have the compatibility
    [[beta, 1-beta], [1-beta, beta]], with beta from 0.5 to just under 1. A square is skipped while its
    messages change by less than `tolerance`, so the time goes to the contours.
    """
    # Two rings of unconnected nodes give every real side two squares, and each of those its neighbours.
    odds = np.pad(
        np.exp(np.clip(evidence, -MOST_EVIDENCE, MOST_EVIDENCE), dtype=np.float32), 2, constant_values=1
    )
    x, y = (np.pad((1 / beta - 1).astype(np.float32), 2, constant_values=1) for beta in (beta_x, beta_y))
    unlike = np.stack([x[:-1], y[:, 1:], x[1:], y[:, :-1]], axis=-1)
    coupled = (x[:-1] < 1) | (y[:, 1:] < 1) | (x[1:] < 1) | (y[:, :-1] < 1)
    to_corner = np.ones((*odds.shape, 4), np.float32)
    to_side = np.ones((*unlike.shape, 3), np.float32)
    _sweep(odds, unlike, coupled, to_corner, to_side, sweeps, tolerance)
    belief = (odds * to_corner[..., 0] * to_corner[..., 1] * to_corner[..., 2] * to_corner[..., 3])[
        2:-2, 2:-2
    ]
    return belief / (1 + belief)


@_compiled
def _sweep(
    odds: np.ndarray,
    unlike: np.ndarray,
    coupled: np.ndarray,
    to_corner: np.ndarray,
    to_side: np.ndarray,
    sweeps: int,
    tolerance: float,
) -> None:
    """Visit the squares whose messages still change, in alternate directions to spread evidence both ways."""
    rows, columns = coupled.shape
    restless = coupled.copy()
    fields, sides = np.empty(4), np.empty((4, 3))
    for sweep in range(sweeps):
        for row in range(1, rows - 1):
            for column in range(1, columns - 1):
                y, x = (rows - 1 - row, columns - 1 - column) if sweep % 2 else (row, column)
                if not (restless[y, x] and coupled[y, x]):
                    continue
                restless[y, x] = False
                _gather(y, x, odds, unlike, to_corner, to_side, fields, sides)
                change = _tell_corners(y, x, fields, sides, to_corner, to_side)
                if max(change, _tell_sides(y, x, fields, sides, to_corner, to_side)) > tolerance:
                    for near in range(9):
                        restless[y - 1 + near // 3, x - 1 + near % 3] = True


@_inlined
def _gather(
    y: int,
    x: int,
    odds: np.ndarray,
    unlike: np.ndarray,
    to_corner: np.ndarray,
    to_side: np.ndarray,
    fields: np.ndarray,
    sides: np.ndarray,
) -> None:
    """What the rest of the grid says of a square: odds at its corners, and states 01, 10, 11 of its sides."""
    for k in range(4):
        cy, cx = y + _CORNER_Y[k], x + _CORNER_X[k]
        fields[k] = odds[cy, cx] * to_corner[cy, cx, (k + 2) % 4] * to_corner[cy, cx, (k + 3) % 4]
        by, bx, back = y + _BEYOND_Y[k], x + _BEYOND_X[k], (k + 2) % 4
        sides[k, 0] = unlike[y, x, k] * to_side[by, bx, back, 1]
        sides[k, 1] = unlike[y, x, k] * to_side[by, bx, back, 0]
        sides[k, 2] = to_side[by, bx, back, 2]


@_inlined
def _tell_corners(
    y: int, x: int, fields: np.ndarray, sides: np.ndarray, to_corner: np.ndarray, to_side: np.ndarray
) -> float:
    """Update the messages from each side to its two ends; returns the largest relative change."""
    change = 0.0
    for k in range(4):
        turn, back = (k + 1) % 4, (k + 2) % 4
        ay, ax, by, bx = y + _CORNER_Y[k], x + _CORNER_X[k], y + _CORNER_Y[turn], x + _CORNER_X[turn]
        a, b = fields[k] * to_corner[ay, ax, turn], fields[turn] * to_corner[by, bx, turn]
        s01 = sides[k, 0] * to_side[y, x, k, 0]
        s10 = sides[k, 1] * to_side[y, x, k, 1]
        s11 = sides[k, 2] * to_side[y, x, k, 2]
        to_a, to_b = (s10 + b * s11) / (1 + b * s01), (s01 + a * s11) / (1 + a * s10)
        change = max(change, abs(to_a / to_corner[ay, ax, k] - 1), abs(to_b / to_corner[by, bx, back] - 1))
        to_corner[ay, ax, k], to_corner[by, bx, back] = to_a, to_b
    return change


@_inlined
def _tell_sides(
    y: int, x: int, fields: np.ndarray, sides: np.ndarray, to_corner: np.ndarray, to_side: np.ndarray
) -> float:
    """Update the messages from the square to each side; returns the largest relative change."""
    change = 0.0
    for k in range(4):
        turn, back, last = (k + 1) % 4, (k + 2) % 4, (k + 3) % 4
        # Sum out the two far corners, going on from the side's end b round to its start a.
        b0, b1 = (
            _step(1.0, sides[turn, 0], fields[back], sides, back),
            _step(sides[turn, 1], sides[turn, 2], fields[back], sides, back),
        )
        s00, s10 = _step(b0[0], b0[1], fields[last], sides, last)
        s01, s11 = _step(b1[0], b1[1], fields[last], sides, last)
        a = to_corner[y + _CORNER_Y[k], x + _CORNER_X[k], turn]
        b = to_corner[y + _CORNER_Y[turn], x + _CORNER_X[turn], turn]
        scale = 1 / (s00 * a * b)
        for state, message in enumerate((s01 * a * scale, s10 * b * scale, s11 * scale)):
            # Half a step, in logarithms: a whole one makes the messages round a corner oscillate.
            old = to_side[y, x, k, state]
            to_side[y, x, k, state] = np.sqrt(old * message)
            change = max(change, abs(to_side[y, x, k, state] / old - 1))
    return change


@_inlined
def _step(shading: float, paint: float, field: float, sides: np.ndarray, k: int) -> tuple[float, float]:
    """Carry the weights of a corner's two states along side k to the next corner."""
    return shading + paint * field * sides[k, 1], shading * sides[k, 0] + paint * field * sides[k, 2]
