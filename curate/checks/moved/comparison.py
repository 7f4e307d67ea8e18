"""One aligned frame beside the others, in the terms that tell an intruder from a trick of the light."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from curate.checks.align.edges import halve, quantile
from curate.checks.features import BLACK
from curate.checks.moved.agreement import Agreement
from curate.checks.moved.colour_change import colour_change
from curate.checks.moved.regions import filled, grow, shrink, touching
from unshade.image.colour import grey


class Comparison:
    """Regions and maps are at quarter size, except those of agreement, which are in cells."""

    def __init__(self, agreement: Agreement, number: int, rest: Sequence[int]) -> None:
        self.view = agreement.views[number]
        self.others = [agreement.views[other] for other in rest]
        self.across = agreement.across([number], rest)
        self.theirs = agreement.alone(rest)
        self.shared = agreement.within([number], rest) if len(rest) > 1 else self.theirs
        self.change, self.usual_change = colour_change(self.view, self.others)

    def with_recoloured(self, seed: np.ndarray, threshold: float) -> np.ndarray:
        """The seed, with whatever adjoins it in a colour that has changed by more than `threshold`."""
        return filled(touching(grow(shrink(self.change > threshold, 1), 1), seed))

    def detail_kept(self, region: np.ndarray) -> float:
        """The share of the others' edges in the region that this frame has too."""
        inner = halve(shrink(region, 2).astype(np.float32)) > 0.9
        expected = max(self.shared.edges[inner].sum(), 0) + 0.03 * np.count_nonzero(inner)
        return float(self.across.edges[inner].sum() / (expected + 1e-9))

    def brightening(self, region: np.ndarray) -> float:
        """How much brighter than in the other frames the region is, over the same for the whole picture."""
        return quantile(self.brightness_ratio[region], 0.5)

    @cached_property
    def brightness_ratio(self) -> np.ndarray:
        """Against the median of the others, scaled so that it is 1 over the picture as a whole."""
        theirs = np.sort([grey(other.colour) for other in self.others], axis=0)[len(self.others) // 2]
        ratio = (grey(self.view.colour) + BLACK) / (theirs + BLACK)
        return ratio / quantile(ratio[self.view.readable], 0.5) if self.view.readable.any() else ratio
