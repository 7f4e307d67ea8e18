"""Files that appear whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from unshade.errors import DISK_FULL, UnshadeError

_NO_ROOM = 2**16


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
    except Exception as error:
        # A failed write names no file, and some libraries hide its cause in an error of their own.
        code = getattr(error, "errno", None)
        if code is None and not isinstance(error, UnshadeError) and _is_full(path.parent):
            code = errno.ENOSPC
        if code in (*DISK_FULL, errno.EFBIG):
            raise OSError(code, os.strerror(code), str(path)) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_paths(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """`atomic_path` for results that belong together: none gets its name until all are written."""
    with ExitStack() as stack:
        yield [stack.enter_context(atomic_path(path, durable=False)) for path in paths]


def _is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _NO_ROOM


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
