"""What one `capture scene` is to shoot, and how that fits with what a store already holds."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from capture.camera.settings import SHUTTER
from capture.lights.rig import Rig
from db import Frame, Scene, Store
from unshade.errors import UnshadeError

DEFAULT_LIGHTS, MOST_LIGHTS = 4, 8
LIGHTS_OFF = 0
"""The light number of the lights-off frame."""


@dataclass(frozen=True)
class ShootPlan:
    db: Path
    name: str | None = None
    lights: int = 0
    """0 leaves the number to the scene being resumed, the rig, or the default."""
    camera: str | None = None
    rig: Rig = field(default_factory=Rig)
    settings: dict[str, str] = field(default_factory=dict)
    """ISO, aperture and shutter to lock, where they are not to stay as the camera has them."""
    find_exposure: bool = False
    lights_off: bool = False
    subtract: bool = False
    resume: bool = False
    watch: bool = False
    device: str | None = None
    """Where the watching page runs the network."""
    seed: int | None = None
    accidents: tuple[str, ...] = ()

    @property
    def virtual(self) -> bool:
        return self.camera == "virtual"

    @property
    def sequence(self) -> list[int]:
        """Lights off comes last, when a retake of the first frame can no longer change the exposure."""
        return [*range(1, self.lights + 1), *[LIGHTS_OFF] * self.lights_off]

    @property
    def fixed(self) -> dict[str, str]:
        """The settings that must hold as given. With `find_exposure`, a shutter time is only a first try."""
        found = [SHUTTER.label] * self.find_exposure
        return {label: value for label, value in self.settings.items() if label not in found}

    @property
    def details(self) -> dict[str, Any]:
        """What a scene remembers, so that it can be resumed."""
        return {"lights": self.lights, "lights_off": self.lights_off, "seed": self.seed}


def standing_frames(scene: Scene | None) -> list[Frame]:
    """The frames that were neither retaken nor rejected, the lights-off frame included."""
    frames = (*scene.frames, scene.lights_off) if scene else ()
    return [frame for frame in frames if frame and frame.decision != "rejected"]


def earlier_scene(plan: ShootPlan) -> Scene | None:
    """The scene to carry on with. A name that is taken needs `resume`."""
    if plan.name is None and plan.resume:
        raise UnshadeError("--resume needs the scene's name: `curate list` shows them")
    if plan.name is not None and not plan.name.strip():
        raise UnshadeError("a scene's name cannot be blank: give it one")
    if not Store.exists(plan.db):
        return None
    # Even for an unnamed scene, so that a lost store is refused before the camera is touched.
    with Store.open(plan.db, read_only=True) as store:
        scene = store.find(plan.name) if plan.name else None
    if scene and not scene.tethered:
        raise UnshadeError(f"{scene.name!r} is an imported scene: choose another name")
    if scene and not plan.resume:
        raise UnshadeError(
            f"there is already a scene named {scene.name!r}: add --resume to continue it, "
            "or choose another name"
        )
    return scene


def settled(plan: ShootPlan, earlier: Scene | None) -> ShootPlan:
    """The plan with its defaults filled in, from the resumed scene if there is one."""
    if not plan.virtual and (plan.seed is not None or plan.accidents):
        raise UnshadeError("--seed and --accident are only for the virtual camera: add --camera virtual")
    before = earlier.details if earlier else {}
    seed = plan.seed if before.get("seed") is None else before["seed"]
    if plan.seed not in (None, seed):
        raise UnshadeError(f"{plan.name!r} was begun with --seed {seed}: leave --seed out")
    if plan.virtual and seed is None:
        seed = secrets.randbelow(1_000_000)
    listed = len(plan.rig.lightings or ())
    lights = plan.lights or before.get("lights") or listed or DEFAULT_LIGHTS
    if lights > MOST_LIGHTS:
        raise UnshadeError(
            f"the rig lists {lights} lightings, more than a scene may have: give --lights {MOST_LIGHTS}"
        )
    if listed and lights > listed:
        raise UnshadeError(f"the rig lists only {listed} lightings: add some, or give --lights {listed}")
    lights_off = plan.lights_off or plan.subtract or before.get("lights_off", False)
    return replace(plan, lights=lights, lights_off=lights_off, seed=seed)
