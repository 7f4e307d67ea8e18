"""The refined classifiers' vote: small boosted trees that ask one question at each depth."""

import numpy as np
from numba import njit

from unshade.errors import UnshadeError
from unshade.tappen.model import Trees

_BLOCK = 2048


def vote(trees: Trees, measures: dict[str, np.ndarray], where: np.ndarray) -> np.ndarray:
    """Log odds of paint at the places that `where` marks, and zero elsewhere."""
    if not measures.keys() >= set(trees.measures):
        raise UnshadeError("this Tappen model is from another version of unshade: run `train tappen` again")
    values = np.stack([measures[name][where] for name in trees.measures])
    evidence = np.zeros(where.shape, np.float32)
    thresholds, votes = np.array(trees.thresholds, np.float32), np.array(trees.votes, np.float32)
    evidence[where] = _sum_votes(values, np.array(trees.questions), thresholds, votes)
    return evidence


@njit(cache=True, nogil=True)
def _sum_votes(
    values: np.ndarray, questions: np.ndarray, thresholds: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    total = np.zeros(values.shape[1], np.float32)
    leaves = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(total), _BLOCK):  # a block stays in the cache while every tree reads it
        part = total[start : start + _BLOCK]
        for tree in range(len(votes)):
            leaves[:] = 0
            for depth in range(questions.shape[1]):
                asked, threshold = (
                    values[questions[tree, depth]][start : start + _BLOCK],
                    thresholds[tree, depth],
                )
                for i in range(len(part)):
                    leaves[i] = 2 * leaves[i] + (asked[i] > threshold)
            answers = votes[tree]
            for i in range(len(part)):
                part[i] += answers[leaves[i]]
    return total
