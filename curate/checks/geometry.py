"""A frame's measurements, put as flags: each with its figure, and its reason in words."""

from dataclasses import dataclass, field

import numpy as np

from curate.checks import flags
from curate.checks.align.poses import IDENTITY, NOISE, distance
from curate.checks.align.refine import LEAST_EVIDENCE
from curate.checks.align.rest import RestPose
from curate.checks.moved.search import Moved, own_mask
from curate.checks.quality import Quality
from db import Flag

# Light alone can seem to move relief by this many pixels, and paint by none.
DOUBT = 0.5


@dataclass
class Measurement:
    """What is kept of a frame once it has been measured."""

    shape: tuple[int, int]
    quality: Quality
    pose: np.ndarray | None
    """To the alignment's coordinates; None where it could not be measured."""
    match: float = 0.0
    evidence: float = 0.0
    moved: list[Moved] = field(default_factory=list)

    @property
    def doubt(self) -> float:
        """How many pixels of a shift may be the light's doing."""
        return DOUBT * (1 - self.match)

    @property
    def largest_error(self) -> float:
        return NOISE + 2 * self.doubt


@dataclass(frozen=True)
class FrameResult:
    pose: np.ndarray | None
    """To the scene's coordinates, at the working size."""
    flags: list[Flag]
    mask: np.ndarray | None = None
    """Where something moved, in the frame's own coordinates."""
    surely_shifted: bool = False
    """Whether the shift is more than light and noise can account for, even if within the tolerance."""

    def has(self, name: str) -> bool:
        return any(flag.name == name for flag in self.flags)


def geometry_result(seen: Measurement, rest: RestPose, tolerance: float) -> FrameResult:
    """Judge a frame against where the camera stood for most of the scene."""
    if seen.pose is None:
        return FrameResult(None, [_unmeasurable(seen)])
    pose = np.linalg.inv(rest.pose) @ seen.pose
    shift = distance(pose, IDENTITY, rest.landmarks)
    found, mask = [], None
    if shift > tolerance + seen.doubt:
        reason = f"the camera moved by {shift:.1f} px, and the tolerance is {tolerance:g} px"
        found.append(Flag(flags.SHIFTED, shift, reason))
    elif shift < NOISE:
        pose = IDENTITY
    if seen.moved:
        mask = own_mask(seen.moved, seen.pose, seen.shape)
        found.append(_moved_object(seen.moved, float(mask.mean())))
    return FrameResult(pose, found, mask, shift > min(tolerance + seen.doubt, seen.largest_error))


def _unmeasurable(seen: Measurement) -> Flag:
    if seen.quality.sharpness is None:
        reason = "it is black or featureless, so there is nothing to align it by"
    else:
        reason = "too little of it matches the other frames to tell whether the camera moved"
    evidence = max(seen.evidence, 0)
    return Flag(
        flags.UNMEASURABLE,
        evidence,
        f"{reason} (its best match scores {evidence:.1f} of the {LEAST_EVIDENCE:g} needed)",
    )


def _moved_object(moved: list[Moved], share: float) -> Flag:
    return Flag(
        flags.MOVED_OBJECT, 100 * share, f"{moved[0].reason}; its mask covers {share:.1%} of the picture"
    )
