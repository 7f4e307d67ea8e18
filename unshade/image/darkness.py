"""The layers of pixels that are lost in the noise, where plain division would give speckles."""

from typing import Any

import cv2
import numpy as np

from unshade.image.colour import grey

_REACH = 4
"""Pixels are left alone from this many times the noise floor."""
_BLACK_PAINT = 0.04
_ROWS = 32


def darkened_layers(image: Any, shading: Any, floor: Any) -> tuple[Any, Any]:
    """Reflectance and shading whose product is `image`. All are arrays, or tensors, with the channels last.

    `shading` belongs to the image as raised to its noise `floor`, so one layer has yet to fall to black.
    On black paint that is the reflectance. In a deep shadow it is the shading, and the paint goes on.
    """
    raised = (image * image + floor * floor) ** 0.5
    paint, level = raised / shading, image.mean(-1)[..., None] / floor
    shadow = (paint.mean(-1)[..., None] / _BLACK_PAINT - 1).clip(0.0, 1.0)
    shadow = shadow * (2 - 2 * level / _REACH).clip(0.0, 1.0)
    # All channels fade together, so that the noise takes no false colour.
    fading = (level / 2).clip(0.2, 1.0)
    if shading.shape[-1] == 1:  # a grey shading cannot take up coloured noise
        return image * fading / shading, shading / fading
    shadow = shadow * (image >= 0)
    seen = fading * (1 - shadow)
    return seen * image / shading + shadow * paint, shading / (
        seen + shadow / (image / raised).clip(1e-6, 1.0)
    )


def divided(image: np.ndarray, shading: np.ndarray, floor: float) -> np.ndarray:
    """The reflectance (H, W, 3). It changes `shading` in place where the image is near its noise `floor`."""
    reflectance = np.empty_like(image)
    for top in range(0, len(image), _ROWS):  # a few rows stay in the processor's cache
        pixels, light, paint = (layer[top : top + _ROWS] for layer in (image, shading, reflectance))
        # Dividing by a last axis of one is three times slower than by a copy with three.
        np.divide(pixels, light if light.shape[2] == 3 else cv2.cvtColor(light, cv2.COLOR_GRAY2RGB), paint)
        if floor and (dark := grey(pixels) < _REACH * floor).any():
            paint[dark], light[dark] = darkened_layers(pixels[dark], light[dark], floor)
    return reflectance
