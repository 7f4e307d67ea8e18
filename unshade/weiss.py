"""Weiss's estimate (2001): the derivative of reflectance is the median over a scene's lightings."""

from collections.abc import Sequence

import numpy as np

from unshade.colour import grey
from unshade.errors import UnshadeError
from unshade.gradients import Pair, both_inside, differences, floored, reintegrate


def frame_derivatives(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> Pair:
    """Log derivatives of N registered linear frames, stacked on a first axis; NaN where not valid.

    Frames are (H, W) or (H, W, C). `valid` is (H, W), or (N, H, W) with a mask for each frame.
    """
    stacks: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    for frame, mask in zip(frames, _masks(frames, valid), strict=True):
        logs = np.log(floored(frame, mask))
        for stack, derivative, inside in zip(stacks, differences(logs), both_inside(mask), strict=True):
            derivative[~inside] = np.nan
            stack.append(derivative)
    return np.stack(stacks[0]), np.stack(stacks[1])


def median_of_valid(stack: np.ndarray) -> np.ndarray:
    """The median over the first axis, ignoring NaN; zero where there is nothing else."""
    ordered = np.sort(stack, axis=0)  # NaN sorts last; many times faster than np.nanmedian
    count = (~np.isnan(stack)).sum(axis=0, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2])
    return np.nan_to_num(np.take_along_axis(ordered, middle, axis=0).mean(axis=0))


def median_derivatives(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> Pair:
    """The median of `frame_derivatives`: (H, W-1, ...) and (H-1, W, ...)."""
    dx, dy = frame_derivatives(frames, valid)
    return median_of_valid(dx), median_of_valid(dy)


def weiss_reflectance(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> np.ndarray:
    """Linear (H, W, 3) reflectance of a scene, at most about 1, and zero where no frame is valid.

    Brightness is Weiss's estimate. Colour is that of the frames' sum, which has the least noise.
    """
    masks = _masks(frames, valid)
    seen = np.logical_or.reduce(masks)
    if not seen.any():
        raise UnshadeError("the masks leave no pixel of any frame")
    brightness = np.exp(reintegrate(*median_derivatives([grey(frame) for frame in frames], masks), seen))
    total = np.sum([np.where(m[..., None], f, 0) for f, m in zip(frames, masks, strict=True)], axis=0)
    total = np.maximum(total, 1e-9)
    reflectance = total * (brightness * seen / grey(total))[..., None]
    return (reflectance / np.percentile(reflectance[seen], 99.5)).astype(np.float32)


def _masks(frames: Sequence[np.ndarray], valid: np.ndarray | None) -> np.ndarray:
    if len(frames) < 2 or len({frame.shape for frame in frames}) > 1:
        raise UnshadeError("Weiss's estimate needs two or more registered frames of one size")
    return np.broadcast_to(True if valid is None else np.asarray(valid), (len(frames), *frames[0].shape[:2]))
