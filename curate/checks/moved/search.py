"""Look through aligned frames for whatever moved, and decide which frames are to blame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curate.checks.align.poses import warp
from curate.checks.moved.agreement import Agreement
from curate.checks.moved.comparison import Comparison
from curate.checks.moved.intruders import find_intruders
from curate.checks.moved.regions import enlarged, grow
from curate.checks.moved.slides import find_slides, lost_agreement


class Moved(NamedTuple):
    region: np.ndarray
    """At quarter size, in the coordinates that the frames were aligned to."""
    slide: float | None
    """How far it went, in pixels; None for something that only this frame shows."""


def moved_in_frame(agreement: Agreement, number: int) -> list[Moved]:
    """What is out of place in one frame, going by all the others."""
    rest = [other for other in agreement.views if other != number]
    if not rest:
        return []
    # Of two frames, neither can be shown right, so the later is blamed.
    slides = find_slides(agreement, [number], rest) if len(rest) > 1 or number > rest[0] else []
    found = [Moved(slide.region, slide.pixels) for slide in slides]
    return found + [Moved(region, None) for region in find_intruders(Comparison(agreement, number, rest))]


def moved_for_good(agreement: Agreement) -> tuple[Sequence[int], list[Moved]]:
    """An object that was nudged part-way through and left there: the fewer frames, and what moved."""
    numbers = sorted(agreement.views)
    splits = [(numbers[cut:], numbers[:cut]) for cut in range(2, len(numbers) - 1)]
    if not splits:
        return [], []
    group, rest = sorted(max(splits, key=lambda split: lost_agreement(agreement, *split).max()), key=len)
    return group, [Moved(slide.region, slide.pixels) for slide in find_slides(agreement, group, rest)]


def own_mask(found: Sequence[Moved], pose: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """One mask at the working size, with a margin, in the coordinates of the frame that has this pose."""
    region = grow(np.any([moved.region for moved in found], axis=0), 1)
    return warp(enlarged(region, 4, shape).view(np.uint8), np.linalg.inv(pose)).view(bool)
