"""Frames decoded at the working size. Any of them can be deleted at any time."""

import hashlib
import os
import shutil
import struct
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from db.connection import is_writable
from db.records import Frame, Working
from unshade.atomic import atomic_path
from unshade.errors import UnshadeError

# Raise this when decoding or the layout of a file changes, so that older copies are not used.
VERSION = 2
DEFAULT_GB = 2
ROOM_LEFT, SHARE_LEFT = 10e9, 0.1
"""The cache stops growing with this many bytes free, or on a small disk this share: originals need them."""
# Each trimming frees this share of the limit, so that the folder is not listed for every file written.
_SLACK = 0.05
_HASH_DIGITS = 24
# The checksum of all that follows it, the height and the width. The arrays come next, bare, because
# the parser of .npy headers is not safe in threads on Python 3.11.
_HEADER = struct.Struct("<III")


class Cache:
    """When it reaches its limit, the frames that were used longest ago are deleted."""

    def __init__(self, store_folder: Path, read_only: bool) -> None:
        self._own, self._read_only = store_folder / "cache", read_only
        self._room = 0.0

    @cached_property
    def _folders(self) -> list[Path]:
        """Where to look, in order; the last is written to."""
        own = self._own
        if self._read_only or not all(is_writable(path) for path in (own.parent, own) if path.exists()):
            return [own, user_cache_path("unshade") / "frames"]
        return [own]

    def get(self, frame: Frame, side: int) -> Working | None:
        for folder in self._folders:
            # Missing or damaged: either way it is made again.
            with suppress(OSError):
                if working := _read(path := folder / _file_name(frame, side)):
                    if folder == self._folders[-1]:
                        os.utime(path)
                    return working
        return None

    def put(self, frame: Frame, side: int, working: Working) -> None:
        folder = self._folders[-1]
        # Without room the work goes on, only slower.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if self._make_room(folder, _file_size(*working.valid.shape)):
                _write(folder / _file_name(frame, side), working)

    def forget(self, frames: Collection[Frame]) -> None:
        """Delete these frames at every size."""
        hashes = {frame.sha256[:_HASH_DIGITS] for frame in frames}
        with suppress(OSError):
            for entry in os.scandir(self._folders[-1]):
                if entry.name[:_HASH_DIGITS] in hashes:
                    Path(entry).unlink(missing_ok=True)

    def _make_room(self, folder: Path, size: int) -> bool:
        if size > self._room:
            limit = _limit()
            if size > limit:
                return False
            self._room = max(size, _SLACK * limit)
            _trim(folder, limit - self._room)
        self._room -= size
        disk = shutil.disk_usage(folder)
        return disk.free > min(ROOM_LEFT, SHARE_LEFT * disk.total)


def _limit() -> float:
    text = os.environ.get("UNSHADE_CACHE_GB") or DEFAULT_GB
    try:
        return float(text) * 1e9
    except ValueError:
        raise UnshadeError(f"UNSHADE_CACHE_GB is {text!r}: set it to a number of gigabytes") from None


def _trim(folder: Path, limit: float) -> None:
    files = []
    for entry in os.scandir(folder):
        # Another process may be trimming too.
        with suppress(FileNotFoundError):
            files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    for _, size, path in sorted(files, reverse=True):
        limit -= size
        if limit < 0:
            Path(path).unlink(missing_ok=True)


def _file_name(frame: Frame, side: int) -> str:
    key = VERSION, *frame.decoding, min(side, max(frame.size))
    return f"{frame.sha256[:_HASH_DIGITS]}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.pixels"


def _file_size(height: int, width: int) -> int:
    return _HEADER.size + 12 * height * width + (2 * height * width + 7) // 8


def _write(path: Path, working: Working) -> None:
    pixels, bits = np.ascontiguousarray(working.pixels, "<f4"), np.packbits([working.clipped, working.valid])
    shape = working.valid.shape
    checksum = zlib.crc32(bits.data, zlib.crc32(pixels.data, zlib.crc32(_HEADER.pack(0, *shape)[4:])))
    with atomic_path(path, durable=False) as scratch, scratch.open("wb") as file:
        file.writelines([_HEADER.pack(checksum, *shape), pixels.data, bits.data])


def _read(path: Path) -> Working | None:
    content = np.fromfile(path, np.uint8)
    if len(content) <= _HEADER.size:
        return None
    checksum, height, width = _HEADER.unpack_from(content.data)
    if len(content) != _file_size(height, width) or zlib.crc32(content[4:].data) != checksum:
        return None
    _, pixels, bits = np.split(content, [_HEADER.size, _HEADER.size + 12 * height * width])
    masks = np.unpackbits(bits, count=2 * height * width).view(bool).reshape(2, height, width)
    return Working(pixels.view("<f4").reshape(height, width, 3), *masks)
