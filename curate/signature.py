"""A scene in 800 bytes: which way its edges run, place by place. Light changes that very little."""

from collections.abc import Sequence

import cv2
import numpy as np

from curate.study import Study
from unshade.colour import grey

GRID = 20
_SIDE = 4 * GRID


def scene_signature(views: Sequence[Study]) -> bytes | None:
    """From aligned frames. None for a scene with no edges at all."""
    field = np.zeros((_SIDE, _SIDE), np.complex64)
    for view in views:
        small = cv2.resize(grey(view.colour), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        tone = np.log(small + 0.02)
        gradient = cv2.Scharr(tone, -1, 1, 0) + 1j * cv2.Scharr(tone, -1, 0, 1)
        field += gradient**2 / (cv2.blur(np.abs(gradient) ** 2, (5, 5)) + 1)
    planes = [
        cv2.resize(part.copy(), (GRID, GRID), interpolation=cv2.INTER_AREA)
        for part in (field.real, field.imag)
    ]
    # Nearly every room has upright edges; where they are is what tells rooms apart.
    layout = np.array(
        [cv2.GaussianBlur(plane, (0, 0), 0.6) - cv2.GaussianBlur(plane, (0, 0), 2) for plane in planes]
    )
    strongest = np.abs(layout).max()
    return np.rint(layout * 127 / strongest).astype(np.int8).tobytes() if strongest > 1e-3 else None


def as_vectors(signatures: Sequence[bytes]) -> np.ndarray:
    """(N, 800) of unit length, so that a product is a likeness from -1 to 1."""
    vectors = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, 2 * GRID * GRID).astype(np.float32)
    return vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]


def nudged(vectors: np.ndarray) -> np.ndarray:
    """(N, 9, 800): each as it would be had the camera been set up a twentieth of the frame aside."""
    padded = np.pad(vectors.reshape(-1, 2, GRID, GRID), ((0, 0), (0, 0), (1, 1), (1, 1)))
    shifts = [padded[..., y : y + GRID, x : x + GRID] for y, x in np.ndindex(3, 3)]
    return np.stack(shifts, axis=1).reshape(len(vectors), 9, -1)
