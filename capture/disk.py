"""A full disk, put as what to do about it."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from unshade.errors import UnshadeError


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise UnshadeError(
                "the disk is full: free some space, such as the store's cache folder"
            ) from None
        raise
