"""Frames decoded at the working size. Any of them can be deleted at any time."""

import hashlib
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
from platformdirs import user_cache_path

from db.connection import is_writable
from db.records import Working
from unshade.atomic import atomic_path

ROOM_LEFT, SHARE_LEFT = 10e9, 0.1
"""The cache stops growing with this many bytes free, or on a small disk this share: originals need them."""


class Cache:
    def __init__(self, store_folder: Path, read_only: bool) -> None:
        self._own, self._read_only = store_folder / "cache", read_only

    @cached_property
    def _folders(self) -> list[Path]:
        """Where to look, in order; the last is written to."""
        own = self._own
        if self._read_only or not all(is_writable(path) for path in (own.parent, own) if path.exists()):
            return [own, user_cache_path("unshade") / "frames"]
        return [own]

    def get(self, key: tuple[object, ...]) -> Working | None:
        for folder in self._folders:
            # Missing, or cut short by a power cut: either way it is made again.
            with suppress(OSError, ValueError), (folder / _file_name(key)).open("rb") as file:
                return _read(file)
        return None

    def put(self, key: tuple[object, ...], working: Working) -> None:
        folder = self._folders[-1]
        # Without room the work goes on, only slower.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            disk = shutil.disk_usage(folder)
            if disk.free > min(ROOM_LEFT, SHARE_LEFT * disk.total):
                _write(folder / _file_name(key), working)


def _write(path: Path, working: Working) -> None:
    with atomic_path(path, durable=False) as scratch, scratch.open("wb") as file:
        np.array(working.valid.shape, "<i4").tofile(file)
        np.ascontiguousarray(working.pixels, "<f4").tofile(file)
        np.packbits([working.clipped, working.valid]).tofile(file)


def _read(file: BinaryIO) -> Working:
    """Bare arrays, because the parser of .npy headers is not safe in threads on Python 3.11."""
    height, width = np.fromfile(file, "<i4", 2).tolist()
    if min(height, width) < 1:
        raise ValueError("the header never reached the disk")
    pixels = np.fromfile(file, "<f4", height * width * 3).reshape(height, width, 3)
    bits = np.unpackbits(np.fromfile(file, np.uint8))[: 2 * height * width]
    return Working(pixels, *bits.view(bool).reshape(2, height, width))


def _file_name(key: tuple[object, ...]) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32] + ".pixels"
