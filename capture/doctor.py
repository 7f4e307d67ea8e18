"""What is connected, what will spoil a set, and the cure for each. It changes no setting."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Literal, NamedTuple

from capture import gphoto
from capture.camera import Camera
from capture.lights import switched_lights
from capture.rig import Rig
from capture.settings import FORMAT, RULES, SHUTTER, Rule, number
from capture.virtual import virtual_camera
from capture.virtual_scene import SIZE, VirtualScene
from db import Store
from unshade.errors import UnshadeError
from unshade.sizes import WORKING_SIDE

GIGABYTE = 10**9
ROOM_FOR_A_SCENE = GIGABYTE
LOW_BATTERY = 25


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    """A note is for what `capture scene` puts right by itself, or cannot see."""
    text: str


def examine(wanted: str | None, rig: Rig, db: Path, test_shot: bool) -> Iterator[Finding]:
    for findings in (_camera(wanted, test_shot), _lights(rig), _store(db)):
        try:
            yield from findings
        except UnshadeError as error:
            yield Finding("problem", str(error))


def _open(wanted: str | None) -> AbstractContextManager[Camera]:
    if wanted == "virtual":
        return virtual_camera(SIZE, VirtualScene(seed=0, lights=1).expose)
    return closing(Camera(wanted))


def _camera(wanted: str | None, test_shot: bool) -> Iterator[Finding]:
    with _open(wanted) as camera:
        kind = "virtual camera" if camera.virtual else "camera"
        yield Finding("ok", f"{kind}: {camera.model} at {camera.port}")
        for model, port in gphoto.connected_cameras(camera.gp):
            if port != camera.port:
                yield Finding("note", f"also connected: {model} at {port}")
        camera.require_capture()
        yield from _settings(camera)
        yield from _supplies(camera)
        if test_shot:
            yield _test_shot(camera)
        if not camera.virtual:
            yield Finding("note", "by hand: switch image stabilisation off, since it drifts on a tripod")


def _settings(camera: Camera) -> Iterator[Finding]:
    findings = {rule.label: _setting(camera, rule) for rule in RULES}
    yield from filter(None, findings.values())
    if hidden := [label for label, finding in findings.items() if not finding]:
        yield Finding("note", f"not reported, so look for yourself: {', '.join(hidden)}")


def _setting(camera: Camera, rule: Rule) -> Finding | None:
    setting = rule.read(camera)
    if not setting or not setting.value:
        return None
    if rule.is_sound(setting.value):
        return Finding("ok", f"{rule.label} is {setting.value}")
    if cure := rule.sound_choice(setting):
        harm = f"{rule.label} is {setting.value}, so {rule.harm}"
        return Finding("note", f"{harm}: `capture scene` will set {cure} while it shoots")
    return Finding("problem", rule.complaint(setting.value))


def _supplies(camera: Camera) -> Iterator[Finding]:
    if battery := camera.read("batterylevel"):
        charge = (battery.value or "").rstrip("%")
        if charge.lower() == "low" or (charge.isdigit() and int(charge) < LOW_BATTERY):
            yield Finding("problem", f"battery is {battery.value}: change it now, as that moves the camera")
        else:
            yield Finding("ok", f"battery is {battery.value}")
    target = camera.read("capturetarget")
    uses_card = not target or "card" in (target.value or "").lower()
    if uses_card and (free := camera.free_space()) is not None:
        yield _room("the card", free, "empty it now, as that moves the camera")


def _test_shot(camera: Camera) -> Finding:
    files = camera.shoot(number(SHUTTER.value(camera)) or 0, twins="+" in FORMAT.value(camera))
    photo = files[0].decode(WORKING_SIDE)
    camera.free(files)
    info, clipped = photo.info, photo.clipped.mean()
    decoded = f"the test shot decodes: {info.width} x {info.height}, {clipped:.1%} clipped"
    return Finding("ok", f"{decoded}, RAW") if info.raw else Finding("note", f"{decoded}, but is not RAW")


def _lights(rig: Rig) -> Iterator[Finding]:
    with switched_lights(rig):
        how = f"over {rig.serial}" if rig.serial else "by a command" if rig.command else "by hand"
        yield Finding("ok", f"lights are switched {how}")


def _store(db: Path) -> Iterator[Finding]:
    if db.exists():
        with Store.open(db) as store:
            store.require_writable()
    folder = next(parent for parent in db.resolve().parents if parent.exists())
    yield _room(f"the disk of {db}", shutil.disk_usage(folder).free, "free some space, or give another --db")


def _room(what: str, free: int, cure: str) -> Finding:
    text = f"{what} has {free / GIGABYTE:.1f} GB free"
    return Finding("ok", text) if free >= ROOM_FOR_A_SCENE else Finding("problem", f"{text}: {cure}")
