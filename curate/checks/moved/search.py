"""Look through aligned frames for whatever moved, and decide which frames are to blame."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from curate.checks.align.poses import warp
from curate.checks.features import Features
from curate.checks.moved.agreement import Agreement
from curate.checks.moved.changes import Change, Changes
from curate.checks.moved.comparison import Comparison
from curate.checks.moved.intruders import find_intruders
from curate.checks.moved.regions import enlarged, grow
from curate.checks.moved.slides import find_slides, lost_agreement


class Moved(NamedTuple):
    region: np.ndarray
    """At quarter size, in the coordinates that the frames were aligned to."""
    reason: str


class MovedSearch:
    """Looks in a few aligned frames, by number, and then in any other frame against those."""

    def __init__(self, views: dict[int, Features]) -> None:
        self._agreement = Agreement(views)
        self._changes = Changes(self._agreement)
        self._nudged, self._nudges = self._moved_for_good()
        self.found = {number: self._particular_signs(number) for number in views}
        """What is out of place in each of the first frames."""
        self._kept = [(change, self._blame(change)) for change in self._changes.find()]

    def search(self, number: int, view: Features) -> list[Moved]:
        """What is out of place in another frame, which is then forgotten."""
        self._agreement.add(number, view)
        found = self._particular_signs(number)
        for change, kept in self._kept:
            if 2 * sum(self._changes.differs(number, other, change.windows) for other in kept) >= len(kept):
                found += _unexplained(change, found)
        for change in self._changes.find(alone=number):
            if not any(known.region[change.core].any() for known, _ in self._kept):
                found += _unexplained(change, found)
        self._agreement.remove(number)
        self._changes.forget(number)
        return found

    def add(self, number: int, view: Features) -> None:
        """Let later frames be compared with this one too."""
        self._agreement.add(number, view)

    def _particular_signs(self, number: int) -> list[Moved]:
        """Slides and intruders, which are found when small, and outlined closely."""
        rest = [other for other in self._agreement.views if other != number]
        if not rest:
            return []
        # Of two frames, neither can be shown right, so the later is blamed.
        found = self._slides([number], rest) if len(rest) > 1 or number > rest[0] else []
        seen = Comparison(self._agreement, number, rest)
        for region in find_intruders(seen, partial(self._changes.rules_out, number)):
            found.append(Moved(region, "something is in view only in this frame"))
        return found + self._nudges * self._after_nudge(number)

    def _slides(self, group: Sequence[int], rest: Sequence[int]) -> list[Moved]:
        slides = find_slides(self._agreement, group, rest)
        return [Moved(slide.region, f"something moved by {slide.pixels:.0f} px") for slide in slides]

    def _moved_for_good(self) -> tuple[dict[int, bool], list[Moved]]:
        """An object that was nudged part-way through and left there. The fewer frames are blamed."""
        numbers = sorted(self._agreement.views)
        splits = [(numbers[cut:], numbers[:cut]) for cut in range(2, len(numbers) - 1)]
        if not splits:
            return {}, []
        worst = max(splits, key=lambda split: lost_agreement(self._agreement, *split).max())
        group, rest = sorted(worst, key=len)
        return {number: number in group for number in numbers}, self._slides(group, rest)

    def _after_nudge(self, number: int) -> bool:
        """A frame from between two of the first may be on either side of the nudge, so either blames it."""
        before = [blamed for other, blamed in self._nudged.items() if other <= number]
        after = [blamed for other, blamed in self._nudged.items() if other >= number]
        return any(before[-1:] + after[:1])

    def _blame(self, change: Change) -> set[int]:
        """Keep the group with the most frames that nothing else blames, or else the earliest. Returns it."""
        clean = {number for number, found in self.found.items() if not _explained(change, found)}
        kept = max(change.groups, key=lambda group: len(group & clean))
        for number in self.found.keys() - kept:
            self.found[number] += _unexplained(change, self.found[number])
        return kept


def _explained(change: Change, found: Sequence[Moved]) -> float:
    """The share of a change that these findings cover."""
    return float(np.any([moved.region for moved in found], axis=0)[change.core].mean()) if found else 0.0


def _unexplained(change: Change, found: Sequence[Moved]) -> list[Moved]:
    if _explained(change, found) > 0.9:
        return []
    return [Moved(change.region, "an object has been turned, swapped or removed")]


def own_mask(found: Sequence[Moved], pose: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """One mask at the working size, with a margin, in the coordinates of the frame that has this pose."""
    region = grow(np.any([moved.region for moved in found], axis=0), 1)
    return warp(enlarged(region, 4, shape).view(np.uint8), np.linalg.inv(pose)).view(bool)
