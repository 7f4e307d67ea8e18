"""Scenes that show the same thing. They are linked, so that validation never sees what was trained on."""

import numpy as np

from curate.signature import GRID, as_vectors, likeness
from db import Store

LEAST_LIKENESS = 0.6
_BLOCK = 64


class SignatureIndex:
    """Every checked scene's signature, kept up with the store. A search is one matrix product."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._revision = 0
        self._rows: dict[int, int] = {}
        self._vectors = np.zeros((0, 2 * GRID * GRID), np.float32)

    def lookalikes(self, scene_id: int, signature: bytes) -> dict[int, float]:
        """The other scenes that are near-duplicates, by id, each with its likeness."""
        self._catch_up()
        (alike,) = likeness(as_vectors([signature]), self._vectors[: len(self._rows)])
        ids = list(self._rows)
        found = np.flatnonzero(alike >= LEAST_LIKENESS)
        return {ids[row]: float(alike[row]) for row in found if ids[row] != scene_id}

    def _catch_up(self) -> None:
        revision = self._store.revision()
        changed = self._store.signatures(self._revision)
        rows = [self._rows.setdefault(scene_id, len(self._rows)) for scene_id in changed]
        if len(self._rows) > len(self._vectors):
            self._vectors = np.pad(
                self._vectors, ((0, len(self._rows) + _BLOCK - len(self._vectors)), (0, 0))
            )
        self._vectors[rows] = as_vectors(list(changed.values()))
        self._revision = revision


def link_duplicates(store: Store, newest: int) -> None:
    """Compare the newest checked scenes with all the rest, as is needed once two stores are joined."""
    signatures = store.signatures()
    ids, vectors = np.array(list(signatures)), as_vectors(list(signatures.values()))
    for start in range(max(0, len(ids) - newest), len(ids), _BLOCK):
        end = start + _BLOCK
        alike = likeness(vectors[start:end], vectors[:end]) >= LEAST_LIKENESS
        for row in alike[alike.sum(1) > 1]:
            store.link_duplicates(ids[:end][row])
