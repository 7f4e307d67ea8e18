"""Files made from originals. Any of them can be deleted at any time."""

import hashlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from db.connection import Connection, is_writable
from unshade.atomic import atomic_path


class Cache(Connection):
    @cached_property
    def _cache_folders(self) -> list[Path]:
        """Where to look, in order; the last is written to."""
        own = self.folder / "cache"
        if self.read_only or not all(is_writable(path) for path in (self.folder, own) if path.exists()):
            return [own, user_cache_path("unshade") / "frames"]
        return [own]

    def _cached(self, key: tuple[object, ...], count: int) -> list[np.ndarray] | None:
        for folder in self._cache_folders:
            # Missing, or cut short by a power cut: either way it is made again.
            with suppress(OSError, ValueError, EOFError), (folder / _file_name(key)).open("rb") as file:
                return [np.lib.format.read_array(file) for _ in range(count)]
        return None

    def _cache(self, key: tuple[object, ...], arrays: list[np.ndarray]) -> None:
        target = self._cache_folders[-1] / _file_name(key)
        # On a full disk the work goes on, only slower.
        with suppress(OSError), atomic_path(target, durable=False) as scratch, scratch.open("wb") as file:
            for array in arrays:
                np.lib.format.write_array(file, np.ascontiguousarray(array), allow_pickle=False)


def _file_name(key: tuple[object, ...]) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32] + ".npy"
