"""Import a folder many times, each in a fork that gets SIGKILL at another point."""

import itertools
import os
import signal
import sys
import threading
from pathlib import Path

# These three are imported once, for all the forks.
import cv2  # noqa: F401
import filelock  # noqa: F401
import sqlite_utils  # noqa: F401

from capture.importing.run import import_folders

# The calls that touch the disk or the database.
CALLS = {"open", "write", "fsync", "replace", "execute", "__exit__"}


def import_into(folder, fatal_call):
    """Returns whether it was killed."""
    folder.mkdir()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    os.dup2(os.open(folder / "printed", os.O_WRONLY | os.O_CREAT), 1)
    count = itertools.count()

    def watch(_, event, function):
        if event == "c_return" and function.__name__ in CALLS and next(count) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)

    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        import_folders([Path("photographs")], folder / "scenes.db", check=False)
        (folder / "calls").write_text(str(next(count)))
    finally:
        os._exit(0)


if __name__ == "__main__":
    import_into(Path("whole"), None)
    calls = int(Path("whole/calls").read_text())
    for call in range(0, calls - 1, calls // int(sys.argv[1])):
        import_into(Path(f"killed-{call}"), call)
