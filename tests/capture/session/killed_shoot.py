"""Run many captures, each in a fork that gets SIGKILL at another point."""

import itertools
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

import capture.session.shoot  # noqa: F401  (imported once, for all the forks)
from capture.cli import app
from tests.capture.rehearsal import use_render_file

ARGUMENTS = ["scene", "desk", "--camera", "virtual", "--lights", "3", "--yes", "--seed", "1"]
# The calls that touch the camera, the disk or the database.
OURS = ("capture", "db", "unshade.atomic", "pathlib", "sqlite_utils")
CALLS = {"capture", "file_get", "open", "write", "fsync", "replace", "execute", "__exit__", "flush"}


def capture_in(folder, fatal_call):
    """Returns whether it was killed. One that is not killed leaves the number of its calls in `calls`."""
    folder.mkdir()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    os.chdir(folder)
    os.dup2(os.open("printed", os.O_WRONLY | os.O_CREAT), 1)
    count = itertools.count()

    def watch(frame, event, function):
        ours = str(frame.f_globals.get("__name__")).startswith(OURS)
        if event == "c_return" and ours and function.__name__ in CALLS and next(count) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        app(ARGUMENTS, standalone_mode=False)
        Path("calls").write_text(str(next(count)))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    render, points = sys.argv[1], int(sys.argv[2])
    use_render_file(render)
    capture_in(Path("whole"), None)
    calls = int(Path("whole/calls").read_text())
    for call in range(0, calls - 1, max(calls // points, 1)):
        assert capture_in(Path(f"killed-{call}"), call)
