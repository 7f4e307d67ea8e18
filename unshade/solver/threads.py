"""Threads for the images of a batch, each of which runs torch on one core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

T = TypeVar("T")


def each(function: Callable[..., T], device: torch.device, *arguments: Sequence) -> list[T]:
    """`map`, which on the CPU uses as many threads as torch may."""
    threads = torch.get_num_threads()
    if device.type != "cpu" or threads == 1:
        return list(map(function, *arguments))
    return list(_pool(threads, os.getpid()).map(function, *arguments))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each `process`, since threads do not survive a fork.

    A solve is hundreds of small operations. Shared among cores they gain nothing, and on a busy machine
    each waits for its slowest thread.
    """
    pool, all_started = ThreadPoolExecutor(threads, "unshade-solver"), Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread keeps the setting that holds when it first asks
        all_started.wait()

    torch.set_num_threads(1)
    try:
        list(pool.map(start, range(threads)))
    finally:
        torch.set_num_threads(threads)
    return pool
