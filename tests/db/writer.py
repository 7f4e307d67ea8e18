"""A process that keeps adding to a store, and prints each thing once the store has said it is saved."""

import itertools
import os
import signal
import sys
import traceback

import sqlite_utils  # noqa: F401  (imported once, for all the forks)

from db import Store
from tests.db.stores import SIZE, verdict

FILE_CALLS = {"fsync", "replace", "write", "mkdir", "execute", "__exit__"}


def shoot(path, prefix, scenes, report):
    store = Store.open(path, create=True)
    for number in range(scenes):
        scene = store.add_scene(store.free_name(f"{prefix}{number}"))
        for light in range(2):
            frame = store.add_frame(scene, os.urandom(100_000), f"{light}.png", size=SIZE)
            report(f"{scene.name} {frame.sha256}")
        scene = store.reload(scene)
        store.decide([store.record_check(scene, verdict(scene, [0]))], "accepted")
        report(f"{scene.name} accepted")


def die_at_call(number):
    """SIGKILL this process just after its nth call that can touch the disk."""
    calls = itertools.count(1)

    def watch(frame, event, function):
        if event == "c_return" and function.__name__ in FILE_CALLS and next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


def serve():
    """For each line `path prefix scenes call` read, fork a writer, and print its id and how it ended."""
    for line in sys.stdin:
        path, prefix, scenes, call = line.split()
        if not (child := os.fork()):
            try:
                print(os.getpid(), flush=True)
                die_at_call(int(call))
                shoot(path, prefix, int(scenes), lambda saved: os.writev(1, [f"{saved}\n".encode()]))
                os._exit(0)
            except Exception:
                traceback.print_exc()
                os._exit(1)
        print("ended", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
