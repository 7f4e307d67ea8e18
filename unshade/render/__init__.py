"""Ray traced scenes whose reflectance and shading are exact.

Light is traced once for a view, and the view can then be painted any number of times.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from unshade.errors import UnshadeError
from unshade.render.assets import Assets
from unshade.render.scenes.outdoors import outdoors
from unshade.render.scenes.rooms import room
from unshade.render.scenes.studio import close_up, single_object, tabletop

if TYPE_CHECKING:
    from unshade.render.light.trace import Trace

__all__ = ["KINDS", "Assets", "Render", "render_scene", "trace_scene"]

KINDS = {
    "room": room,
    "object": single_object,
    "tabletop": tabletop,
    "outdoors": outdoors,
    "close-up": close_up,
}
_SHARES = (0.52, 0.2, 0.14, 0.08, 0.06)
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


def trace_scene(
    seed: int,
    *,
    size: tuple[int, int],
    lights: int,
    paints: int = 1,
    plain: float = 0.3,
    kind: str | None = None,
    assets: Assets | None = None,
) -> "Trace":
    """Scene number `seed` at `size` (width, height). About the share `plain` of its things are plain."""
    # These load Numba, which a machine that trains from a pack need not have.
    from unshade.render.light.trace import trace
    from unshade.render.paints.finishes import paint

    if kind is not None and kind not in KINDS:
        raise UnshadeError(f"no kind of scene is called {kind!r}: choose from {', '.join(KINDS)}")
    rng, assets = np.random.default_rng([seed, 0]), assets or Assets()
    scenery = KINDS[kind or rng.choice(list(KINDS), p=_SHARES)](rng, assets)
    painter = partial(paint, assets=assets, rng=np.random.default_rng([seed, 1]), plain=plain)
    return trace(scenery, size, lights, [painter] * paints, seed)


def render_scene(
    seed: int,
    *,
    size: tuple[int, int] = (256, 256),
    lights: int = 4,
    kind: str | None = None,
    assets: Assets | None = None,
) -> Render:
    """One richly painted scene under `lights` different lamps, in linear float32."""
    traced = trace_scene(seed, size=size, lights=lights, plain=0.1, kind=kind, assets=assets)
    backdrop = np.float32(0.5) * (1 - traced.cover[..., None])
    return Render(traced.reflectance[0] + backdrop, traced.shading + _STRAY_LIGHT)
