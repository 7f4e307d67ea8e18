"""Colour Retinex, as Grosse et al. (2009) define it: a large or coloured derivative is paint."""

import numpy as np

from unshade.image.colour import grey
from unshade.image.gradients import derivatives, shading_without
from unshade.image.levels import floored

BRIGHTNESS_THRESHOLD = 1.0
COLOUR_THRESHOLD = 0.075


def retinex_shading(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log grey shading (H, W) of a linear (H, W, 3) image, judged inside the (H, W) mask."""
    image = floored(image, mask)
    dx, dy = derivatives(np.log(np.moveaxis(image, 2, 0)))
    return shading_without((_is_paint(dx), _is_paint(dy)), np.log(grey(image)), mask)


def _is_paint(derivative: np.ndarray) -> np.ndarray:
    brightness = derivative.mean(0)
    colour = derivative - brightness
    colour_squared = np.einsum("cij,cij->ij", colour, colour)
    return (np.abs(brightness) > BRIGHTNESS_THRESHOLD) | (colour_squared > COLOUR_THRESHOLD**2)
