"""Photographs with true reflectance, made from renders: new paint, lamps and camera each time."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from train.data.crops.camera_flaws import photographed
from train.data.crops.variations import dyed, fine_relief, swell, two_toned
from train.data.crops.windows import gains, open_layers, paler, recoloured, tinted, white_of
from train.data.views.view import Framing, Size, View, planes
from unshade.models.context.inputs import blended
from unshade.render.patterns import log_uniform

_WARM = np.array([1, 0, -1.3], np.float32)
"""The way in which the log colour of a light moves as its temperature falls."""


class SyntheticViews:
    def __init__(self, files: list[Path], augment: bool = True) -> None:
        self.files, self.augment = files, augment

    def draw(self, size: Size, frames: int, rng: Generator) -> View:
        """One photograph, or the blend of several `frames` that are lit differently."""
        scene = self._scene(size, rng)
        lamps = np.resize(rng.permutation(scene.lamps), frames).tolist()
        if not self.augment:
            images, mask, reflectance, weight = (
                [scene.lit(lamp) for lamp in lamps],
                scene.valid,
                scene.paint,
                scene.valid,
            )
        else:
            cast = _light_colour(rng, 0.6)
            images = [_mixed(scene, lamp, frames > 1, rng) for lamp in lamps]
            images, mask, reflectance, weight = self._surrounded(
                scene, [tinted(i, cast) for i in images], lamps, rng
            )
            if rng.random() < 0.33:
                blur = log_uniform(rng, 0.35, 1.1)
                reflectance, *images = (
                    cv2.GaussianBlur(layer, (5, 5), blur) for layer in (reflectance, *images)
                )
            images = [_shot(image, weight, rng) for image in images]
            if rng.random() < 0.04:
                reflectance, *images = (paler(layer, 0) for layer in (reflectance, *images))
        if frames == 1:
            return View(planes(images[0]), planes(mask), planes(reflectance), planes(weight * mask))
        valid = [planes(mask * _usable(image, rng))[0] for image in images]
        image, seen, differences = blended((planes(image)[0] for image in images), valid)
        return View(image, seen, planes(reflectance), planes(weight) * seen, differences)

    def overlay(self, size: Size, rng: Generator) -> np.ndarray:
        """(H, W, 3): the coloured shading of some scene, to cast over a real frame."""
        scene = self._scene(size, rng)
        shading = cv2.GaussianBlur(
            scene.shading(int(rng.integers(scene.lamps))), (0, 0), log_uniform(rng, 0.7, 6)
        )
        return shading + log_uniform(rng, 0.15, 1) * gains(rng, 0.15)

    def _scene(self, size: Size, rng: Generator) -> "FramedRender":
        return FramedRender(open_layers(self.files[rng.integers(len(self.files))]), size, self.augment, rng)

    def _surrounded(
        self, scene: "FramedRender", images: list[np.ndarray], lamps: list[int], rng: Generator
    ) -> "_Layers":
        """Fills in what shows no object: with a mask, another scene, the sky or darkness."""
        mask, reflectance, weight = np.ones_like(scene.valid), scene.paint, scene.valid
        gap, draw = _triple(1 - scene.cover), rng.random()
        if scene.cover.min() == 1:
            mask = (swell(mask, rng) > -0.6).astype(np.float32) if draw < 0.05 else mask
        elif draw < (0.08 if scene.daylit else 0.55):
            mask = scene.valid
        elif draw < (0.35 if scene.daylit else 0.8):
            behind = self._scene(scene.size, rng)
            cloth = 1 if scene.daylit or rng.random() < 0.3 else log_uniform(rng, 0.02, 0.2)
            light = scene.outside[lamps] if scene.daylit else np.ones(len(lamps))
            for image, level in zip(images, light.tolist(), strict=True):
                image += gap * behind.lit(int(rng.integers(behind.lamps))) * (cloth * level)
            reflectance, weight = (
                reflectance + gap * behind.paint * cloth,
                np.maximum(weight, 0.5 * behind.valid),
            )
        elif scene.daylit:
            for image, level in zip(images, scene.outside[lamps].tolist(), strict=True):
                image += tinted(
                    gap, np.exp(-_WARM * rng.uniform(-0.05, 0.35)) * level * log_uniform(rng, 0.3, 1.5)
                )
            # The sky has no reflectance, and a neutral one looks least wrong. Night hides ordinary things.
            paint, sure = (0.7, 0.1) if scene.outside[lamps].max() > 0.01 else (0.15, 0.35)
            reflectance, weight = reflectance + paint * gap, np.maximum(weight, sure * (scene.cover < 1))
        else:  # A black backdrop should stay black, unlike a deep shadow on paint.
            reflectance, weight = reflectance + 0.02 * gap, np.maximum(weight, 0.35 * (scene.cover < 1))
        return _Layers(images, mask, reflectance.astype(np.float32), weight.astype(np.float32))


class _Layers(NamedTuple):
    images: list[np.ndarray]
    mask: np.ndarray
    reflectance: np.ndarray
    weight: np.ndarray


class FramedRender:
    """One framing and one paint job of a stored render. A set from elsewhere may lack some of its layers."""

    def __init__(self, layers: dict[str, Tensor], size: Size, varied: bool, rng: Generator) -> None:
        self.layers, self.size, self.lamps = layers, size, len(layers["shading"])
        self.outside = layers.get("outside", torch.zeros(self.lamps)).float().numpy()
        self.daylight = layers.get("daylight", torch.zeros(self.lamps, dtype=torch.bool)).numpy()
        self.daylit = bool(self.daylight.any())
        share = min(1, rng.uniform(0.72, 1.25) if self.daylit else rng.uniform(0.55, 1.2))
        self.framing = Framing.random(layers["valid"].shape, size, share, rng)
        self.job = int(rng.integers(len(layers["reflectance"])))
        self.valid = (self.framing.of(layers["valid"]) > 0.99).astype(np.float32)
        self.cover = self.framing.of(layers["cover"]) if "cover" in layers else np.ones_like(self.valid)
        self.paint = self.framing.of(layers["reflectance"][self.job])
        self.gloss = rng.choice([0, 1, 1, log_uniform(rng, 0.4, 3)]) * varied
        self.relief: Callable[[np.ndarray], np.ndarray] | None = None
        if varied:
            self._repaint(rng)

    def _repaint(self, rng: Generator) -> None:
        """Things in a studio can be any colour, but wood and leaves in a room should stay what they are."""
        paint, bold = self.paint, 0.05 if self.daylit else 1
        if rng.random() < 0.25 * bold:
            paint = recoloured(paint, rng.permutation(3))
        paint = paler(paint, min(1, rng.uniform(0.5, 2.2)))
        if rng.random() < 0.4:
            paint = 0.9 * cv2.pow(paint / 0.9, rng.uniform(0.8, 1.5))
        if rng.random() < 0.25:  # black plastic, steel and lacquer
            darkness = cv2.pow(_triple(np.maximum.reduce(cv2.split(paint))), 3)
            paint = (
                paint * (darkness + 1e-12) / (darkness + log_uniform(rng, 0.06, 0.25) ** 3) * 0.88
                + 0.12 * paint
            )
        if rng.random() < 0.3 * bold:
            paint = two_toned(paint, rng)
        if rng.random() < 0.25 * bold:
            paint = dyed(paint, rng)
            paint *= min(4, rng.uniform(0.5, 0.9) / white_of(paint))
        self.paint = paint
        if rng.random() < 0.25 * bold:
            seed = rng.integers(1 << 32)
            self.relief = lambda shading: fine_relief(shading, np.random.default_rng(seed))

    def shading(self, lamp: int) -> np.ndarray:
        shading = self.framing.cut(self.layers["shading"][lamp])
        if self.job and "rebounce" in self.layers:
            direct = _triple(self.framing.cut(self.layers["direct"][lamp]))
            factor = cv2.resize(
                self.layers["rebounce"][self.job, lamp].float().numpy(), self.layers["valid"].shape[::-1]
            )
            shading = (
                direct + np.maximum(shading - direct, 0) * factor[self.framing.rows, self.framing.columns]
            )
        shading = self.framing.fitted(shading)
        return shading * self.relief(shading) if self.relief else shading

    def lit(self, lamp: int) -> np.ndarray:
        image = self.paint * (self.shading(lamp) + 0.002)
        return (
            image + _triple(self.framing.of(self.layers["highlights"][lamp]) * float(self.gloss))
            if self.gloss
            else image
        )


def _mixed(scene: FramedRender, key: int, in_set: bool, rng: Generator) -> np.ndarray:
    """The scene under one lamp and often a weaker second, each of its own colour."""
    lamps = (
        {int(rng.integers(scene.lamps)): log_uniform(rng, 0.08, 1)}
        if rng.random() < 0.5 - 0.3 * in_set
        else {}
    )
    # Gels and coloured LEDs are commoner on a table top than in a room.
    image, gelled = np.zeros_like(scene.paint), rng.random() < (0.02 if scene.daylit else 0.1)
    for lamp, power in (lamps | {key: 1}).items():
        warmth = rng.uniform(-0.25, 0.08) if scene.daylight[lamp] else rng.uniform(-0.1, 0.35) * scene.daylit
        colour = np.exp(rng.normal(0, 0.6, 3)) if gelled else _light_colour(rng, 0.6)
        image += tinted(scene.lit(lamp), power * colour * np.exp(_WARM * warmth * rng.random()))
    if rng.random() < 0.3:  # a lens's or a lamp's falloff
        image *= _triple(np.exp(swell(image, rng) * rng.uniform(0, 0.35)))
    return image


def _light_colour(rng: Generator, spread: float) -> np.ndarray:
    """Mostly near white, often warm or cool, and now and then a strong colour."""
    draw = rng.random()
    along, off = (0.02, 0.01) if draw < 0.35 else (0.25, 0.05) if draw < 0.94 else (0.4, 0.5)
    return np.exp(spread * (_WARM * rng.normal(0, along) + rng.normal(0, off, 3))).astype(np.float32)


def _shot(image: np.ndarray, weight: np.ndarray, rng: Generator) -> np.ndarray:
    """Exposed for the highlights, for the middle tones so that highlights clip, or for a window."""
    surfaces = image[::4, ::4][weight[::4, ::4] > 0.4]
    white, draw = white_of(surfaces[None].repeat(4, 1)) if len(surfaces) else 1.0, rng.random()
    if draw < 0.35 and len(surfaces):
        white = max(float(surfaces.mean()) * rng.uniform(3, 6), 0.2 * white)
    elif draw < 0.5:
        white = min(white_of(image), 12 * white)
    if rng.random() < 0.15:  # a lens's veiling glare
        haze = cv2.resize(cv2.blur(image[::8, ::8].clip(0, 8 * white), (5, 5)), image.shape[1::-1])
        image = image + log_uniform(rng, 0.003, 0.04) * haze
    return photographed(image / np.float32(white), rng).clip(0)


def _usable(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A frame's mask in a set, which leaves out what is clipped and sometimes a passer-by."""
    brightest = np.maximum.reduce(cv2.split(image))
    usable = brightest < 0.98 * brightest.max() if rng.random() < 0.6 else np.ones(image.shape[:2], bool)
    return usable & (swell(image, rng, 5) < 1) if rng.random() < 0.08 else usable


def _triple(plane: np.ndarray) -> np.ndarray:
    """As (H, W, 3), since broadcasting over a last axis of three is slow."""
    return cv2.merge([plane] * 3)
