"""The edge field: what two frames of one scene still share when the light has moved.

Shadows and shading are broad and strong, while paint, dust and creases are fine and faint. So only
the finest band of a frame is kept, and every edge in it is brought to the same strength. Each gradient
is squared as a complex number, which makes an edge match itself when its contrast flips.
"""

import cv2
import numpy as np

COARSEST_SIDE = 320
# Gradients below this, as a share of the frame's highlights, are rounding rather than edges.
FAINTEST_EDGE = 0.002

Pyramid = list[np.ndarray]
"""Edge fields of shape (2, H, W), each half the size of the one before."""


def edge_pyramid(tone: np.ndarray, hidden: np.ndarray | None = None) -> tuple[Pyramid, list[np.ndarray]]:
    """The edge fields of a grey picture with highlights near 1, and each band's energy before levelling.

    Each level adds its own band to the finer ones. Where `hidden` is 1 there are no edges.
    """
    levels: Pyramid = []
    energies = []
    while True:
        field, energy = _edge_field(tone)
        if hidden is not None:
            field *= cv2.dilate(hidden, np.ones((7, 7), np.uint8)) == 0
        for plane, finer in zip(field, levels[-1] if levels else [], strict=False):
            plane += halve(finer)
        levels.append(field)
        energies.append(energy)
        if max(tone.shape) <= COARSEST_SIDE and len(levels) > 1:
            return levels, energies
        tone, hidden = halve(tone), None if hidden is None else halve(hidden)


def halve(image: np.ndarray, times: int = 1) -> np.ndarray:
    """Average blocks of 2 by 2 pixels, dropping an odd last row or column."""
    for _ in range(times):
        h, w = (side // 2 for side in image.shape[:2])
        image = cv2.resize(image[: 2 * h, : 2 * w], (w, h), interpolation=cv2.INTER_AREA)
    return image


def _edge_field(tone: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    band = cv2.GaussianBlur(tone, (3, 3), 0.65)
    band -= cv2.GaussianBlur(tone, (7, 7), 1.7)
    dx, dy = cv2.Scharr(band, -1, 1, 0, scale=1 / 32), cv2.Scharr(band, -1, 0, 1, scale=1 / 32)
    field = np.empty((2, *tone.shape), np.float32)
    cv2.multiply(dx, dy, field[1], scale=2)
    dx *= dx
    dy *= dy
    np.subtract(dx, dy, out=field[0])
    energy = cv2.blur(cv2.add(dx, dy, dx), (7, 7), dy)
    field /= np.add(energy, FAINTEST_EDGE**2 + 2 * quantile(dx[::7, ::7], 0.25), out=dx)
    # A region's general grain would match wherever it was put.
    for plane in field:
        plane -= cv2.blur(plane, (9, 9), dx)
    return field, energy


def quantile(values: np.ndarray, share: float) -> float:
    """The value that `share` of them lie below. Several times quicker than numpy's."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1))])
