"""Examine a stored scene, and put the result as the store records it."""

from collections.abc import Callable

import numpy as np

from curate import flags
from curate.align.poses import IDENTITY
from curate.examine import DEFAULT_TOLERANCE, Examination, examine
from curate.findings import Finding
from curate.quality import on_set
from curate.study import Study, study_frame
from db import Flag, Frame, FrameCheck, Scene, SceneCheck, Store
from db.geometry import rescaled
from unshade.errors import UnshadeError
from unshade.sizes import shrunk_size

# What makes a scene come first in review: a frame that cannot be rescued, then one that can.
_GRAVITY = {flags.UNMEASURABLE: 8, flags.MOVED_OBJECT: 4, flags.SHIFTED: 2}


def inspect_scene(store: Store, scene: Scene, tolerance: float | None) -> SceneCheck:
    """It reads the store but does not write to it, so several can run at once."""
    tolerance = tolerance or scene.tolerance or DEFAULT_TOLERANCE

    def study(frame: Frame) -> Study:
        return study_frame(*store.working(frame), frame.settings)

    found = examine_frames(scene, study, tolerance)
    frames = {
        frame.id: _frame_check(scene, frame, finding, shrunk_size(*frame.size, store.working_side))
        for frame, finding in zip(scene.frames, found.findings, strict=True)
    }
    return SceneCheck(frames, severity(scene, frames), tolerance, signature=found.signature)


def examine_frames(scene: Scene, study: Callable[[Frame], Study], tolerance: float) -> Examination:
    if not scene.frames:
        raise UnshadeError(f"scene {scene.name!r} has no lit frames to check: shoot or import some")
    dropped = {number for number, frame in enumerate(scene.frames) if frame.decision == "rejected"}
    return examine(lambda number: study(scene.frames[number]), len(scene.frames), tolerance, dropped)


def severity(scene: Scene, checks: dict[int, FrameCheck]) -> float:
    kept = [checks[frame.id] for frame in scene.frames if frame.decision != "rejected"]
    return sum(_gravity(flag) for check in kept for flag in check.flags if not flag.fixed)


def _gravity(flag: Flag) -> float:
    """Among flags of one kind, the larger figure is the graver."""
    if not flag.holds:
        return 0.01
    figure = (flag.figure or 0) if flag.name in (flags.SHIFTED, flags.MOVED_OBJECT) else 0
    return _GRAVITY.get(flag.name, 1) * (1 + figure / (figure + 10))


def _frame_check(scene: Scene, frame: Frame, finding: Finding, working_size: tuple[int, int]) -> FrameCheck:
    pose = finding.pose
    if pose is not None and pose is not IDENTITY:
        pose = rescaled(pose, *np.divide(frame.size, working_size))
        pose /= pose[2, 2]
    mask = None if finding.mask is None else finding.mask[: working_size[1], : working_size[0]]
    # What stopped the shoot and was kept all the same still waits for a person.
    found = list(map(on_set, finding.flags)) if scene.tethered else finding.flags
    return FrameCheck(pose, found, finding.has(flags.SHIFTED), mask)
