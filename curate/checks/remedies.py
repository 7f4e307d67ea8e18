"""What a person should do about a flag: fix the scene, drop the frame, or reject the scene."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Literal

from curate.checks import flags

if TYPE_CHECKING:
    from db import Flag, Frame, Scene

Remedy = Literal["fix", "drop", "reject"]
# Joins a flag's reason to the reason why a fix did not cure it.
AFTER_A_FIX = "; after a fix, "
_IDENTITY = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]


def remedy(scene: Scene, frame: Frame, flag: Flag) -> Remedy | None:
    """None for a flag that only informs or is fixed, and for a frame that is already dropped or left out.

    All the flags of a frame have one remedy: there is no use in registering a frame that is also black.
    """
    if not flag.holds or flag.fixed or frame.status == "rejected":
        return None
    if _can_be_kept(frame):
        return "fix"
    from db.records import FEWEST_FRAMES

    left = sum(other.status != "rejected" and _can_be_kept(other) for other in scene.frames)
    return "drop" if left >= FEWEST_FRAMES else "reject"


def why_not_accepted(scene: Scene) -> str | None:
    """What keeps a scene from being used, and the commands that cure it. None if it is ready."""
    name = shlex.quote(scene.name)
    if scene.status == "rejected":
        return f"it was rejected. To use it all the same, run `curate accept {name}`."
    if scene.too_few_frames:
        return "it has fewer than two frames that are kept and differently lit. Shoot or import more."
    if scene.status == "unchecked" or not scene.checked_side:
        return f"it has not been checked. Run `curate check {name}`."
    if scene.status == "accepted":
        return None
    held = [(frame, flag) for frame in scene.frames if frame.status == "review" for flag in frame.flags]
    faults = ", ".join(f"{frame.name} is flagged {flag.name}" for frame, flag in held if flag.holds)
    cures = {remedy(scene, frame, flag) for frame, flag in held}
    dropped = dict.fromkeys(frame.name for frame, flag in held if remedy(scene, frame, flag) == "drop")
    steps = [f"`curate reject {name} --frame {' --frame '.join(map(shlex.quote, dropped))}`"] * bool(dropped)
    steps += [f"`curate fix {name}`"] * ("fix" in cures)
    cure = (
        "Too few of its frames are good, so shoot it again"
        if "reject" in cures
        else f"Run {', then '.join(steps)}"
    )
    return f"it is in review, because {faults}. {cure}, or look at it with `curate review`."


def is_fixable(frame: Frame) -> bool:
    """Whether a fix could change anything: a flag, a mask painted since the last try, or a small shift."""
    holding = [flag for flag in frame.flags if flag.holds]
    if frame.status == "rejected" or any(flag.name not in flags.FIXABLE for flag in holding):
        return False
    if holding:
        return _can_be_kept(frame) or bool(frame.painted_mask)
    return bool(measured_shift(frame, None)) and not frame.registered


def measured_shift(frame: Frame, checked_side: int | None) -> float | None:
    """In pixels at the size of the check, or else at full size. None where it was not measured."""
    if frame.to_reference is None:
        return None
    if frame.to_reference == _IDENTITY:
        return 0.0
    for flag in frame.flags + frame.fixed:
        if flag.name == flags.SHIFTED:
            return flag.figure
    import numpy as np

    points = np.array([(x * frame.size[0], y * frame.size[1], 1) for x in (0.25, 0.75) for y in (0.25, 0.75)])
    moved = points @ np.transpose(frame.to_reference)
    shift = float(np.linalg.norm(moved / moved[:, 2:] - points)) / len(points) ** 0.5
    return shift * min(1, checked_side / max(frame.size)) if checked_side else shift


def _can_be_kept(frame: Frame) -> bool:
    holding = (flag for flag in frame.flags if flag.holds)
    return all(flag.name in flags.FIXABLE and AFTER_A_FIX not in flag.reason for flag in holding)
