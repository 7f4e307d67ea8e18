"""An image as the classifiers see it. They judge x derivatives; a transposed view gives them the others."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from unshade.image.colour import grey
from unshade.image.levels import white_level

_DARKEST = 0.004
"""Pixels below this share of white are raised to it, since their logarithm is mostly noise."""


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    size = 2 * int(2.5 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (size, size), sigma)


def between(image: np.ndarray) -> np.ndarray:
    """(H, W) values at the places of the x derivatives, (H, W-1)."""
    return (image[:, 1:] + image[:, :-1]) * np.float32(0.5)


@dataclass(frozen=True)
class LogImage:
    log_grey: np.ndarray
    """(H, W), zero at white and outside the mask."""
    colour: np.ndarray
    """(3, H, W): the unit vector of the gamma-encoded colour, in which noise is about even."""
    mask: np.ndarray
    light: float | None
    """Radians from the x axis towards the y axis, which points down."""

    @classmethod
    def of(cls, image: np.ndarray, mask: np.ndarray, light_degrees: float | None = None) -> "LogImage":
        planes = np.where(mask, np.moveaxis(image, 2, 0) / np.float32(white_level(image, mask)), 1)
        planes = np.maximum(planes, 1e-4, dtype=np.float32, order="C")
        brightness = grey(np.moveaxis(planes, 0, 2))
        light = None if light_degrees is None else -float(np.radians(light_degrees))
        return cls(np.log(np.maximum(brightness, _DARKEST)), np.sqrt(planes / (3 * brightness)), mask, light)

    def both_ways(self) -> tuple["LogImage", "LogImage"]:
        """This view, and the one whose x derivatives are the transpose of this one's y derivatives."""
        light = None if self.light is None else np.pi / 2 - self.light
        colour = np.stack([cv2.transpose(plane) for plane in self.colour])
        return self, LogImage(cv2.transpose(self.log_grey), colour, self.mask.T.copy(), light)

    def halved(self) -> "LogImage":
        """At half the size. It keeps only the pixels that lie wholly inside the mask."""
        size = (self.mask.shape[1] + 1) // 2, (self.mask.shape[0] + 1) // 2
        planes = [*(3 * self.colour**2 * np.exp(self.log_grey)), self.mask.astype(np.float32)]
        *image, cover = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes)
        return replace(LogImage.of(cv2.merge(image), cover > 0.99), light=self.light)

    @cached_property
    def inside(self) -> np.ndarray:
        """(H, W-1): the derivatives with both pixels in the mask. All others are given as zero."""
        return self.mask[:, 1:] & self.mask[:, :-1]

    @cached_property
    def derivative(self) -> np.ndarray:
        return np.diff(self.log_grey, axis=1) * self.inside

    @cached_property
    def cross_derivative(self) -> np.ndarray:
        """The y derivative, at the places of the x derivatives."""
        dy = np.pad(np.diff(self.log_grey, axis=0) * (self.mask[1:] & self.mask[:-1]), ((1, 1), (0, 0)))
        return between((dy[1:] + dy[:-1]) * np.float32(0.5))

    @cached_property
    def gradient(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The smoothed gradient's x, y and magnitude."""
        x, y = blur(self.derivative, 0.8), blur(self.cross_derivative, 0.8)
        return x, y, cv2.magnitude(x, y)

    @cached_property
    def colour_derivative(self) -> np.ndarray:
        """(3, H, W-1)."""
        return np.diff(self.colour, axis=2) * self.inside

    @cached_property
    def has_colour(self) -> bool:
        """False for a monochrome photograph, where an unchanging colour is no sign of shading."""
        return bool(np.abs(self.colour_derivative).max() > 1e-4)
