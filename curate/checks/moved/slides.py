"""Objects that slid: detail that is missing from its place and turns up, whole, a little way off.

A shadow moves too, but the fine grain of the surface under it stays put, so it gains nothing
from being shifted.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from curate.checks.align.edges import halve
from curate.checks.align.locate import Peak, correlation_peak, spectrum
from curate.checks.align.poses import translation, warp, warp_field
from curate.checks.moved.agreement import CELL, Agreement, cell_products
from curate.checks.moved.regions import enlarged, filled, grow, touching

SUSPECTS = 5
PATCH_RADII = (24, 40)
SEARCH_RADIUS = 80
LEAST_LOSS = 0.06
LEAST_GAIN = 0.05
# The peak that a match needs, by how far it slid. Lit from another side, a rough surface seems to
# slide by the width of its bumps.
PEAK_BY_SLIDE = ((1.5, 2.5, 4, 16, 30), (28, 20, 9, 9, 14))
# The agreement that the shift wins back over the object's cells, times the height of its peak. It
# rises with the picture's area, in pixels, because a larger one offers more coincidences.
EVIDENCE_BY_AREA = ((80e3, 200e3, 700e3), (42, 100, 140))
FEWEST_CELLS = 16
# One line matches another, such as an outline its own shadow, however little they have to do.
STRAIGHTEST_RIDGE = 0.7


class Slide(NamedTuple):
    pixels: float
    region: np.ndarray
    """At quarter size: where the object is, and where it was."""


def find_slides(agreement: Agreement, group: Sequence[int], rest: Sequence[int]) -> Iterator[Slide]:
    """Objects that lie in one place in the frames of `group`, and in another in the `rest`."""
    ours, theirs = ([agreement.views[number].edges[0] for number in side] for side in (group, rest))
    lost = lost_agreement(agreement, group, rest)
    loss = lost.copy()
    for _ in range(SUSPECTS):
        _, worst, _, cell = cv2.minMaxLoc(loss)
        if worst < LEAST_LOSS:
            return
        cv2.circle(loss, cell, 5, 0, -1)
        match = max(_matches(ours, theirs, cell), key=lambda match: match.height, default=None)
        if match is None:
            continue
        shifted = warp_field(_mean(theirs), translation(*-match.shift), 0)
        moved = cv2.blur(cell_products(_mean(ours), shifted), (3, 3))
        region = _gaining(moved - np.maximum(agreement.across(group, rest).edges, 0), cell)
        if _convincing(agreement, group, rest, region, moved[region].sum(), match.height):
            loss[grow(region, 2)] = 0
            now = enlarged(filled(region, convex=True), 2, agreement.views[group[0]].usable.shape)
            before = warp(now.view(np.uint8), translation(*match.shift), 2).view(bool)
            # Its fainter parts match nothing, but have lost their agreement all the same.
            upset = touching((lost > 0) & grow(region, 4), region)
            yield Slide(float(np.hypot(*match.shift)), now | before | enlarged(upset, 2, now.shape))


def lost_agreement(agreement: Agreement, group: Sequence[int], rest: Sequence[int]) -> np.ndarray:
    """Positive in cells where the two sides agree less than half as well as their lights would let them."""
    across = agreement.across(group, rest).edges
    two_frames = len(group) == len(rest) == 1
    within = (agreement.alone([*group, *rest]) if two_frames else agreement.within(group, rest)).edges
    expected = within * min(1, across.sum() / max(within.sum(), 1e-9))
    return cv2.blur(expected - 2 * across, (5, 5))


def _convincing(
    agreement: Agreement,
    group: Sequence[int],
    rest: Sequence[int],
    region: np.ndarray,
    won: float,
    peak: float,
) -> bool:
    """`won` is the region's agreement once it is shifted."""
    kept = agreement.across(group, rest).edges[region].sum()
    if np.count_nonzero(region) < FEWEST_CELLS or kept > 0.3 * won:
        return False
    # Clipping eats into edges, which then seem to have moved.
    clipped = {number: halve(view.clipped)[region].mean() for number, view in agreement.views.items()}
    if min(clipped[number] for number in group) > max(clipped[number] for number in rest) + 0.1:
        return False
    # Frames that are blamed together must agree with each other, and so must those that blame them.
    if len(group) > 1 and any(
        agreement.within(side, []).edges[region].sum() < 0.4 * won for side in (group, rest)
    ):
        return False
    # Two frames alone cannot vouch for each other, so a shadow's outline would pass more easily.
    needed = np.interp(region.size * CELL**2, *EVIDENCE_BY_AREA) * (1 if len(group) + len(rest) > 2 else 3)
    return peak * (won - max(kept, 2 * kept)) >= needed


def _matches(ours: list[np.ndarray], theirs: list[np.ndarray], cell: tuple[int, int]) -> Iterator[Peak]:
    """Clear matches in their fields for patches of ours around a cell, where they beat staying put."""
    centre = np.array(cell) * CELL + CELL // 2
    surroundings = spectrum(_window(theirs, centre, SEARCH_RADIUS))
    for radius in PATCH_RADII:
        patch, margin = _window(ours, centre, radius), SEARCH_RADIUS - radius
        padded = np.zeros((2, 2 * SEARCH_RADIUS, 2 * SEARCH_RADIUS), np.float32)
        padded[:, margin:-margin, margin:-margin] = patch
        peak = height, shift, ridge = correlation_peak(spectrum(padded), surroundings)
        if height >= np.interp(np.hypot(*shift), *PEAK_BY_SLIDE, left=np.inf):
            if ridge > STRAIGHTEST_RIDGE:
                return
            there, here = (
                _window(theirs, at, radius) for at in (centre + np.rint(shift).astype(int), centre)
            )
            moved, still = (2 * np.mean(patch * window) for window in (there, here))
            if moved - still >= LEAST_GAIN and moved > 1.5 * still:
                yield peak


def _gaining(gain: np.ndarray, cell: tuple[int, int]) -> np.ndarray:
    """The connected cells around the suspect that the shift helps."""
    near = cv2.circle(np.zeros(gain.shape, np.uint8), cell, PATCH_RADII[0] // CELL, 1, -1).view(bool)
    helped = gain > max(LEAST_GAIN, gain[near].max() / 6)
    return touching(helped, near & helped)


def _window(fields: list[np.ndarray], centre: np.ndarray, radius: int) -> np.ndarray:
    """The mean of the fields in a square, with zeros beyond their border."""
    window = np.zeros((2, 2 * radius, 2 * radius), np.float32)
    corner = centre[::-1] - radius
    low, high = (np.clip(at, 0, fields[0].shape[1:]) for at in (corner, corner + 2 * radius))
    if (high > low).all():
        inside = window[:, *map(slice, low - corner, high - corner)]
        for field in fields:
            inside += field[:, *map(slice, low, high)]
    return window / len(fields)


def _mean(fields: list[np.ndarray]) -> np.ndarray:
    return sum(fields[1:], fields[0]) / len(fields)
