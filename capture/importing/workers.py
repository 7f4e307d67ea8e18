"""Working on a few files at once, where one that is bad does not stop the rest."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice
from typing import TypeVar

from capture.importing.folders import Complain
from unshade.errors import UnshadeError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each may hold a whole photograph, so memory grows with this number and with no other.
WORKERS = min(4, os.cpu_count() or 1)


def successes(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], complain: Complain
) -> Iterator[Result]:
    """Results in order. `Executor.map` would run ahead and hold them all."""
    waiting = iter(items)
    running: deque[Future[Result]] = deque()
    while True:
        running.extend(pool.submit(work, item) for item in islice(waiting, WORKERS + 1 - len(running)))
        if not running:
            return
        try:
            yield running.popleft().result()
        except UnshadeError as error:
            complain(str(error))


def release_memory() -> None:
    """glibc keeps what finished threads have freed, and the next step's memory would come on top of it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
