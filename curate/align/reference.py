"""Which frames stood still, and so which are to blame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from curate.align.panel import Panel
from curate.align.poses import IDENTITY, carry


class Rest(NamedTuple):
    pose: np.ndarray
    """Where the camera stood, in the panel's coordinates. It defines the scene's."""
    landmarks: np.ndarray
    """The points at which a shift is measured."""


def resting_place(poses: Iterable[np.ndarray | None], panel: Panel, tolerance: float) -> Rest:
    """Where the camera stood for most frames, given oldest first; on a tie, where it stood first.

    It is the mean of the largest group that agrees, so that no one frame's error becomes the scene's.
    """
    known = np.array([pose / pose[2, 2] for pose in poses if pose is not None])
    if not panel.members or not len(known):
        return Rest(IDENTITY, np.zeros((1, 2)))
    landmarks = panel.landmarks()
    landed = np.array([carry(np.linalg.inv(pose), landmarks) for pose in known])
    near = np.array([((landed - one) ** 2).sum(2).mean(1) <= tolerance**2 for one in landed])
    return Rest(known[near[near.sum(1).argmax()]].mean(0), landmarks)
