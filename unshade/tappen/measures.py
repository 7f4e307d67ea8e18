"""What the refined classifiers measure around each x derivative. Every map is (H, W-1)."""

from collections.abc import Iterator

import cv2
import numpy as np

from unshade.tappen.view import LogImage, between, blur

Measures = Iterator[tuple[str, np.ndarray]]

UNKNOWN_LIGHT = -1.0
_TINY = np.float32(1e-3)
_CELL = 4
_REACHES = {"nearby": 1.5, "regional": 10.0}
_POOLED = {"colour for edge", "hue edge", "sharpness", "width", "abruptness", "brightness"}
_NEAR, _FAR = np.ones((5, 5), np.uint8), np.ones((11, 11), np.uint8)


def measure(view: LogImage, *, colour: bool, form: bool) -> dict[str, np.ndarray]:
    maps = {"brightness": between(view.log_grey), "step": np.abs(view.derivative)}
    if form:
        maps.update(_edge_shape(view))
        maps.update(_surroundings(view, maps["brightness"]))
    if colour:
        maps.update(_colour(view))
    maps.update(_context(view, maps))
    return maps


def _edge_shape(view: LogImage) -> Measures:
    """Paint makes sharp, lone steps with even sides; shading makes ramps, ridges and creases."""
    derivative, (x, y, magnitude) = view.derivative, view.gradient
    sign, scale = np.sign(derivative), 1 / (magnitude + _TINY)
    wide_x, wide_y = blur(x, 2), blur(y, 2)
    peak = cv2.dilate(magnitude, _NEAR)
    yield "edge", magnitude
    yield "peak", peak
    yield "near peak", magnitude / (peak + _TINY)
    yield "agreement", sign * x
    yield "wide agreement", sign * wide_x
    yield "width", (wide_x * x + wide_y * y) * scale * scale
    yield "crispness", blur(cv2.magnitude(derivative, view.cross_derivative), 0.8) * scale
    bend = cv2.Laplacian(magnitude, -1) * scale
    yield "sharpness", bend
    yield "sharpest", cv2.erode(bend * magnitude, _NEAR) / (peak + _TINY)
    # The slope beside an edge: none on paint, and the sign of the curvature at a crease.
    gentle = blur(np.clip(derivative, -0.02, 0.02), 2)
    yield "slope beside", sign * gentle
    if view.light is None:
        yield "light", np.full_like(x, UNKNOWN_LIGHT)
    else:
        yield "light", np.abs(x * float(np.cos(view.light)) + y * float(np.sin(view.light))) * scale


def _surroundings(view: LogImage, brightness: np.ndarray) -> Measures:
    magnitude = view.gradient[2]
    cover = _wide(view.inside.astype(np.float32)) + _TINY
    busy = _wide(magnitude) / cover
    peak = cv2.dilate(magnitude, _FAR)
    brightest = cv2.dilate(np.where(view.inside, brightness, np.float32(-9)), _FAR)
    darkest = cv2.erode(np.where(view.inside, brightness, np.float32(9)), _FAR)
    yield "cover", cover
    yield "busy", busy
    yield "calm", _wide(np.sqrt(magnitude)) ** 2 / (cover * cover * (busy + _TINY))
    yield "far peak", peak
    yield "brightest", brightest
    yield "range", brightest - darkest
    yield "abruptness", peak / (np.abs(brightest - darkest) + _TINY)
    yield "relative brightness", brightness - _wide(brightness * view.inside) / cover


def _colour(view: LogImage) -> Measures:
    """How much the colour changes, against noise and against the change of brightness."""
    derivative, (x, _, magnitude) = view.derivative, view.gradient
    change = _opponent(view.colour_derivative)
    smooth = [blur(channel, 0.8) for channel in change]
    tint = [between(channel) for channel in _opponent(view.colour)]
    size, saturation = cv2.magnitude(*smooth), cv2.magnitude(*tint)
    raw = cv2.magnitude(*change)
    wide = cv2.magnitude(*(blur(channel, 2) for channel in smooth))
    energy = blur(derivative * derivative, 2) + _TINY**2
    tied = [blur(channel * derivative, 2) / energy for channel in change]
    unit = 1 / (saturation + _TINY)
    yield "colour step", raw
    yield "colour edge", size
    yield "wide colour edge", wide
    yield "colour peak", cv2.dilate(size, _NEAR)
    yield "colour over noise", size / (_wide(raw) + _TINY / 10)
    yield "colour for brightness", size / (np.abs(x) + _TINY)
    yield "colour for edge", size / (magnitude + 20 * _TINY)
    yield "colour tied to brightness", cv2.magnitude(*tied)
    yield "saturation", saturation
    # Bounced light deepens a surface's own colour in its shadows, but does not turn its hue.
    yield "fading", (tied[0] * tint[0] + tied[1] * tint[1]) * unit
    yield "hue tied to brightness", np.abs(tied[0] * tint[1] - tied[1] * tint[0]) * unit
    yield "hue edge", np.abs(smooth[0] * tint[1] - smooth[1] * tint[0]) * unit


def _context(view: LogImage, maps: dict[str, np.ndarray]) -> Measures:
    """Means over the edges around. A painted region has many that look like paint and a plain one few."""
    height, width = view.inside.shape
    coarse = (-(-width // _CELL), -(-height // _CELL))

    def cells(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, coarse, interpolation=cv2.INTER_AREA)

    # Dark edges are mostly noise.
    lit = view.inside * np.minimum(np.exp(maps["brightness"]) * np.float32(10), 1)
    edges = lit * np.minimum(view.gradient[2], np.float32(0.15)) ** 2
    pooled = {"edges": (cells(edges), cells(lit))}
    if "colour edge" in maps:
        pooled["colour noise"] = cells(lit * maps["colour step"]), pooled["edges"][1]
    for name in _POOLED & maps.keys():
        pooled[name] = cells(edges * maps[name]), pooled["edges"][0]
    for name, (total, weight) in sorted(pooled.items()):
        for reach, sigma in _REACHES.items():
            mean = blur(total, sigma) / (blur(weight, sigma) + np.float32(1e-6))
            yield f"{reach} {name}", cv2.resize(mean, (width, height))


def _opponent(colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    red, green, blue = colour
    return (red - green) * np.float32(2**-0.5), (red + green - 2 * blue) * np.float32(6**-0.5)


def _wide(image: np.ndarray) -> np.ndarray:
    return cv2.blur(image, (13, 13))
