"""Edge fields: what two frames of one scene still share when the light has moved.

Shadows and shading are broad and strong, while paint, dust and creases are fine and faint. So only a
fine band of a frame is kept, and every edge in it is brought to the same strength. Each gradient is
squared as a complex number, which makes an edge match itself when its contrast flips. A field is the
real and imaginary parts of that: (2, H, W).
"""

import cv2
import numpy as np

COARSEST_SIDE, NARROWEST = 320, 32
# Gradients below this, as a share of the frame's highlights, are rounding rather than edges.
FAINTEST_EDGE = 0.002

Pyramid = list[np.ndarray]
"""Edge fields, each half the size of the one before."""


def edge_pyramid(tone: np.ndarray, hidden: np.ndarray | None) -> tuple[Pyramid, list[np.ndarray]]:
    """The fields of a grey picture with highlights near 1, and each band's energy at half its size.

    Each level adds its own band to the finer ones. Where `hidden` is 1 there are no edges.
    """
    levels: Pyramid = []
    energies = []
    while len(levels) < 2 or (max(tone.shape) > COARSEST_SIDE and min(tone.shape) >= 2 * NARROWEST):
        if levels:
            tone, hidden = halve(tone), None if hidden is None else halve(hidden)
        band = cv2.GaussianBlur(tone, (3, 3), 0.65)
        band -= cv2.GaussianBlur(tone, (7, 7), 1.7)
        field, power = _squared(*_gradient(band))
        # Smooth maps are made at half size, which is three times quicker.
        energies.append(cv2.blur(halve(power), (3, 3)))
        floor = FAINTEST_EDGE**2 + 2 * quantile(power[::7, ::7], 0.25)
        field /= cv2.resize(energies[-1] + floor, tone.shape[::-1], power)
        _finish(field, hidden)
        if levels:
            for plane, finer in zip(field, levels[-1], strict=True):
                plane += halve(finer)
        levels.append(field)
    return levels, energies


def grain_field(tone: np.ndarray, hidden: np.ndarray | None) -> np.ndarray:
    """A noisier field that light displaces less: of the very finest detail, and nearer its envelope.

    A lamp slides the bright flank of every thread and ridge its way, but not the place where they lie.
    """
    band = cv2.log(tone + 0.06)
    band -= cv2.GaussianBlur(band, (5, 5), 0.7)
    dx, dy = _gradient(band)
    (dxx, dxy), dyy = _gradient(dx), _gradient(dy)[1]
    field, power = _squared(dx, dy)
    # Half of Teager's energy operator, which gives a wave one value from crest to trough.
    field[0] -= band * (dxx - dyy) / 2
    field[1] -= band * dxy
    field /= cv2.blur(power, (3, 3)) + FAINTEST_EDGE**2 + quantile(power[::7, ::7], 0.25) / 2
    _finish(field, hidden)
    return field


def halve(image: np.ndarray, times: int = 1) -> np.ndarray:
    """Average blocks of 2 by 2 pixels, dropping an odd last row or column."""
    for _ in range(times):
        h, w = (side // 2 for side in image.shape[:2])
        image = cv2.resize(image[: 2 * h, : 2 * w], (w, h), interpolation=cv2.INTER_LINEAR)
    return image


def quantile(values: np.ndarray, share: float) -> float:
    """The value that `share` of them lie below. Several times quicker than numpy's."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1))])


def _gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Scharr(image, -1, 1, 0, scale=1 / 32), cv2.Scharr(image, -1, 0, 1, scale=1 / 32)


def _squared(dx: np.ndarray, dy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The complex square of a gradient, and its magnitude. The arguments are overwritten."""
    field = np.empty((2, *dx.shape), np.float32)
    cv2.multiply(dx, dy, field[1], scale=2)
    dx *= dx
    dy *= dy
    np.subtract(dx, dy, out=field[0])
    dx += dy
    return field, dx


def _finish(field: np.ndarray, hidden: np.ndarray | None) -> None:
    # A region's general direction would match wherever it was put.
    for plane in field:
        plane -= cv2.resize(cv2.blur(halve(plane), (5, 5)), plane.shape[::-1])
    if hidden is not None:
        field *= cv2.dilate(hidden, np.ones((9, 9), np.uint8)) == 0
