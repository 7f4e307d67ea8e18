"""Talking to someone across a dark room: big red letters, single keys, a countdown and a bell."""

import sys
import time
from dataclasses import dataclass

import typer
from pyfiglet import figlet_format

from unshade.cli.terminal import out
from unshade.errors import UnshadeError

KEYS = {"shoot": "\r\n ", "retake": "r", "retry": "r", "keep": "k", "keep going": "k", "stop": "s"}


class Stopped(Exception):
    """The user chose to stop."""


@dataclass(frozen=True)
class Prompts:
    yes: bool = False
    countdown: int = 0
    bell: bool = False

    def say(self, text: str) -> None:
        out.print(text)

    def warn(self, text: str) -> None:
        out.print(text, style="bold red")

    def alert(self, headline: str, lines: list[str]) -> None:
        self.banner(headline)
        for line in lines:
            self.warn(line)
        self.ring(3)

    def banner(self, text: str) -> None:
        """In red, which keeps the screen's own light off the scene better than white does."""
        if out.is_terminal:
            font = "banner3" if out.options.ascii_only else "ansi_regular"
            out.print("\n" + figlet_format(text, font=font, width=out.width).rstrip(), style="red")

    def ring(self, times: int = 1) -> None:
        for _ in range(times if self.bell else 0):
            out.file.write("\a")
            out.file.flush()
            time.sleep(0.15 if times > 1 else 0)

    def count_down(self) -> None:
        for left in range(self.countdown, 0, -1):
            self.banner(str(left))
            time.sleep(1)

    def choose(self, *choices: str, unattended: str) -> str:
        """One of the choices, by its key. Stopping is always offered, and raises Stopped."""
        choice = unattended if self.yes else self._ask([*choices, "stop"])
        if choice == "stop":
            raise Stopped
        return choice

    def pause(self, text: str) -> None:
        """Wait for any key, if there is someone at a terminal to press one."""
        if not self.yes and sys.stdin.isatty():
            self.say(text)
            _read_key()

    def _ask(self, choices: list[str]) -> str:
        self.say("   ".join(f"[{'Enter' if name == 'shoot' else KEYS[name]}] {name}" for name in choices))
        by_key = {key: name for name in choices for key in KEYS[name]}
        while (key := _read_key().lower()) not in by_key:
            pass
        return by_key[key]


def _read_key() -> str:
    """From a terminal, where keys pressed before the prompt are dropped, or one line of a pipe."""
    if sys.stdin.isatty():
        try:
            return typer.getchar()[0]
        except EOFError:
            return KEYS["stop"]
    if not (line := sys.stdin.readline()):
        raise UnshadeError("there is no keyboard to answer with: run in a terminal, or add --yes")
    return line[0]
