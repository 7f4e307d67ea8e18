"""The commands `capture scene` and `capture doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from capture.virtual.accidents import KINDS
from unshade.cli.terminal import DEFAULT_DB, DbOption, out

CameraOption = Annotated[
    str | None, Option(help="Its port or part of its model's name, if there are several; or 'virtual'.")
]
RigOption = Annotated[Path | None, Option(help="A TOML file of lamp combinations and what switches them.")]
CommandOption = Annotated[
    str | None, Option(help="Switch lights by running this with the light's number, or 0 for off.")
]
SerialOption = Annotated[
    str | None, Option(help="Switch lights by sending their numbers, a line each, to this serial port.")
]
LEVEL_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def scene(
    name: Annotated[str | None, Argument(help="Without one, the scene is numbered.")] = None,
    lights: Annotated[
        int | None, Option(min=3, max=8, help="Differently lit frames: by default the rig's, or else 4.")
    ] = None,
    camera: CameraOption = None,
    yes: Annotated[
        bool, Option("--yes", help="Never wait for a key: keep and flag doubtful frames.")
    ] = False,
    resume: Annotated[bool, Option("--resume", help="Shoot what the named scene still lacks.")] = False,
    iso: Annotated[str | None, Option(help="Lock this, not the camera's own: 100.")] = None,
    aperture: Annotated[str | None, Option(help="Lock this, not the camera's own: f/8.")] = None,
    shutter: Annotated[str | None, Option(help="Lock this, not the camera's own: 1/30.")] = None,
    find_exposure: Annotated[
        bool, Option("--find-exposure", help="Choose the shutter time from test shots under each light.")
    ] = False,
    lights_off: Annotated[bool, Option("--lights-off", help="End with a frame with every lamp off.")] = False,
    subtract: Annotated[
        bool, Option("--subtract", help="Take a lights-off frame, and subtract it from the others.")
    ] = False,
    countdown: Annotated[int, Option(min=0, max=600, help="Seconds to count before each shot.")] = 0,
    bell: Annotated[bool, Option("--bell", help="Ring once after a shot, three times for a fault.")] = False,
    rig: RigOption = None,
    light_command: CommandOption = None,
    light_serial: SerialOption = None,
    settle: Annotated[float | None, Option(help="Seconds for switched lights to steady: 0.5.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Which virtual scene: by default a new one.")] = None,
    accident: Annotated[
        list[str] | None,
        Option(metavar="KIND[:LIGHT]", help=f"Stage one for the virtual camera: {', '.join(KINDS)}."),
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Shoot a scene with a tethered camera, judging each frame while the scene still stands.

    \b
    Examples:
      capture scene desk --lights 4
      capture scene --camera virtual --accident bump --yes
    """
    from capture.camera.settings import requested
    from capture.lights.rig import load_rig
    from capture.prompts import Prompts
    from capture.session.plan import ShootPlan
    from capture.session.shoot import shoot_scene
    from curate.report import print_scenes

    plan = ShootPlan(
        db=db,
        name=name,
        lights=lights or 0,
        camera=camera,
        rig=load_rig(rig, command=light_command, serial=light_serial, settle=settle),
        settings=requested(iso, aperture, shutter),
        find_exposure=find_exposure,
        lights_off=lights_off,
        subtract=subtract,
        resume=resume,
        seed=seed,
        accidents=tuple(accident or ()),
    )
    if shot := shoot_scene(plan, Prompts(yes, countdown, bell)):
        print_scenes([shot])
    else:
        out.print("Stopped before the first frame: nothing was stored.")


def doctor(
    camera: CameraOption = None,
    test_shot: Annotated[bool, Option("--test-shot", help="Also take a picture and decode it.")] = False,
    rig: RigOption = None,
    light_command: CommandOption = None,
    light_serial: SerialOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Say what is connected, what will spoil a set, and the cure. Exits with 1 if there is a problem.

    \b
    Example:
      capture doctor --camera virtual --test-shot
    """
    from capture.doctor import diagnose
    from capture.lights.rig import load_rig

    levels = []
    for level, text in diagnose(
        camera, load_rig(rig, command=light_command, serial=light_serial), db, test_shot
    ):
        out.print(f"{level:8}", style=LEVEL_STYLES[level], end="")
        out.print(text)
        levels.append(level)
    raise typer.Exit(1 if "problem" in levels else 0)
