"""Weiss's estimate (2001): the derivative of reflectance is the median over a scene's lightings."""

from collections.abc import Sequence

import numpy as np

from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.image.gradients import Pair, reintegrate
from unshade.image.levels import DARK_FRACTION, floored, white_level


def frame_derivatives(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> Pair:
    """Log derivatives of N registered linear frames, stacked on a first axis; NaN where not valid.

    Frames are (H, W) or (H, W, C). `valid` is (H, W), or (N, H, W) with a mask for each frame.
    """
    logs = _logs(frames, valid)
    return np.diff(logs, axis=2), np.diff(logs, axis=1)


def median_of_valid(stack: np.ndarray) -> np.ndarray:
    """The median over the first axis, ignoring NaN; zero where there is nothing else."""
    ordered = np.sort(stack, axis=0)  # NaN sorts last; many times faster than np.nanmedian
    count = (~np.isnan(stack)).sum(axis=0, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2])
    return np.nan_to_num(np.take_along_axis(ordered, middle, axis=0).mean(axis=0))


def weiss_reflectance(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> np.ndarray:
    """Linear (H, W, 3) reflectance of a scene, at most about 1, and zero where no frame is valid.

    Brightness is Weiss's estimate. Colour is that of the frames' sum, which has the least noise.
    """
    masks = _masks(frames, valid)
    seen = np.logical_or.reduce(masks)
    if not seen.any():
        raise UnshadeError("the masks leave no pixel of any frame")
    logs = _logs([grey(frame) for frame in frames], masks)
    dx, dy = (median_of_valid(np.diff(logs, axis=axis)) for axis in (2, 1))
    brightness = np.exp(reintegrate(dx, dy, seen))
    total = np.zeros(frames[0].shape, np.float32)
    for frame, mask in zip(frames, masks, strict=True):
        total += np.where(mask[..., None], frame, 0)
    total = np.maximum(total / white_level(total, seen), 1e-9)
    # Brightness was raised to a floor. What that added is grey, or the noise of black would show as colour.
    total += np.maximum(DARK_FRACTION - grey(total), 0)[..., None]
    reflectance = total * (brightness * seen / grey(total))[..., None]
    return (reflectance / white_level(reflectance, seen)).astype(np.float32)


def _logs(frames: Sequence[np.ndarray], valid: np.ndarray | None) -> np.ndarray:
    """Each frame's logarithm, in one array; NaN where not valid."""
    masks = _masks(frames, valid)
    logs = np.empty((len(frames), *frames[0].shape), np.float32)
    for log, frame, mask in zip(logs, frames, masks, strict=True):
        np.log(floored(frame, mask), out=log)
        log[~mask] = np.nan
    return logs


def _masks(frames: Sequence[np.ndarray], valid: np.ndarray | None) -> np.ndarray:
    if len(frames) < 2 or len({frame.shape for frame in frames}) > 1:
        raise UnshadeError("Weiss's estimate needs two or more registered frames of one size")
    valid = np.asarray(True if valid is None else valid, bool)
    return np.broadcast_to(valid, (len(frames), *frames[0].shape[:2]))
