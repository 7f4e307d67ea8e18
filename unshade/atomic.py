"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_path(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden scratch name with the same suffix, which becomes `path` if the block succeeds.

    A `durable` file also survives a power cut; a cache need not pay for that.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        if durable:
            _sync(scratch, os.O_RDWR)
        scratch.replace(path)
        if durable:
            # Windows and some shared folders cannot sync a folder. SQLite passes over that too.
            with suppress(OSError):
                _sync(path.parent, os.O_RDONLY)
    finally:
        scratch.unlink(missing_ok=True)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
