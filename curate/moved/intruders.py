"""Things that are in one frame only: a hand, a passer-by, the lamp itself.

Light can brighten, darken and tint a surface. It cannot wipe off its paint, nor give it a new colour
within a sharp outline while the rest of the picture keeps its own.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from curate.align.edges import halve, quantile
from curate.moved.agreement import Agreement
from curate.moved.colour_change import colour_change
from curate.moved.regions import blobs, enlarged, filled, grow, shrink, touching
from curate.study import BLACK
from unshade.colour import grey

# Of the picture's area. Glints are smaller.
SMALLEST = 0.003
LEAST_COLOUR_CHANGE = 0.08
LAMP_BRIGHTER = 3.5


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


WITH_NEW_COLOUR = Proof(contrast=0.03, lost=10, inside=0.6, beyond=0.1)
# Relief comes and goes with the light too, though in scraps, and all over the picture.
WITHOUT_NEW_COLOUR = Proof(contrast=0.1, lost=25, inside=0.78, beyond=0.01)
LOG=[]


class Comparison:
    """One frame beside the others. Regions are at quarter size."""

    def __init__(self, agreement: Agreement, number: int, rest: Sequence[int]) -> None:
        self.view = agreement.views[number]
        self.others = [agreement.views[other] for other in rest]
        self.across = agreement.across([number], rest)
        self.theirs = agreement.alone(rest)
        self.shared = agreement.within([number], rest) if len(rest) > 1 else self.theirs
        self.change, self.usual_change = colour_change(self.view, self.others)
        self.least = max(SMALLEST * self.change.size, 40)

    def intruders(self) -> Iterator[np.ndarray]:
        yield from self._lamps()
        yield from self._recoloured()
        if len(self.others) > 1:
            yield from self._unpainted()

    def _lamps(self) -> Iterator[np.ndarray]:
        """Clipped, far brighter than in any other frame, and with no falloff such as a highlight has."""
        for region in blobs(grow(shrink(self.view.clipped > 0.5, 2), 2), self.least):
            around = grow(region, 6) & ~grow(region, 3)
            if not around.any() or any(other.clipped[region].mean() > 0.2 for other in self.others):
                continue
            if self._brightening(region) > max(LAMP_BRIGHTER, 2.5 * self._brightening(around)):
                yield grow(filled(region), 1)

    def _recoloured(self) -> Iterator[np.ndarray]:
        """Sharply outlined patches of a new colour, in which the others' detail is gone."""
        threshold = max(LEAST_COLOUR_CHANGE, 5 * self.usual_change)
        for core in blobs(shrink(self.change > threshold, 1), self.least / 2):
            region = self._with_recoloured(core, quantile(self.change[core], 0.5) / 2.5)
            rim, outside = region & ~shrink(region, 2), grow(region, 3) & ~grow(region, 1)
            if not (rim.any() and outside.any()):
                continue
            # Shade has the colour of bounced light, so a patch in or out of shade must be crisper.
            softest = 0.22 if 0.5 < self._brightening(region) < 3 else 0.07
            crisp = self.change[outside].mean() < softest * self.change[rim].mean()
            if crisp and self._detail_kept(region) < 0.2 and self._owns_outline(rim):
                LOG.append(('colour',region.mean(),self._brightening(region),self.change[outside].mean()/self.change[rim].mean(),self._detail_kept(region),self.change[core].mean(),self.usual_change))
                yield region

    def _unpainted(self) -> Iterator[np.ndarray]:
        """Where detail that the others share, sign and all, is missing though there is light to see it."""
        painted, lost = self._lost_paint()
        for blob in blobs(shrink(grow(lost, 2), 2), self.least / 4):
            region = enlarged(grow(filled(blob), 1), 2, self.change.shape)
            tinted = quantile(self.change[region], 0.5) > max(LEAST_COLOUR_CHANGE / 2, 3 * self.usual_change)
            proof = WITH_NEW_COLOUR if tinted and self._brightening(region) > 0.5 else WITHOUT_NEW_COLOUR
            beyond = painted & ~grow(filled(blob, convex=True), 2)
            LOG.append(('paint',proof is WITH_NEW_COLOUR,float(self.shared.edges[blob & lost & (self.shared.paint > proof.contrast**2)].sum()),lost[painted & filled(grow(blob, 1))].mean(),(np.count_nonzero(lost & beyond) + 1)/(np.count_nonzero(beyond)+1),self._brightening(region)))
            if (
                self.shared.edges[blob & lost & (self.shared.paint > proof.contrast**2)].sum() > proof.lost
                and lost[painted & filled(grow(blob, 1))].mean() > proof.inside
                and np.count_nonzero(lost & beyond) < proof.beyond * np.count_nonzero(beyond)
            ):
                yield self._with_recoloured(region, max(LEAST_COLOUR_CHANGE, 3 * self.usual_change))

    def _lost_paint(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells where the others show paint, and those of them where this frame does not."""
        shared, across = self.shared, self.across
        painted = (shared.paint > 0.6 * self.theirs.paint) & (shared.paint > 0.01**2) & (shared.edges > 0.1)
        painted &= shrink(halve(self.view.readable.astype(np.float32)) > 0.7, 1)
        lost = painted.copy()
        if painted.any():
            for ours, theirs in ((across.paint, shared.paint), (across.edges, shared.edges)):
                left = ours / np.maximum(theirs, 1e-9)
                lost &= left < 0.3 * quantile(left[painted], 0.6)
        return painted, lost

    def _with_recoloured(self, seed: np.ndarray, threshold: float) -> np.ndarray:
        return filled(touching(grow(shrink(self.change > threshold, 1), 1), seed))

    def _detail_kept(self, region: np.ndarray) -> float:
        inner = halve(shrink(region, 2).astype(np.float32)) > 0.9
        expected = max(self.shared.edges[inner].sum(), 0) + 0.03 * np.count_nonzero(inner)
        return float(self.across.edges[inner].sum() / (expected + 1e-9))

    def _owns_outline(self, rim: np.ndarray) -> bool:
        """With two frames, the one that shows the outline is the one that shows the intruder."""
        if len(self.others) > 1:
            return True
        cells = halve(rim.astype(np.float32))
        ours, theirs = (cv2.norm(cells * np.sqrt(view.energies[..., 1])) for view in (self.view, *self.others))
        return ours > theirs

    def _brightening(self, region: np.ndarray) -> float:
        """How much brighter than in the other frames the region is, over the same for the whole picture."""
        return quantile(self._brightness_ratio[region], 0.5)

    @cached_property
    def _brightness_ratio(self) -> np.ndarray:
        theirs = np.mean([grey(other.colour) for other in self.others], 0)
        ratio = (grey(self.view.colour) + BLACK) / (theirs + BLACK)
        return ratio / quantile(ratio[self.view.readable], 0.5) if self.view.readable.any() else ratio
