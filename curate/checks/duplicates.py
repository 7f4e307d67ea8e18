"""Find scenes that show the same thing, and link them, so that validation never sees a training scene.

A scene's signature is 800 bytes that say which way its edges run, place by place. Light changes that little.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from curate.checks.features import Features
from db import Store
from unshade.image.colour import grey

GRID = 20
# In cells: how far aside the camera may have been set up the second time.
NUDGES = (-1.4, -0.7, 0, 0.7, 1.4)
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


def scene_signature(views: Sequence[Features]) -> bytes | None:
    """From aligned frames. None for a scene with no edges at all."""
    if not views:
        return None
    # An edge that most frames lack is a shadow's.
    planes = np.median([_directions(view) for view in views], axis=0)
    # Nearly every room has upright edges; where they are is what tells rooms apart.
    layout = np.array([_smoothed(plane, 0.7) - _smoothed(plane, 2.5) for plane in planes])
    strongest = np.abs(layout).max()
    return np.rint(layout * 127 / strongest).astype(np.int8).tobytes() if strongest > 1e-3 else None


def as_vectors(signatures: Sequence[bytes]) -> np.ndarray:
    """(N, 800) of unit length, so that a product is a likeness from -1 to 1."""
    return _unit(np.frombuffer(b"".join(signatures), np.int8).reshape(-1, 2 * GRID**2).astype(np.float32))


def likeness(queries: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(queries, vectors): each pair's product at the best of a few small offsets."""
    shifts = _shifts()
    nudged = shifts[:, None, None] @ queries.reshape(-1, 1, 1, 2, GRID, GRID) @ shifts[:, None].mT
    products = _unit(nudged.reshape(-1, queries.shape[1])) @ vectors.T
    return products.reshape(len(queries), len(NUDGES) ** 2, len(vectors)).max(1)


def _directions(view: Features) -> np.ndarray:
    small = cv2.resize(grey(view.colour), (4 * GRID, 4 * GRID), interpolation=cv2.INTER_AREA)
    tone = np.log(small + 0.02)
    dx, dy = cv2.Scharr(tone, -1, 1, 0), cv2.Scharr(tone, -1, 0, 1)
    return np.array([dx * dx - dy * dy, 2 * dx * dy]) / (cv2.blur(dx * dx + dy * dy, (5, 5)) + 1)


def _smoothed(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_AREA), (0, 0), sigma)


@cache
def _shifts() -> np.ndarray:
    """For each nudge, the matrix that interpolates a row of cells that far along."""
    apart = np.subtract.outer(np.arange(GRID), np.arange(GRID))
    return np.array([np.sinc(apart - nudge) for nudge in NUDGES], np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
