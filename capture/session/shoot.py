"""A shoot from start to end: opening the camera, the lights and the store, and the closing summary."""

import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from capture.camera.device import Camera
from capture.camera.lock import SettingsLock
from capture.camera.tether import Tether
from capture.lights.rig import Rig
from capture.lights.switching import switched_lights
from capture.prompts import Prompts, Stopped
from capture.session.loop import ShootingLoop, ShowFrame
from capture.session.plan import ShootPlan, earlier_scene, settled, standing_frames
from capture.session.recorder import SceneRecorder
from capture.virtual.accidents import parse_accidents
from capture.virtual.camera import virtual_camera
from capture.virtual.scene import SIZE, VirtualScene
from curate.checks.scene import check_scene
from curate.report import print_scenes
from db import Scene, Store
from unshade.cli.terminal import DEFAULT_DB
from unshade.errors import UnshadeError


def shoot_scene(plan: ShootPlan, prompts: Prompts) -> None:
    """Shoot, store and check a scene, and say what to do next."""
    earlier = earlier_scene(plan)
    plan = settled(plan, earlier)
    with ExitStack() as page:
        with _exit_on_signals(), _open_camera(plan) as camera:
            recorder = shoot_with(camera, plan, earlier, prompts, page)
        if not recorder or not recorder.scene:
            prompts.say("Stopped before the first frame, so nothing was stored.")
            return
        check_scene(recorder.store, recorder.scene)
        scene = recorder.store.reload(recorder.scene)
        print_scenes([scene])
        prompts.say(_how_to_resume(recorder) or _next_step(scene, plan))
        if plan.watch:
            prompts.pause("The page stays open until you press a key.")


def shoot_with(
    camera: Camera, plan: ShootPlan, earlier: Scene | None, prompts: Prompts, page: ExitStack
) -> SceneRecorder | None:
    """Shoot with an open camera. The page of `--watch` is left on `page`, so that it outlives the camera."""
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
            show = _open_page(recorder.store, page, plan.device) if plan.watch else None
            ShootingLoop(plan, recorder, tether, switch, prompts, show).run()
    except BaseException:
        if recorder and (advice := _how_to_resume(recorder)):
            prompts.say(advice)
        raise
    finally:
        if left := lock.restore():
            prompts.warn(f"Could not restore the camera's own settings. They were: {', '.join(left)}.")
    return recorder


def _open_page(store: Store, page: ExitStack, device: str | None) -> ShowFrame:
    from curate.review.server import watching

    return page.enter_context(watching(store, open_browser=True, device=device)).show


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


def _how_to_resume(recorder: SceneRecorder) -> str | None:
    """None if the scene is complete, or was never begun."""
    if not recorder.scene or not recorder.missing:
        return None
    plan, total = recorder.plan, len(recorder.plan.sequence)
    command = _command(
        plan, "capture scene", recorder.scene.name, "--resume", *["--camera", "virtual"] * plan.virtual
    )
    rig = ", with the same options for the lights" if plan.rig != Rig() else ""
    return f"{total - len(recorder.missing)} of {total} frames are saved.\nTo shoot the rest{rig}: {command}"


def _next_step(scene: Scene, plan: ShootPlan) -> str:
    if scene.status == "accepted":
        return f"Next, shoot another scene, or train on the accepted ones: {_command(plan, 'train hybrid')}"
    return f"Next, fix or drop the flagged frames: {_command(plan, 'curate review')}"


def _command(plan: ShootPlan, command: str, name: str | None = None, *options: str) -> str:
    """A line that can be pasted into a shell, for this plan's store."""
    words = [*options, *["--db", str(plan.db)] * (plan.db != DEFAULT_DB)]
    if name is not None:
        words = [*words, "--", name] if name.startswith("-") else [name, *words]
    return shlex.join([*command.split(), *words])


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
