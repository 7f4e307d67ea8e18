"""Training images with true layers, made from a synthetic set."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from train.data.crops.camera_flaws import photographed
from train.data.crops.variations import dyed, fine_relief, swell, two_toned
from train.data.crops.windows import Window, gains, open_layers, paler, recoloured, tinted, turned, white_of
from unshade.render.patterns import log_uniform

# Mapping a small file anew costs as much as the crop.
_kept_open = lru_cache(maxsize=512)(open_layers)


class Synthetic(NamedTuple):
    """Each (C, H, W) as an array, or (B, C, H, W) as a tensor once batched."""

    image: Any
    reflectance: Any
    valid: Any
    """Where the reflectance is known."""
    mask: Any
    """What the network is shown."""


class SyntheticCrops:
    def __init__(self, files: list[Path], crop: int) -> None:
        self.files, self.crop = files, crop

    def plain(self, rng: Generator) -> Synthetic:
        """One paint job under one grey light, as the paper trains."""
        layers, window = self._choose(rng, 1)
        reflectance, valid = window.of(_any(layers["reflectance"], rng)), window.inside(layers["valid"])
        image = reflectance * paler(window.of(_any(layers["shading"], rng)), 0)
        return Synthetic(*turned([image / white_of(image), reflectance, valid, np.ones_like(valid)], rng))

    def varied(self, rng: Generator) -> Synthetic:
        """New colours, a new mix of lamps and a camera's flaws."""
        layers, window = self._choose(rng, log_uniform(rng, 0.85, 2.4))
        reflectance = self._repainted(window.of(_any(layers["reflectance"], rng)), rng)
        image = self._lit(reflectance, layers, window, rng)
        image /= white_of(image)
        valid = window.inside(layers["valid"])
        mask = np.ones_like(valid)
        if valid.mean() < 0.98:
            if rng.random() < 0.55:
                mask = valid
            else:
                image, reflectance = self._against_dark_cloth(image, reflectance, valid[..., None], rng)
                valid = mask
        elif rng.random() < 0.06:
            mask = (swell(valid, rng) > -0.5).astype(np.float32)
        if rng.random() < 0.5:
            blur = rng.uniform(0.4, 1.3)
            image, reflectance = (cv2.GaussianBlur(layer, (5, 5), blur) for layer in (image, reflectance))
        image = photographed(image, rng)
        if rng.random() < 0.05:
            image, reflectance = paler(image, 0), paler(reflectance, 0)
        image *= min(1, log_uniform(rng, 0.15, 3))
        return Synthetic(*turned([image, reflectance, valid * mask, mask], rng))

    def overlay(self, layer: str, rng: Generator) -> np.ndarray:
        """A crop of some scene's "reflectance" or "shading", to multiply another image by."""
        layers, window = self._choose(rng, log_uniform(rng, 0.5, 1.4))
        picture = window.of(_any(layers[layer], rng))
        return picture / white_of(picture) + log_uniform(rng, 0.05, 0.5)

    def _choose(self, rng: Generator, reach: float) -> tuple[dict[str, Tensor], Window]:
        layers = _kept_open(self.files[rng.integers(len(self.files))])
        return layers, Window.over(layers["valid"], reach * self.crop, self.crop, rng)

    def _repainted(self, reflectance: np.ndarray, rng: Generator) -> np.ndarray:
        if rng.random() < 0.12:
            reflectance *= self.overlay("reflectance", rng)
        if rng.random() < 0.3:
            reflectance = recoloured(reflectance, rng.permutation(3))
        reflectance = paler(reflectance, min(1, rng.uniform(0.15, 1.3))) ** rng.uniform(0.8, 1.8)
        if rng.random() < 0.4:
            reflectance = two_toned(reflectance, rng)
        if rng.random() < 0.3:
            reflectance = dyed(reflectance, rng)
        return tinted(reflectance / white_of(reflectance), gains(rng, 0.12) * rng.uniform(0.4, 0.9))

    def _lit(
        self, paint: np.ndarray, layers: dict[str, Tensor], window: Window, rng: Generator
    ) -> np.ndarray:
        lamps = layers["shading"]
        key, fill = rng.choice(len(lamps), 2, replace=len(lamps) < 2)
        # The traced bounce has the colours of another paint job, so little of its colour is kept.
        shading = paler(window.of(lamps[key]), rng.random() ** 3) ** rng.uniform(0.85, 1.25)
        if rng.random() < 0.3:
            shading *= fine_relief(shading, rng)
        if rng.random() < 0.45:
            colour = gains(rng, rng.choice([0.01, 0.04, 0.04, 0.35])) * log_uniform(rng, 0.03, 1)
            shading += tinted(window.of(lamps[fill]), colour)
        if rng.random() < 0.12:
            shading *= paler(self.overlay("shading", rng), 0)
        bounce = (np.array(cv2.mean(paint)[:3]) + 1e-4) ** rng.random()
        shading += (bounce / bounce.mean() * log_uniform(rng, 0.002, 0.08)).astype(np.float32)
        if rng.random() < 0.5:
            shading *= np.exp(swell(shading, rng) * rng.uniform(0, 0.5))[..., None]
        image = paint * shading
        if rng.random() < 0.35:
            image += window.of(layers["highlights"][key])[..., None] * log_uniform(rng, 0.03, 0.8)
        return image

    def _against_dark_cloth(
        self, image: np.ndarray, reflectance: np.ndarray, cover: np.ndarray, rng: Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        cloth = gains(rng, 0.15) * log_uniform(rng, 0.002, 0.08) * (1 - cover)
        light = paler(self.overlay("shading", rng), 0) * rng.uniform(0.3, 1)
        return image * cover + cloth * light, (reflectance * cover + cloth * white_of(reflectance * cover))


def _any(stack: Tensor, rng: Generator) -> Tensor:
    return stack[rng.integers(len(stack))]
