"""What is connected, what will spoil a set, and the cure for each. It changes no setting."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Literal, NamedTuple

from capture.camera import gphoto
from capture.camera.device import Camera
from capture.camera.settings import FORMAT, RULES, SHUTTER, SettingRule, number
from capture.lights.rig import Rig
from capture.lights.switching import switched_lights
from capture.virtual.camera import virtual_camera
from capture.virtual.scene import SIZE, VirtualScene
from db import Store
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE

GIGABYTE = 10**9
ROOM_FOR_A_SCENE = GIGABYTE
LOW_BATTERY = 25


class Diagnosis(NamedTuple):
    level: Literal["ok", "note", "problem"]
    """A note is for what `capture scene` puts right by itself, or cannot check."""
    text: str


def diagnose(wanted: str | None, rig: Rig, db: Path, test_shot: bool) -> Iterator[Diagnosis]:
    for diagnoses in (_camera(wanted, test_shot), _lights(rig), _store(db)):
        try:
            yield from diagnoses
        except UnshadeError as error:
            yield Diagnosis("problem", str(error))


def _open(wanted: str | None) -> AbstractContextManager[Camera]:
    if wanted == "virtual":
        return virtual_camera(SIZE, VirtualScene(seed=0, lights=1).expose)
    return closing(Camera(wanted))


def _camera(wanted: str | None, test_shot: bool) -> Iterator[Diagnosis]:
    with _open(wanted) as camera:
        kind = "virtual camera" if camera.virtual else "camera"
        yield Diagnosis("ok", f"{kind}: {camera.model} at {camera.port}")
        for model, port in gphoto.connected_cameras(camera.gp):
            if port != camera.port:
                yield Diagnosis("note", f"also connected: {model} at {port}")
        camera.require_capture()
        yield from _settings(camera)
        yield from _supplies(camera)
        if test_shot:
            yield _test_shot(camera)
        if not camera.virtual:
            yield Diagnosis(
                "note", "switch image stabilisation off on the camera, because it drifts on a tripod"
            )


def _settings(camera: Camera) -> Iterator[Diagnosis]:
    diagnoses = {rule.label: _setting(camera, rule) for rule in RULES}
    yield from filter(None, diagnoses.values())
    if hidden := [label for label, diagnosis in diagnoses.items() if not diagnosis]:
        yield Diagnosis(
            "note", f"the camera does not report these, so check them yourself: {', '.join(hidden)}"
        )


def _setting(camera: Camera, rule: SettingRule) -> Diagnosis | None:
    setting = rule.read(camera)
    if not setting or not setting.value:
        return None
    if rule.is_safe(setting.value):
        return Diagnosis("ok", f"{rule.label} is {rule.show(setting.value)}")
    if cure := rule.safe_choice(setting):
        harm = f"{rule.label} is {setting.value}, so {rule.harm}"
        return Diagnosis("note", f"{harm}: `capture scene` will set {rule.show(cure)} while it shoots")
    return Diagnosis("problem", rule.complaint(setting.value))


def _supplies(camera: Camera) -> Iterator[Diagnosis]:
    if battery := camera.read("batterylevel"):
        charge = (battery.value or "").rstrip("%")
        if charge.lower() == "low" or (charge.isdigit() and int(charge) < LOW_BATTERY):
            yield Diagnosis(
                "problem",
                f"battery is {battery.value}: change it now, as doing so later would move the camera",
            )
        else:
            yield Diagnosis("ok", f"battery is {battery.value}")
    target = camera.read("capturetarget")
    uses_card = not target or "card" in (target.value or "").lower()
    if uses_card and (free := camera.free_space()) is not None:
        yield _room("the card", free, "empty it now, as doing so later would move the camera")


def _test_shot(camera: Camera) -> Diagnosis:
    files = camera.shoot(number(SHUTTER.value(camera)) or 0, twins="+" in FORMAT.value(camera))
    photo = files[0].decode(WORKING_SIDE)
    camera.free(files)
    info, clipped = photo.info, photo.clipped.mean()
    decoded = f"the test shot decodes: {info.width} x {info.height}, {clipped:.1%} clipped"
    return Diagnosis("ok", f"{decoded}, RAW") if info.raw else Diagnosis("note", f"{decoded}, but is not RAW")


def _lights(rig: Rig) -> Iterator[Diagnosis]:
    with switched_lights(rig):
        how = f"over {rig.serial}" if rig.serial else "by a command" if rig.command else "by hand"
        yield Diagnosis("ok", f"lights are switched {how}")


def _store(db: Path) -> Iterator[Diagnosis]:
    if Store.exists(db):
        with Store.open(db, query_only=True) as store:
            store.require_writable()
    folder = next(parent for parent in db.resolve().parents if parent.exists())
    yield _room(f"the disk of {db}", shutil.disk_usage(folder).free, "free some space, or give another --db")


def _room(what: str, free: int, cure: str) -> Diagnosis:
    text = f"{what} has {free / GIGABYTE:.1f} GB free"
    return Diagnosis("ok", text) if free >= ROOM_FOR_A_SCENE else Diagnosis("problem", f"{text}: {cure}")
