"""Where the camera stood for most of a scene. Every shift is measured from there."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from curate.checks.align.joint import JointAlignment
from curate.checks.align.poses import IDENTITY, carry


class RestPose(NamedTuple):
    pose: np.ndarray
    """Where the camera stood, in the alignment's coordinates. It defines the scene's."""
    landmarks: np.ndarray
    """The points at which a shift is measured."""


def rest_pose(poses: Iterable[np.ndarray | None], alignment: JointAlignment, tolerance: float) -> RestPose:
    """Where the camera stood for most frames, given oldest first; on a tie, where it stood first.

    It is the median of the largest group that agrees, so that no one frame's error becomes the scene's.
    """
    known = np.array([pose / pose[2, 2] for pose in poses if pose is not None])
    if not alignment.members or not len(known):
        return RestPose(IDENTITY, np.zeros((1, 2)))
    landmarks = alignment.landmarks()
    landed = np.array([carry(np.linalg.inv(pose), landmarks) for pose in known])
    near = np.array([((landed - one) ** 2).sum(2).mean(1) <= tolerance**2 for one in landed])
    return RestPose(np.median(known[near[near.sum(1).argmax()]], axis=0), landmarks)
