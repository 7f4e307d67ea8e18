"""Check stored scenes, and record what is found."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace

import cv2
from threadpoolctl import threadpool_limits

from curate import flags
from curate.duplicates import SignatureIndex
from curate.inspection import inspect_scene
from curate.mending import mended
from db import Flag, Scene, SceneCheck, Store
from unshade.errors import UnshadeError

# Each holds up to 8 frames' maps, about 200 MB.
MOST_WORKERS = 4


def check_scene(store: Store, scene: Scene, tolerance: float | None = None) -> Scene:
    """Check one scene and return it as it then stands. The tolerance is its last one unless given."""
    store.require_writable()
    return _record(store, scene, _inspect(store, scene, tolerance), SignatureIndex(store))


def check_scenes(
    store: Store,
    scenes: Sequence[Scene],
    tolerance: float | None = None,
    on_done: Callable[[int, int], None] | None = None,
) -> list[str]:
    """Check many at once, recording each in order. Returns a line for each that could not be read."""
    store.require_writable()
    index, failures = SignatureIndex(store), []
    with _workers() as pool:
        jobs = deque((scene, pool.submit(_inspect, store, scene, tolerance)) for scene in scenes)
        while jobs:
            wait([jobs[0][1]])
            # Whatever is ready goes in one commit, so that a slow disk does not set the pace.
            with store.transaction():
                while jobs and jobs[0][1].done():
                    scene, job = jobs.popleft()
                    if isinstance(error := job.exception(), UnshadeError):
                        failures.append(f"{scene.name}: {error}")
                    else:
                        _record(store, scene, job.result(), index)
            if on_done:
                on_done(len(scenes) - len(jobs), len(scenes))
    return failures


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """A scene to each core. The threads of OpenCV and BLAS would only compete with them."""
    pool, before = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS)), cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(before)


def _inspect(store: Store, scene: Scene, tolerance: float | None) -> SceneCheck:
    check = inspect_scene(store, scene, tolerance)
    # What was fixed stays fixed while it still passes.
    fixed = {frame.id for frame in scene.frames if frame.fixed}
    return mended(store, scene, check, fixed) if fixed else check


def _record(store: Store, scene: Scene, check: SceneCheck, index: SignatureIndex) -> Scene:
    with store.transaction():
        if check.signature and (alike := index.lookalikes(scene.id, check.signature)):
            store.link_duplicates([scene.id, *alike])
            likeness, closest = max((likeness, scene_id) for scene_id, likeness in alike.items())
            name = store.scenes([closest])[0].name
            reason = f"it is {likeness:.0%} like {name!r}, so they stay on one side of the split"
            check = replace(check, flags=[Flag(flags.NEAR_DUPLICATE, 100 * likeness, reason, holds=False)])
        return store.record_check(scene, check)
