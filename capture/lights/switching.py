"""Switching lamps. A command or a serial line is sent the numbers of the lamps to have on, or 0."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import serial

from capture.lights.rig import Rig
from unshade.errors import UnshadeError

COMMAND_TIMEOUT = 60

Send = Callable[[list[str]], None]


@contextmanager
def switched_lights(rig: Rig) -> Iterator[Callable[[int], None]]:
    """Yield a function that sets a light and lets it settle. The lamps are off before and after."""
    if not rig.automatic:
        yield lambda light: None
        return
    with ExitStack() as stack:
        send = _by_command(rig.command, stack) if rig.command else _by_serial(rig, stack)
        send(["0"])
        stack.callback(send, ["0"])

        def switch(light: int) -> None:
            send([str(lamp) for lamp in rig.lamps(light)] or ["0"])
            time.sleep(rig.settle)

        yield switch


def _by_command(command: list[str], stack: ExitStack) -> Send:
    def send(lamps: list[str]) -> None:
        line = [*command, *lamps]
        try:
            status = subprocess.run(line, stdin=subprocess.DEVNULL, timeout=COMMAND_TIMEOUT).returncode
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UnshadeError(f"the light command `{shlex.join(line)}` did not run: {error}") from None
        if status:
            raise UnshadeError(f"the light command `{shlex.join(line)}` failed with status {status}")

    stack.enter_context(_if_killed([*command, "0"]))
    return send


def _by_serial(rig: Rig, stack: ExitStack) -> Send:
    def send(lamps: list[str]) -> None:
        try:
            port.write(" ".join(lamps).encode() + b"\n")
        except serial.SerialException as error:
            raise UnshadeError(
                f"the lights at {rig.serial} no longer answer ({error}): check the cable"
            ) from None

    try:
        port = stack.enter_context(serial.Serial(rig.serial, rig.baud, write_timeout=5, exclusive=True))
    except (serial.SerialException, ValueError) as error:
        raise UnshadeError(f"cannot open the lights at {rig.serial}: {error}") from None
    stack.enter_context(_if_killed(["echo", "0"], output=port.fileno()))
    time.sleep(rig.boot)
    return send


@contextmanager
def _if_killed(command: list[str], output: int = subprocess.DEVNULL) -> Iterator[None]:
    """Have a command run if this process dies inside the block, by SIGKILL or a crash in a driver."""
    waiting, alive = os.pipe()
    guard = subprocess.Popen(
        ["sh", "-c", 'read -r _; exec "$@"', "sh", *command],
        stdin=waiting,
        stdout=output,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        guard.kill()
        guard.wait()
        os.close(waiting)
        os.close(alive)
