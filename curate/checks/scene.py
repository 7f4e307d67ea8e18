"""Check stored scenes, and record the results in the store."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from curate.checks import flags
from curate.checks.align.poses import IDENTITY
from curate.checks.duplicates import SignatureIndex
from curate.checks.features import Features, extract_features
from curate.checks.frames import DEFAULT_TOLERANCE, SceneResult, check_frames
from curate.checks.geometry import FrameResult
from curate.checks.remedies import AFTER_A_FIX
from db import Flag, Frame, FrameCheck, Scene, SceneCheck, Store
from db.pixels.geometry import rescaled, warp_pixels, warp_valid
from unshade.errors import UnshadeError
from unshade.image.resize import shrunk_size

# Each holds up to 8 frames' maps, about 200 MB.
MOST_WORKERS = 4
# What makes a scene come first in review: a frame that cannot be rescued, then one that can.
_SEVERITY = {flags.UNMEASURABLE: 8, flags.MOVED_OBJECT: 4, flags.SHIFTED: 2}
# A frame that would lose more of its picture than this is not worth rescuing.
LARGEST_LOSS = 0.5


def check_scene(store: Store, scene: Scene, tolerance: float | None = None) -> Scene:
    """Check one scene and return it as it then stands. The tolerance is its last one unless given."""
    store.require_writable()
    store, scene, check = _check(store, scene, tolerance)
    if store.changed_since(scene):
        return check_scene(store, scene, tolerance)
    return _record(store, scene, check, SignatureIndex(store))


def check_scenes(
    store: Store,
    scenes: Sequence[Scene],
    tolerance: float | None = None,
    on_done: Callable[[int, int], None] | None = None,
    size: int | None = None,
) -> list[str]:
    """Check many at once, recording each in order. Returns a line for each that could not be read.

    Unless `size` is given, a scene that was last checked above the working size is checked that large again.
    """
    store.require_writable()
    index, failures = SignatureIndex(store), []
    with _workers() as pool:
        jobs = deque((scene, pool.submit(_check, store, scene, tolerance, size)) for scene in scenes)
        while jobs:
            wait([jobs[0][1]])
            # Whatever is ready goes in one commit, so that a slow disk does not set the pace.
            with store.transaction():
                while jobs and jobs[0][1].done():
                    scene, job = jobs.popleft()
                    if isinstance(error := job.exception(), UnshadeError):
                        failures.append(f"{scene.name}: {error}")
                    elif store.changed_since(job.result()[1]):
                        # Another command has fixed or masked it meanwhile, so this result is out of date.
                        jobs.append((scene, pool.submit(_check, store, scene, tolerance, size)))
                    else:
                        _record(*job.result(), index)
            if on_done:
                on_done(len(scenes) - len(jobs), len(scenes))
    return failures


def check_again(store: Store, scene: Scene, *, fix: bool = False) -> Scene:
    """Check a scene that was checked before, as a step that can be undone.

    With `fix`, every measured shift is registered, and every flag that then passes is marked fixed.
    """
    store, scene, check = _check(store, scene, None, fix=fix)
    return store.record_fix(scene, replace(check, flags=list(scene.flags)))


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """One scene for each core. The threads of OpenCV and BLAS would only compete with them."""
    pool, before = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS)), cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(before)


def _check(
    store: Store, scene: Scene, tolerance: float | None, size: int | None = None, fix: bool = False
) -> tuple[Store, Scene, SceneCheck]:
    """The store at the size of the check, the scene as it now stands, and its check.

    It only reads the store, so several can run at once.
    """
    scene = store.reload(scene)
    # A smaller check could pass a shift that the last one found, and would bar training at that size.
    size = size or max(store.working_side, scene.checked_side or 0)
    if size != store.working_side:
        store = store.at_size(size)
    tolerance = tolerance or scene.tolerance or DEFAULT_TOLERANCE

    def features(frame: Frame) -> Features:
        return extract_features(*store.working(frame), frame.settings)

    found = _check_frames(scene, features, tolerance)
    frames = {
        frame.id: _frame_check(frame, result, store.working_side, fix)
        for frame, result in zip(scene.frames, found.results, strict=True)
    }
    # What was fixed stays fixed while it still passes.
    frames |= _fixed(store, scene, frames, tolerance, [f.id for f in scene.frames if fix or f.fixed])
    return store, scene, SceneCheck(frames, _severity(scene, frames), tolerance, signature=found.signature)


def _record(store: Store, scene: Scene, check: SceneCheck, index: SignatureIndex) -> Scene:
    with store.transaction():
        if check.signature and (alike := index.lookalikes(scene.id, check.signature)):
            store.link_duplicates([scene.id, *alike])
            likeness, closest = max((likeness, scene_id) for scene_id, likeness in alike.items())
            twin = store.scenes([closest])[0]
            reason = f"it is {likeness:.0%} like {twin.name!r}"
            if twin.split == store.reload(scene).split:
                reason += ", so they stay on one side of the split"
            check = replace(check, flags=[Flag(flags.NEAR_DUPLICATE, 100 * likeness, reason, holds=False)])
        return store.record_check(scene, check)


def _check_frames(scene: Scene, features: Callable[[Frame], Features], tolerance: float) -> SceneResult:
    if not scene.frames:
        raise UnshadeError(f"scene {scene.name!r} has no lit frames to check. Shoot or import some.")
    dropped = {number for number, frame in enumerate(scene.frames) if frame.decision == "rejected"}
    return check_frames(
        lambda number: features(scene.frames[number]),
        len(scene.frames),
        tolerance,
        dropped,
        on_set=scene.tethered,
    )


def _severity(scene: Scene, checks: dict[int, FrameCheck]) -> float:
    kept = [checks[frame.id] for frame in scene.frames if frame.decision != "rejected"]
    return sum(
        _flag_severity(flag) for check in kept if not check.left_out for flag in check.flags if not flag.fixed
    )


def _flag_severity(flag: Flag) -> float:
    """Among flags of one kind, the larger figure comes first."""
    if not flag.holds:
        return 0.01
    figure = (flag.figure or 0) if flag.name in (flags.SHIFTED, flags.MOVED_OBJECT) else 0
    return _SEVERITY.get(flag.name, 1) * (1 + figure / (figure + 10))


def _frame_check(frame: Frame, result: FrameResult, working_side: int, fix: bool) -> FrameCheck:
    width, height = shrunk_size(*frame.size, working_side)
    pose, registered = result.pose, False
    if pose is not None and pose is not IDENTITY:
        pose = rescaled(pose, *np.divide(frame.size, (width, height)))
        pose /= pose[2, 2]
        # A doubtful shift is registered only when a person asks, and then stays so.
        registered = result.surely_shifted or fix or frame.registered
    mask = None if result.mask is None else result.mask[:height, :width]
    repeats = any(flag.name == flags.SAME_LIGHT and not flag.holds for flag in result.flags)
    return FrameCheck(pose, result.flags, registered, mask, left_out=repeats)


def _fixed(
    store: Store, scene: Scene, checks: dict[int, FrameCheck], tolerance: float, frame_ids: Sequence[int]
) -> dict[int, FrameCheck]:
    """Check again, registered and masked, and mark these frames' flags fixed where that finds nothing."""
    faulty = [id for id in frame_ids if any(flag.name in flags.FIXABLE for flag in checks[id].flags)]
    if not faulty:
        return {}
    losses = {}

    def features(frame: Frame) -> Features:
        repaired, losses[frame.id] = _repaired(store, frame, checks[frame.id])
        return repaired

    again = _check_frames(scene, features, tolerance).results
    return {
        frame.id: _after_fix(checks[frame.id], result, losses[frame.id])
        for frame, result in zip(scene.frames, again, strict=True)
        if frame.id in faulty
    }


