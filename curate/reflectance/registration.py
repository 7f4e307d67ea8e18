"""Register frames at their full size.

The check measures at the working size, where a third of a pixel is within its error. In a 24-megapixel
original that is two pixels, which would make a blend of the frames softer than any one of them.
"""

import cv2
import numpy as np

from curate.checks.align.edges import edge_pyramid
from curate.checks.align.locate import correlation_peak, spectrum
from db.pixels.geometry import warp_valid
from unshade.image.colour import grey
from unshade.image.levels import white_level
from unshade.sets.frames import SetFrame

# Shifts are measured on a grid of this many patches each way, with this side in pixels.
PATCHES, PATCH_SIDE = 4, 256
# A patch counts if its correlation peak is this many standard deviations high, and is not a ridge.
LEAST_PEAK, STRAIGHTEST_RIDGE = 7, 0.8
# For less than this many pixels, resampling would blur more than the shift does.
WORTH_WARPING = 0.4


class FineRegistration:
    """Moves each frame onto those that came before it."""

    def __init__(self, reach: int) -> None:
        """`reach` is the largest shift that is looked for, in pixels."""
        self._reach = reach
        self._template: np.ndarray | None = None

    def measure(self, frame: SetFrame) -> np.ndarray | None:
        """The 3x3 matrix that registers the next frame, or None if it is in place or cannot be measured."""
        corners, spectra = _patches(frame)
        if self._template is None:
            self._template = spectra
            return None
        peaks = [correlation_peak(*pair, self._reach) for pair in zip(spectra, self._template, strict=True)]
        clear = [peak.height >= LEAST_PEAK and peak.ridge <= STRAIGHTEST_RIDGE for peak in peaks]
        move = _fitted(corners[clear] + PATCH_SIDE / 2, np.array([peak.shift for peak in peaks])[clear])
        if move is None:
            # More lights in the template make the next frame easier to match.
            self._template += spectra
        return move


def moved(frame: SetFrame, move: np.ndarray | None) -> SetFrame:
    if move is None:
        return frame
    valid = warp_valid(frame.valid, move)
    clipped = valid & ~warp_valid(~frame.clipped, move) if frame.clipped.any() else frame.clipped
    # Unlike `warp_pixels`, this makes no further copies to suppress ringing, which the blend dilutes.
    pixels = cv2.warpPerspective(
        frame.pixels, move, valid.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
    return SetFrame(pixels, clipped, valid)


def _patches(frame: SetFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's top left corner (x, y), and the spectrum of its edge field."""
    spare = np.maximum(np.array(frame.valid.shape[::-1]) - PATCH_SIDE, 0)
    corners = ((np.indices((PATCHES, PATCHES)).reshape(2, -1).T + 0.5) / PATCHES * spare).astype(int)
    spectra = []
    for x, y in corners:
        patch = np.s_[y : y + PATCH_SIDE, x : x + PATCH_SIDE]
        tone = np.maximum(grey(frame.pixels[patch]), 0)
        hidden = (frame.clipped[patch] | ~frame.valid[patch]).view(np.uint8)
        spectra.append(spectrum(edge_pyramid(np.sqrt(tone / white_level(tone)), hidden)[0][0]))
    return corners, np.array(spectra)


def _fitted(points: np.ndarray, shifts: np.ndarray) -> np.ndarray | None:
    """The shift, roll and zoom that most patches agree on."""
    if len(points) < 3:
        return None
    move, agreeing = cv2.estimateAffinePartial2D(points, points + shifts, ransacReprojThreshold=0.75)
    if move is None or agreeing.sum() < max(3, len(points) / 2):
        return None
    carried = np.linalg.norm(cv2.transform(points[None], move)[0] - points, axis=1)
    return np.vstack([move, [0, 0, 1]]) if np.sqrt(np.mean(carried**2)) > WORTH_WARPING else None
