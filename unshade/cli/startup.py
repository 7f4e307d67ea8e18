"""Importing torch in a command, so that it gets in the way of the rest as little as it can."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_torch() -> Iterator[None]:
    # Its idle threads would otherwise spin on the cores that are decoding the next photograph.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # The garbage collector spends most of a second on its objects, much of that at exit.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@atexit.register
def _release_openimageio() -> None:
    """If its objects are still frozen at exit, it prints a page of warnings about leaks."""
    if "OpenImageIO" in sys.modules:
        gc.unfreeze()
