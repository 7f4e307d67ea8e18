"""A shoot from start to end: camera, lights and store are opened, and left as they should be."""

import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from capture.camera.device import Camera
from capture.camera.lock import SettingsLock
from capture.camera.tether import Tether
from capture.lights.rig import Rig
from capture.lights.switching import switched_lights
from capture.prompts import Prompts, Stopped
from capture.session.loop import ShootingLoop
from capture.session.plan import ShootPlan, earlier_scene, settled, standing_frames
from capture.session.recorder import SceneRecorder
from capture.virtual.accidents import parse_accidents
from capture.virtual.camera import virtual_camera
from capture.virtual.scene import SIZE, VirtualScene
from curate.checks.scene import check_scene
from db import Scene, Store
from unshade.cli.terminal import DEFAULT_DB
from unshade.errors import UnshadeError


def shoot_scene(plan: ShootPlan, prompts: Prompts) -> Scene | None:
    """Shoot, store and check a scene. None if it was stopped before the first frame."""
    earlier = earlier_scene(plan)
    plan = settled(plan, earlier)
    with _exit_on_signals(), _open_camera(plan) as camera:
        return shoot_with(camera, plan, earlier, prompts)


def shoot_with(camera: Camera, plan: ShootPlan, earlier: Scene | None, prompts: Prompts) -> Scene | None:
    _require_same_kind(camera, earlier)
    camera.require_capture()
    prompts.say(f"Virtual camera, seed {plan.seed}." if plan.virtual else f"{camera.model} at {camera.port}.")
    lock = SettingsLock(camera, earlier.details["locked"] if earlier else plan.settings)
    tether = Tether(camera, lock, prompts, [frame.sha256 for frame in earlier.frames] if earlier else [])
    recorder = None
    try:
        with switched_lights(plan.rig) as switch, suppress(Stopped):
            tether.hold_settings()
            if standing_frames(earlier):
                lock.require(plan.fixed)
            recorder = SceneRecorder(Store.open(plan.db, create=True), plan, earlier, camera.virtual)
            ShootingLoop(plan, recorder, tether, switch, prompts).run()
    finally:
        if left := lock.restore():
            prompts.warn(f"Could not give the camera its own settings back. They were: {', '.join(left)}.")
        if recorder:
            _say_how_to_resume(recorder, prompts)
    if not recorder or not recorder.scene:
        return None
    check_scene(recorder.store, recorder.scene)
    return recorder.store.reload(recorder.scene)


@contextmanager
def _open_camera(plan: ShootPlan) -> Iterator[Camera]:
    if plan.virtual:
        scene = VirtualScene(plan.seed or 0, plan.lights, parse_accidents(plan.accidents, plan.lights))
        with virtual_camera(SIZE, scene.expose) as camera:
            scene.render()
            yield camera
    else:
        with closing(Camera(plan.camera)) as real:
            yield real


def _require_same_kind(camera: Camera, earlier: Scene | None) -> None:
    if earlier and earlier.virtual != camera.virtual:
        kind, cure = ("virtual", "add") if earlier.virtual else ("real", "leave out")
        raise UnshadeError(f"{earlier.name!r} is a {kind} scene: {cure} --camera virtual")


def _say_how_to_resume(recorder: SceneRecorder, prompts: Prompts) -> None:
    if not recorder.scene or not recorder.missing:
        return
    plan, name = recorder.plan, recorder.scene.name
    options = ["--resume", *["--camera", "virtual"] * plan.virtual]
    options += ["--db", str(plan.db)] * (plan.db != DEFAULT_DB)
    line = shlex.join([*options, "--", name] if name.startswith("-") else [name, *options])
    rig = ", with the same options for the lights" if plan.rig != Rig() else ""
    prompts.say(f"{len(plan.sequence) - len(recorder.missing)} of {len(plan.sequence)} frames are saved.")
    prompts.say(f"To carry on{rig}: capture scene {line}")


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """A `kill` or a closed terminal also puts out the lights and gives the camera its settings back."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda sent, _: sys.exit(128 + sent)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
