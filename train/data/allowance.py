"""How much data a run copies into its snapshot, and which synthetic scenes it holds out."""

import re
import shutil
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TypeVar

from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError

T = TypeVar("T")

_HOLD_OUT_EVERY = 8
MOST_HELD_OUT = 32
_SPARE_BYTES = 2**28
"""Room that is left for the run's checkpoint and models."""


@dataclass(frozen=True)
class Allowance:
    renders: int
    """How many scenes to render, if no synthetic set is given."""
    steps: float = inf
    """About how long the run is. A short one has no use for all of a large set."""
    deadline: float = inf
    """When preparing has to stop, by `time.monotonic`."""

    def share_of_time(self, share: float) -> "Allowance":
        now = time.monotonic()
        return Allowance(self.renders, self.steps, now + share * (self.deadline - now))

    def most(self, for_each_step: float, at_least: int) -> int:
        return round(min(max(self.steps * for_each_step, at_least), 1e12))

    def copying(self, training: Sequence[T], held_out: Sequence[T], folder: Path, what: str) -> Iterator[T]:
        """The items for the caller to write into `folder`, until the deadline.

        The two sides take turns, and one of each is always given. If the first ones show that the
        rest will not fit on the disk, the run is refused at that point.
        """
        ranked = [(3 * n + 1, item) for n, item in enumerate(held_out)] + list(enumerate(training))
        items = [item for _, item in sorted(ranked, key=lambda entry: entry[0])]
        with progress_bar() as bar:
            for done, item in enumerate(bar.track(items, description=f"reading {what}")):
                if done >= 2 and time.monotonic() > self.deadline:
                    return
                if done in (2, 20):
                    _require_room(folder, (len(items) - done) / done, what)
                yield item


def shuffled(items: Sequence[T], name: Callable[[T], str]) -> list[T]:
    """In an order that the names alone decide, so that its start is a fair sample and the same each time."""
    return sorted(items, key=lambda item: zlib.crc32(name(item).encode(errors="replace")))


def held_out_renders(names: Sequence[str]) -> set[str]:
    """Each render's own number decides, so adding or removing others moves none between the sides."""
    numbers = {name: int(found[1]) for name in names if (found := re.search(r"(\d+)\.\w+$", name))}
    chosen = range(1, _HOLD_OUT_EVERY * MOST_HELD_OUT, _HOLD_OUT_EVERY)
    return _on_both_sides({name for name, number in numbers.items() if number in chosen}, names)


def held_out_scenes(names: Sequence[str]) -> set[str]:
    """Each scene's own name decides, for a data set."""
    chosen = {name for name in names if zlib.crc32(name.encode(errors="replace")) % _HOLD_OUT_EVERY == 1}
    return _on_both_sides(chosen, names)


def _on_both_sides(chosen: set[str], names: Sequence[str]) -> set[str]:
    """In a set of only a few, chance may leave one side empty."""
    return chosen if 0 < len(chosen) < len(set(names)) else {shuffled(names, str)[0]}


def _require_room(folder: Path, times: float, what: str) -> None:
    # A hard link takes no room.
    written = sum(stat.st_size for stat in map(Path.stat, folder.iterdir()) if stat.st_nlink == 1)
    needed, free = written * times + _SPARE_BYTES, shutil.disk_usage(folder).free
    if written and needed > free:
        raise UnshadeError(
            f"copying {what} needs about {needed / 1e9:.1f} GB more in {folder}, whose disk has "
            f"{free / 1e9:.1f} GB free: use another disk, or less data"
        )
