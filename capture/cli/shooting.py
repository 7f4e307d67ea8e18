"""The commands `capture scene` and `capture doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from capture.virtual.accidents import KINDS
from unshade.cli.options import DeviceOption
from unshade.cli.terminal import DEFAULT_DB, DbOption, out

CameraOption = Annotated[
    str | None,
    Option(
        help="A port or part of a model's name, to choose among several cameras; or 'virtual' to practise."
    ),
]
RigOption = Annotated[
    Path | None, Option(help="A TOML file that lists lamp combinations and how to switch them.")
]
CommandOption = Annotated[
    str | None,
    Option(help="A command that switches the lights. It is given the lamps to turn on, or 0 for none."),
]
SerialOption = Annotated[
    str | None,
    Option(help="A serial port that switches the lights. It is sent the lamps to turn on, or 0 for none."),
]
LEVEL_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def scene(
    name: Annotated[str | None, Argument(help="The scene's name. By default it gets a number.")] = None,
    lights: Annotated[
        int | None,
        Option(
            min=3, max=8, help="How many differently lit frames to shoot. By default all of the rig's, or 4."
        ),
    ] = None,
    camera: CameraOption = None,
    yes: Annotated[
        bool, Option("--yes", help="Never wait for a key. Flagged frames are kept for review.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Shoot the frames that the named scene still lacks.")
    ] = False,
    iso: Annotated[str | None, Option(help="The ISO to use, such as 100. By default the camera's.")] = None,
    aperture: Annotated[
        str | None, Option(help="The aperture to use, such as f/8. By default the camera's.")
    ] = None,
    shutter: Annotated[
        str | None, Option(help="The shutter speed to use, such as 1/30. By default the camera's.")
    ] = None,
    find_exposure: Annotated[
        bool, Option("--find-exposure", help="Choose the shutter speed from test shots under each light.")
    ] = False,
    lights_off: Annotated[
        bool, Option("--lights-off", help="Take one more frame at the end, with every lamp off.")
    ] = False,
    subtract: Annotated[
        bool, Option("--subtract", help="Take a lights-off frame, and subtract it from the others.")
    ] = False,
    countdown: Annotated[int, Option(min=0, max=600, help="Seconds to count down before each shot.")] = 0,
    bell: Annotated[
        bool, Option("--bell", help="Ring once after each shot, and three times for a fault.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Show each new frame in the browser as you shoot.")
    ] = False,
    device: DeviceOption = None,
    rig: RigOption = None,
    light_command: CommandOption = None,
    light_serial: SerialOption = None,
    settle: Annotated[
        float | None,
        Option(help="Seconds to wait between switching the lights and shooting. By default 0.5."),
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Which scene the virtual camera sees. By default a new one.")
    ] = None,
    accident: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[:LIGHT]",
            help=f"Make something go wrong in front of the virtual camera: {', '.join(KINDS)}.",
        ),
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Shoot a scene with a tethered camera, and check each frame while it can still be retaken.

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
        watch=watch,
        device=device,
        seed=seed,
        accidents=tuple(accident or ()),
    )
    shoot_scene(plan, Prompts(yes, countdown, bell))


def doctor(
    camera: CameraOption = None,
    test_shot: Annotated[bool, Option("--test-shot", help="Also take a picture and decode it.")] = False,
    rig: RigOption = None,
    light_command: CommandOption = None,
    light_serial: SerialOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Check the camera, lights and disk before a shoot. Exits with 1 if there is a problem.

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
