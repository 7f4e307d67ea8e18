"""Copy another store into this one."""

from collections.abc import Callable

from curate.checks.duplicates import link_duplicates
from db import Merged, Store


def merge(store: Store, other: Store, on_progress: Callable[[int, int], None]) -> Merged:
    """Two people may have shot the same thing, so near-duplicates are looked for afresh."""
    merged = store.merge(other, on_progress)
    if merged.added:
        link_duplicates(store, len(merged.added))
    return merged
