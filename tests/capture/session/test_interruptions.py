"""Captures in real processes: at a terminal, interrupted, and killed."""

import hashlib
import os
import re
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from db import Store
from tests.capture.rehearsal import command, render_file

ROOT = str(Path(__file__).parents[3])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Terminal:
    def __init__(self, folder, *arguments):
        self.keyboard, self.screen = os.openpty()
        self.shown = b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.screen)
        environment = os.environ | {"TERM": "xterm", "TMPDIR": str(folder)}
        self.process = subprocess.Popen(command(*arguments), cwd=folder, env=environment, **streams)

    def read(self):
        while select.select([self.keyboard], [], [], 0)[0]:
            self.shown += os.read(self.keyboard, 65536)
        return self.shown

    def answer(self, prompt, keys):
        """Wait until the program has shown `prompt` and listens for a single key."""
        wait_until(lambda: prompt.encode() in self.read())
        wait_until(lambda: self.read() and not termios.tcgetattr(self.screen)[3] & termios.ICANON)
        self.shown = self.shown.partition(prompt.encode())[2]
        os.write(self.keyboard, keys)

    def status(self):
        wait_until(lambda: (self.read(), self.process.poll())[1] is not None)
        return self.process.returncode


@pytest.fixture
def terminal(tmp_path):
    opened = []
    yield lambda *arguments: opened.append(Terminal(tmp_path, *arguments)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.keyboard)
        os.close(each.screen)


def test_single_keys_big_letters_a_countdown_and_a_bell_and_then_ctrl_c(terminal, tmp_path):
    shoot = terminal("desk", "--accident", "dark:1", "--bell", "--countdown", 1)
    shoot.answer("Light 1 of 4", b"\r")
    shoot.answer("[r] retake", b"R")
    shoot.answer("Light 1 of 4", b" ")
    wait_until(lambda: b"Light 2 of 4" in shoot.read())
    assert shoot.shown.count(b"\a") == 1 and "██".encode() in shoot.shown.partition(b"\a")[0]
    shoot.answer("Light 2 of 4", b"\x03")
    assert shoot.status() != 0 and b"Traceback" not in shoot.read()
    assert b"1 of 4 frames are saved" in shoot.shown
    assert termios.tcgetattr(shoot.screen)[3] & termios.ECHO
    frames = Store.open(tmp_path / "scenes.db").scene("desk").frames
    assert [(frame.light, frame.decision) for frame in frames] == [(1, "rejected"), (1, None)]


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_puts_the_lights_out_however_the_capture_ends(terminal, tmp_path, sent):
    shoot = terminal("--light-command", """sh -c 'echo "$1" >> log' relay""", "--settle", 0)
    shoot.answer("[Enter]", b"")
    shoot.process.send_signal(sent)
    assert shoot.status() != 0
    wait_until(lambda: (tmp_path / "log").read_text() == "0\n1\n0\n")


def test_a_serial_line_puts_the_lights_out_after_sigkill(terminal, tmp_path):
    board, port = os.openpty()
    (tmp_path / "rig.toml").write_text(f"serial = '{os.ttyname(port)}'\nboot = 0\nsettle = 0")
    shoot = terminal("--rig", "rig.toml")
    shoot.answer("[Enter]", b"")
    assert os.read(board, 100) == b"0\n1\n"
    shoot.process.kill()
    assert select.select([board], [], [], 30)[0] and os.read(board, 100) == b"0\n"
    os.close(board)
    os.close(port)


def test_killed_at_any_point_the_store_holds_what_was_reported_and_resumes(capture, tmp_path, monkeypatch):
    killer = [sys.executable, Path(__file__).with_name("killed_shoot.py"), render_file(), "24"]
    subprocess.run(killer, check=True, env=os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": ROOT})
    survivors = set()
    for folder in sorted(tmp_path.glob("killed-*")):
        monkeypatch.chdir(folder)
        reported = re.findall(r"Saved (\S+\.dng)", Path("printed").read_text())
        store = Store.open("scenes.db", create=True)
        frames = [frame for scene in store.scenes() for frame in scene.frames]
        assert [frame.name for frame in frames][: len(reported)] == reported
        for frame in frames:
            assert hashlib.sha256(store.original(frame).read_bytes()).hexdigest() == frame.sha256
        if len(frames) not in survivors:
            capture("scene", "desk", "--camera", "virtual", "--lights", 3, "--yes", "--resume")
            scene = store.scene("desk")
            assert scene.status == "accepted" and [frame.light for frame in scene.frames] == [1, 2, 3]
        survivors.add(len(frames))
    assert survivors == {0, 1, 2, 3}


def test_help_loads_nothing_heavy():
    heavy = {"numpy", "torch", "cv2", "gphoto2", "numba", "pydantic"}
    code = f"import sys, capture.cli; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
