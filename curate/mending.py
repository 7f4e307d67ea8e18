"""A second look at a scene, registered and masked, which says what a fix has mended."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from curate import flags
from curate.findings import Finding
from curate.inspection import examine_frames, severity
from curate.study import Study, study_frame
from db import Frame, FrameCheck, Scene, SceneCheck, Store
from db.geometry import rescaled, warp_pixels, warp_valid

# A frame that would lose more of its picture than this is not worth rescuing.
LARGEST_LOSS = 0.5
_MENDABLE = (flags.SHIFTED, flags.MOVED_OBJECT)


def mended(store: Store, scene: Scene, check: SceneCheck, frame_ids: Collection[int]) -> SceneCheck:
    """The check, with these frames' flags marked fixed where a second look, as trained on, finds nothing."""
    faulty = [id for id in frame_ids if any(flag.name in _MENDABLE for flag in check.frames[id].flags)]
    if not faulty:
        return check
    losses = {}

    def study(frame: Frame) -> Study:
        repaired, losses[frame.id] = _repaired(store, frame, check.frames[frame.id])
        return repaired

    again = examine_frames(scene, study, check.tolerance).findings
    frames = dict(check.frames)
    for frame, finding in zip(scene.frames, again, strict=True):
        if frame.id in faulty:
            frames[frame.id] = _second_opinion(frames[frame.id], finding, losses[frame.id])
    return replace(check, frames=frames, severity=severity(scene, frames))


def _repaired(store: Store, frame: Frame, check: FrameCheck) -> tuple[Study, float]:
    """The frame as training would get it, and the share of its picture that this costs."""
    pixels, clipped, whole = store.working(frame)
    excluded = store.excluded(frame, whole.shape) if frame.painted_mask else check.excluded
    valid = whole if excluded is None else whole & ~excluded
    if check.registered and check.to_reference is not None:
        pose = rescaled(check.to_reference, *np.divide(whole.shape[::-1], frame.size))
        pixels, valid = warp_pixels(pixels, pose), warp_valid(valid, pose)
        clipped = ~warp_valid(~clipped, pose)
    return study_frame(pixels, clipped, valid, frame.settings), 1 - valid.sum() / max(whole.sum(), 1)


def _second_opinion(first: FrameCheck, again: Finding, loss: float) -> FrameCheck:
    faults = [flag.reason for flag in again.flags if flag.name in flags.GEOMETRY]
    if loss > LARGEST_LOSS:
        faults.append(f"only {1 - loss:.0%} of the picture is left")
    verdict = [
        flag._replace(fixed=not faults, reason="; after a fix, ".join([flag.reason, *faults[:1]]))
        if flag.name in _MENDABLE
        else flag
        for flag in first.flags
    ]
    return replace(first, flags=verdict)
