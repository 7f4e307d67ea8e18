"""Nelder and Mead's search (1965), for a few parameters whose error has no gradient."""

from collections.abc import Callable

import numpy as np


def minimise(
    error: Callable[[np.ndarray], float], simplex: np.ndarray, bounds: np.ndarray, evaluations: int
) -> np.ndarray:
    """The best point found from the (N + 1, N) `simplex`, within the (N, 2) `bounds`."""
    tried: list[tuple[float, np.ndarray]] = []

    def at(point: np.ndarray) -> tuple[float, np.ndarray]:
        point = point.clip(*bounds.T)
        tried.append((error(point), point))
        return tried[-1]

    corners = [at(point) for point in simplex]
    while len(tried) < evaluations:
        *kept, worst = sorted(corners, key=_error)
        centre = np.mean([point for _, point in kept], 0)
        away = centre - worst[1]
        new = at(centre + away)
        if new[0] < kept[0][0]:
            new = min(new, at(centre + 2 * away), key=_error)
        elif new[0] >= kept[-1][0]:
            to_beat = min(new[0], worst[0])
            new = at(centre + away / 2 if new[0] < worst[0] else centre - away / 2)
            if new[0] >= to_beat:
                corners = [kept[0], *(at((kept[0][1] + point) / 2) for _, point in [*kept[1:], worst])]
                continue
        corners = [*kept, new]
    return min(tried[:evaluations], key=_error)[1]


def _error(corner: tuple[float, np.ndarray]) -> float:
    return corner[0]
