"""Things that are in one frame only: a hand, a passer-by, the lamp itself.

Light can brighten, darken and tint a surface. It cannot wipe off its paint, nor give it a new colour
within a sharp outline while the rest of the picture keeps its own.
"""

from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import NamedTuple

import cv2
import numpy as np

from curate.checks.align.edges import halve, quantile
from curate.checks.features import BLACK
from curate.checks.moved.comparison import Comparison
from curate.checks.moved.regions import blobs, enlarged, filled, grow, shrink, touching
from unshade.image.colour import grey

# Of the picture's area. Glints are smaller.
SMALLEST = 0.003
LEAST_COLOUR_CHANGE = 0.08
BOLD_EDGE = 0.012
# Ratios of brightness. A small clipped patch is more likely to be a glint.
LAMP_BRIGHTER_BY_AREA = ((0.005, 0.01), (3.5, 2.3))
LARGEST_LAMP = 0.05
STANDS_OUT = 1.8
EVENLY_LIT = 1.5


class Proof(NamedTuple):
    """What it takes to believe that paint is covered."""

    contrast: float
    """Only detail bolder than this counts."""
    lost: float
    """The others' agreement on it, summed over cells, that is missing here."""
    inside: float
    """The least share of the patch's detail that is gone."""
    beyond: float
    """The largest share that is gone from the rest of the picture."""
    uneven: float
    """How much its brightness must vary against the others', as it does when broad paint is gone too."""


WITH_NEW_COLOUR = Proof(contrast=0.03, lost=7, inside=0.6, beyond=0.1, uneven=1)
# Relief comes and goes with the light too, though in scraps, and all over the picture.
WITHOUT_NEW_COLOUR = Proof(contrast=0.06, lost=7, inside=0.65, beyond=0.005, uneven=1.5)


def find_intruders(seen: Comparison, ruled_out: Callable[[np.ndarray], bool]) -> Iterator[np.ndarray]:
    """Quarter-size regions, which may overlap. The subtler signs need more frames to go by."""
    yield from _lamps(seen)
    yield from _recoloured(seen)
    if len(seen.others) > 1:
        # On shiny relief, one light can hide the bold detail that the others share.
        yield from filterfalse(ruled_out, _unpainted(seen))
    if len(seen.others) > 2:
        yield from _new_detail(seen)


def _lamps(seen: Comparison) -> Iterator[np.ndarray]:
    """Clipped to white, far brighter than in any other frame, and with no falloff such as a highlight has."""
    for region in blobs(grow(shrink(seen.view.clipped > 0.5, 2), 2), _least_area(seen)):
        around = grow(region, 6) & ~grow(region, 3)
        if not around.any() or any(other.clipped[region].mean() > 0.2 for other in seen.others):
            continue
        # A window or a burnt-out stretch of wall is large or runs off the picture. It is left out as clipped.
        if region.mean() > LARGEST_LAMP or region.sum() > region[2:-2, 2:-2].sum():
            continue
        colour = seen.view.colour[region].mean(0)
        if colour.min() < 0.6 * colour.max():
            continue
        needed = np.interp(region.mean(), *LAMP_BRIGHTER_BY_AREA) * max(seen.brightening(around), 1)
        # A face that catches the light has its outline in every frame.
        if seen.brightening(region) > needed and seen.detail_kept(grow(region, 2)) < 0.4:
            yield grow(filled(region), 1)


def _recoloured(seen: Comparison) -> Iterator[np.ndarray]:
    """Sharply outlined patches of a new colour, in which the others' detail is gone."""
    threshold = max(LEAST_COLOUR_CHANGE, 5 * seen.usual_change)
    for core in blobs(shrink(seen.change > threshold, 1), _least_area(seen) / 2):
        region = seen.with_recoloured(core, quantile(seen.change[core], 0.5) / 2.5)
        rim, outside = region & ~shrink(region, 2), grow(region, 3) & ~grow(region, 1)
        if not (rim.any() and outside.any()):
            continue
        # Shade has the colour of bounced light, so a patch in or out of shade must be crisper.
        softest = 0.22 if 0.5 < seen.brightening(region) < 3 else 0.07
        crisp = seen.change[outside].mean() < softest * seen.change[rim].mean()
        if crisp and seen.detail_kept(region) < 0.2 and _owns_outline(seen, rim):
            yield region


