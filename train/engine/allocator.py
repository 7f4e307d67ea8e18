"""Keeping a training step's memory from one step to the next."""

import ctypes
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # from malloc.h


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and a quarter of a CPU's step goes to page faults."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in {_TRIM_THRESHOLD: 2**30, _TOP_PAD: 2**26, _MMAP_THRESHOLD: 2**25}.items():
            ctypes.CDLL(None).mallopt(setting, size)
