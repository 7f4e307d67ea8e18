"""Where the camera stood for most of a scene. Every shift is measured from there."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from curate.checks.align.joint import JointAlignment
from curate.checks.align.poses import IDENTITY, NOISE, carry


class RestPose(NamedTuple):
    pose: np.ndarray
    """Where the camera stood, in the alignment's coordinates. It defines the scene's."""
    landmarks: np.ndarray
    """The points at which a shift is measured."""


def rest_pose(
    poses: Iterable[tuple[np.ndarray | None, float]], alignment: JointAlignment, tolerance: float
) -> RestPose:
    """Where the camera stood for most frames, given oldest first; on a tie, where it stood first.

    Each pose comes with its largest likely error. The result is the mean of the largest group that agrees,
    without any frame that is further than that from the group's middle, whose shift is then measured in full.
    """
    measured = [(pose / pose[2, 2], error) for pose, error in poses if pose is not None]
    if not alignment.members or not measured:
        return RestPose(IDENTITY, np.zeros((1, 2)))
    known, errors = map(np.array, zip(*measured, strict=True))
    landmarks = alignment.landmarks()
    landed = np.array([carry(np.linalg.inv(pose), landmarks) for pose in known])
    near = np.array([((landed - one) ** 2).sum(2).mean(1) <= tolerance**2 for one in landed])
    group = near[near.sum(1).argmax()]
    apart = np.sqrt(((landed - np.median(landed[group], axis=0)) ** 2).sum(2).mean(1))
    still = group & (apart <= errors)
    still = still if still.any() else group
    # Frames within the noise are never registered, so where they are the most, they alone must define it.
    unmoved = still & (np.sqrt(((landed - landed[still].mean(0)) ** 2).sum(2).mean(1)) < NOISE)
    return RestPose(known[unmoved if 2 * unmoved.sum() > still.sum() else still].mean(0), landmarks)
