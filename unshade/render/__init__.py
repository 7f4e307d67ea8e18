"""Procedural scenes, path traced with Mitsuba, whose reflectance and shading are exact.

Light is traced once over plain colours. Patterns are painted afterwards, so one trace serves any
number of paint jobs; only the light bounced between surfaces keeps the plain colours.
"""

from dataclasses import dataclass

import numpy as np

from unshade.errors import UnshadeError
from unshade.render.paint import paint
from unshade.render.scenes import KINDS
from unshade.render.trace import Trace, load_renderer, trace

__all__ = ["KINDS", "Render", "Trace", "load_renderer", "paint", "render_scene", "trace_scene"]

_STRAY_LIGHT = 0.03  # no real room is quite dark


@dataclass(frozen=True)
class Render:
    reflectance: np.ndarray
    """(H, W, 3)."""
    shading: np.ndarray
    """(lights, H, W, 3)."""

    @property
    def images(self) -> np.ndarray:
        return self.reflectance * self.shading


def trace_scene(seed: int, *, size: tuple[int, int], lights: int, kind: str | None = None) -> Trace:
    """The surfaces and the light of scene number `seed`, at `size` (width, height)."""
    if kind is not None and kind not in KINDS:
        raise UnshadeError(f"no kind of scene is called {kind!r}: choose from {', '.join(KINDS)}")
    rng = np.random.default_rng([seed, 0])
    stage = KINDS[kind or rng.choice(list(KINDS), p=[0.3, 0.3, 0.25, 0.15])](rng)
    return trace(stage, [stage.lamp(rng) for _ in range(lights)], size, rng)


def render_scene(
    seed: int, *, size: tuple[int, int] = (256, 256), lights: int = 4, kind: str | None = None
) -> Render:
    """One richly painted scene under `lights` different lamps, in linear float32."""
    traced = trace_scene(seed, size=size, lights=lights, kind=kind)
    reflectance = paint(traced, np.random.default_rng([seed, 1]), plain=0.1)
    return Render(reflectance, traced.shading + _STRAY_LIGHT)