def _unpainted(seen: Comparison) -> Iterator[np.ndarray]:
    """Where detail that the others share, sign and all, is missing though there is light to see it."""
    painted, lost = _lost_paint(seen)
    for blob in blobs(shrink(grow(lost, 2), 2), _least_area(seen) / 4):
        region = enlarged(grow(filled(blob), 1), 2, seen.change.shape)
        tinted = quantile(seen.change[region], 0.5) > max(LEAST_COLOUR_CHANGE / 2, 3 * seen.usual_change)
        proof = WITH_NEW_COLOUR if tinted and seen.brightening(region) > 0.5 else WITHOUT_NEW_COLOUR
        if proof is WITHOUT_NEW_COLOUR and len(seen.others) < 3:
            # Two lamps that stood close together agree on relief as well as on paint.
            continue
        beyond = painted & ~grow(filled(blob, convex=True), 2)
        ratio = seen.brightness_ratio[region]
        if (
            quantile(ratio, 0.9) >= proof.uneven * quantile(ratio, 0.1)
            and seen.shared.edges[blob & lost & (seen.shared.paint > proof.contrast**2)].sum() > proof.lost
            and lost[painted & filled(grow(blob, 1))].mean() > proof.inside
            and np.count_nonzero(lost & beyond) < proof.beyond * np.count_nonzero(beyond)
        ):
            bare = seen.across.edges < 0.4 * seen.shared.edges
            whole = filled(touching(bare & grow(blob, 4), blob))
            region |= enlarged(grow(whole, 1), 2, region.shape)
            yield seen.with_recoloured(region, max(LEAST_COLOUR_CHANGE, 3 * seen.usual_change))


def _new_detail(seen: Comparison) -> list[np.ndarray]:
    """Bold edges on ground that is plain in the others, around parts both lighter and darker than it.

    A shadow is only darker, and a highlight only lighter. So those count only in a frame that has
    been found to have traffic.
    """
    theirs = np.sort([other.busyness for other in seen.others], axis=0)[len(seen.others) * 2 // 3]
    new = seen.view.busyness > np.maximum(BOLD_EDGE**2, 8 * theirs)
    in_all = np.min([view.usable for view in (seen.view, *seen.others)], axis=0) > 0.99
    regions, traffic = [], False
    for blob in blobs(filled(shrink(grow(new, 1), 1)), max(_least_area(seen) / 10, 12)):
        region = enlarged(filled(blob, convex=True), 2, in_all.shape) & in_all
        around = grow(region, 4) & ~grow(region, 1) & in_all
        compact = np.count_nonzero(region) < 8 * np.count_nonzero(blob)
        if not (compact and around.any() and seen.detail_kept(region) < 0.3):
            continue
        lighter, darker, uneven = _standing_out(seen.brightness_ratio, region, around)
        if max(lighter, darker) > 1.5:
            regions.append(region)
        if min(lighter, darker) > STANDS_OUT and uneven < EVENLY_LIT:
            # The median of the others may hold a shadow of theirs, so ask them one by one.
            ours = grey(seen.view.colour) + BLACK
            ratios = (ours / (grey(other.colour) + BLACK) for other in seen.others)
            agreeing = sum(min(_standing_out(ratio, region, around)[:2]) > 1.5 for ratio in ratios)
            traffic |= agreeing > 0.7 * len(seen.others)
    return regions if traffic else []


def _standing_out(ratio: np.ndarray, region: np.ndarray, around: np.ndarray) -> tuple[float, float, float]:
    """How much lighter the region gets than its surroundings, how much darker, and how much those vary."""
    low, high = quantile(ratio[around], 0.15), quantile(ratio[around], 0.85)
    return quantile(ratio[region], 0.95) / high, low / quantile(ratio[region], 0.05), high / low


def _lost_paint(seen: Comparison) -> tuple[np.ndarray, np.ndarray]:
    """The cells where the others show paint, and those of them where this frame does not."""
    shared, across = seen.shared, seen.across
    painted = (shared.paint > 0.6 * seen.theirs.paint) & (shared.paint > 0.01**2) & (shared.edges > 0.1)
    painted &= shrink(halve(seen.view.readable.astype(np.float32)) > 0.7, 1)
    lost = painted.copy()
    if painted.any():
        for ours, theirs in ((across.paint, shared.paint), (across.edges, shared.edges)):
            left = ours / np.maximum(theirs, 1e-9)
            lost &= left < 0.3 * quantile(left[painted], 0.6)
    return painted, lost


def _owns_outline(seen: Comparison, rim: np.ndarray) -> bool:
    """With two frames, the one that shows the outline is the one that shows the intruder."""
    if len(seen.others) > 1:
        return True
    cells = halve(rim.astype(np.float32))
    ours, theirs = (
        cv2.norm(cells * np.sqrt(np.abs(view.energies[..., 1]))) for view in (seen.view, *seen.others)
    )
    return ours > theirs


def _least_area(seen: Comparison) -> float:
    return max(SMALLEST * seen.change.size, 40)