def _repaired(store: Store, frame: Frame, check: FrameCheck) -> tuple[Features, float]:
    """The frame as training would get it, and the share of its picture that this costs."""
    pixels, clipped, whole = store.working(frame)
    excluded = store.excluded(frame, whole.shape) if frame.painted_mask else check.excluded
    valid = whole if excluded is None else whole & ~excluded
    if check.registered and check.to_reference is not None:
        pose = rescaled(check.to_reference, *np.divide(whole.shape[::-1], frame.size))
        pixels, valid = warp_pixels(pixels, pose), warp_valid(valid, pose)
        clipped = ~warp_valid(~clipped, pose)
    return extract_features(pixels, clipped, valid, frame.settings), 1 - valid.sum() / max(whole.sum(), 1)


def _after_fix(first: FrameCheck, again: FrameResult, loss: float) -> FrameCheck:
    faults = [flag.reason for flag in again.flags if flag.name in flags.GEOMETRY]
    if loss > LARGEST_LOSS:
        faults.append(f"only {1 - loss:.0%} of the picture is left")
    judged = [
        flag._replace(fixed=not faults, reason=AFTER_A_FIX.join([flag.reason, *faults[:1]]))
        if flag.name in flags.FIXABLE
        else flag
        for flag in first.flags
    ]
    return replace(first, flags=judged)
