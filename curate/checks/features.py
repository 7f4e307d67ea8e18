"""Everything the checks need from one frame, taken once, so that its pixels can be let go."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np

from curate.checks.align.edges import FAINTEST_EDGE, Pyramid, edge_pyramid, grain_field, halve, quantile
from curate.checks.align.locate import spectrum
from curate.checks.align.poses import IDENTITY, warp, warp_field
from unshade.image.colour import grey

# Smaller frames are padded with black, so that every map has cells to hold.
SMALLEST_SIDE = 64
# Light below this share of the highlights is lost in noise and rounding.
BLACK = 0.004


@dataclass(frozen=True)
class Features:
    edges: Pyramid
    spectrum: np.ndarray
    """Of the coarsest edge field. It stays in the frame's own coordinates, as `grain` does."""
    grain: Callable[[], np.ndarray]
    """Makes the grain field, which few frames need."""
    paint: np.ndarray
    """Half size: the fine detail of log brightness, which paint keeps under any light."""
    colour: np.ndarray
    """Quarter size: linear RGB over `highlights`."""
    usable: np.ndarray
    """Quarter size: the share of pixels that are in the picture and not masked."""
    clipped: np.ndarray
    """Quarter size: the share of pixels that are clipped."""
    energies: np.ndarray
    """(H/8, W/8, 2): the strength of the finest band of edges, and of the next."""
    highlights: float
    """The linear brightness that 0.5 % of the pixels pass."""
    settings: Mapping[str, Any]

    @property
    def shape(self) -> tuple[int, int]:
        _, height, width = self.edges[0].shape
        return height, width

    @cached_property
    def is_blank(self) -> bool:
        """Nothing but a smooth wash, whose steps of rounding might match another's."""
        return bool(self.energies[..., 1].max() < FAINTEST_EDGE**2)

    @cached_property
    def has_detail(self) -> bool:
        """Whether, seen alone, it holds more than noise, which is faint and mostly in the finest band."""
        fine, broad = (quantile(self.energies[..., band], 0.99) for band in range(2))
        bold = self.highlights > 0.05 and broad > 0.01**2
        return bold or broad > max(FAINTEST_EDGE**2, 0.6 * fine)

    @cached_property
    def readable(self) -> np.ndarray:
        """Quarter size: where its colour can be trusted."""
        return (self.usable > 0.99) & (self.clipped < 0.1) & (grey(self.colour) > 4 * BLACK)

    @cached_property
    def busyness(self) -> np.ndarray:
        """(H/8, W/8): the energy of its edges for the light that falls there."""
        return self.energies[..., 1] / (cv2.blur(halve(grey(self.colour)), (3, 3)) + 10 * BLACK)

    def moved_by(self, pose: np.ndarray) -> "Features":
        if pose is IDENTITY:
            return self
        return replace(
            self,
            edges=[warp_field(field, pose, level) for level, field in enumerate(self.edges)],
            paint=warp(self.paint, pose, 1),
            colour=warp(self.colour, pose, 2),
            usable=warp(self.usable, pose, 2),
            clipped=warp(self.clipped, pose, 2),
            energies=warp(self.energies, pose, 3),
        )


def extract_features(
    pixels: np.ndarray, clipped: np.ndarray, valid: np.ndarray, settings: Mapping[str, Any]
) -> Features:
    """The features of linear RGB (H, W, 3) at the working size, with its boolean masks."""
    if min(valid.shape) < SMALLEST_SIDE:
        margins = [(0, max(0, SMALLEST_SIDE - side)) for side in valid.shape]
        pixels = np.pad(pixels, [*margins, (0, 0)])
        clipped, valid = np.pad(clipped, margins), np.pad(valid, margins)
    tone = cv2.transform(pixels, np.full((1, 3), 1 / 3, np.float32))
    highlights = quantile(tone[::6, ::6], 0.995)
    gain = 1 / max(highlights, 1e-12)
    np.clip(tone, 0, 16 / gain, out=tone)
    tone *= gain
    paint = cv2.log(halve(tone) + BLACK)
    paint -= cv2.blur(paint, (5, 5))
    # The square root makes photon noise, and 8-bit rounding, about equal everywhere.
    np.sqrt(tone, out=tone)
    hidden = None if valid.all() else (~valid).view(np.uint8)
    edges, energies = edge_pyramid(tone, hidden)
    return Features(
        edges=edges,
        spectrum=spectrum(edges[-1]),
        grain=partial(grain_field, tone, hidden),
        paint=paint,
        colour=np.clip(halve(pixels, 2) * gain, 0, 1e3),
        usable=_share(valid),
        clipped=_share(clipped & valid),
        energies=cv2.merge([halve(energies[0], 2), halve(energies[1])]),
        highlights=highlights,
        settings=settings,
    )


def _share(mask: np.ndarray) -> np.ndarray:
    return halve(mask.view(np.uint8) * np.uint8(128), 2) * np.float32(1 / 128)
