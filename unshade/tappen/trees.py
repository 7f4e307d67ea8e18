"""The refined classifiers' vote: small boosted trees that ask one question at each depth."""

import numpy as np
from numba import njit

from unshade.errors import UnshadeError
from unshade.tappen.model import Trees

_BLOCK = 8192
"""This many derivatives' measures stay in the processor's cache while every tree reads them."""


def vote(trees: Trees, measures: dict[str, np.ndarray], where: np.ndarray) -> np.ndarray:
    """Log odds of paint at the places that `where` marks, and zero elsewhere."""
    if not measures.keys() >= set(trees.measures):
        raise UnshadeError("this Tappen model is from another version of unshade: run `train tappen` again")
    rows, wanted = [measures[name].ravel() for name in trees.measures], where.ravel()
    tables = (
        np.array(trees.questions),
        np.array(trees.thresholds, np.float32),
        np.array(trees.votes, np.float32),
    )
    evidence = np.zeros(where.size, np.float32)
    for block in (slice(start, start + _BLOCK) for start in range(0, where.size, _BLOCK)):
        if wanted[block].any():
            evidence[block] = _sum_votes(np.array([row[block] for row in rows], np.float32), *tables)
    return evidence.reshape(where.shape) * where


@njit(cache=True, nogil=True)
def _sum_votes(
    values: np.ndarray, questions: np.ndarray, thresholds: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    count = values.shape[1]
    total, leaves = np.zeros(count, np.float32), np.empty(count, np.uint32)
    for tree in range(len(votes)):
        leaves[:] = 0
        for depth in range(questions.shape[1]):
            asked, threshold = values[questions[tree, depth]], thresholds[tree, depth]
            for i in range(count):
                leaves[i] = np.uint32(leaves[i] + leaves[i]) | np.uint32(asked[i] > threshold)
        answers = votes[tree]
        for i in range(count):
            total[i] += answers[leaves[i]]
    return total
