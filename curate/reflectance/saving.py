"""What `curate reflectance` does for each scene: refuse what is not ready, balance, and write the files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from curate.checks.remedies import why_not_accepted
from curate.reflectance.scene import FullSizeScene
from db import Frame, Scene, Store
from unshade.atomic import atomic_paths
from unshade.cli.paths import refuse_overwriting
from unshade.errors import UnshadeError
from unshade.files import write_image
from unshade.image.resize import shrink
from unshade.sets.decomposition import MOST_FRAMES

if TYPE_CHECKING:
    from unshade.models.model import Model

PREVIEW_SIDE = 1600
# The neutral patch reaches this share of the picture's long side from the point that is named.
NEUTRAL_RADIUS = 0.004


@dataclass(frozen=True)
class Neutral:
    """A grey card or white patch."""

    x: int
    y: int
    reflectance: float | None = None

    def patch(self, shape: Sequence[int], scale: float = 1) -> tuple[slice, slice]:
        """Its rows and columns in a copy of the picture that is `scale` times the full size."""
        radius = max(1, round(NEUTRAL_RADIUS * max(shape[:2])))
        row, column = int(self.y * scale), int(self.x * scale)
        return np.s_[max(0, row - radius) : row + radius + 1, max(0, column - radius) : column + radius + 1]


@dataclass(frozen=True)
class ReflectanceOptions:
    method: str = "net"
    load_model: "Callable[[], Model] | None" = None
    """It is called while the first originals are being read."""
    formats: Sequence[str] = ("exr",)
    shading: bool = False
    neutral: Neutral | None = None
    overwrite: bool = False


def save_reflectance(
    store: Store,
    scene: Scene,
    stem: Path,
    options: ReflectanceOptions,
    on_progress: Callable[[int, int], None],
) -> list[Path]:
    """Write files whose names start with `stem`, all or none. Returns the reflectance's, then its preview."""
    frames = _accepted_frames(scene)
    if options.neutral:
        _require_seen(store, frames, options.neutral)
    layers = [Path(f"{stem}_reflectance.{suffix}") for suffix in options.formats]
    preview = Path(f"{stem}_preview.jpg")
    shaded = frames if options.shading else []
    shadings = [Path(f"{stem}_{scene.frames.index(frame):03}_shading.exr") for frame in shaded]
    refuse_overwriting([*layers, preview, *shadings], set(), options.overwrite)

    steps = iter(range(1, len(frames) + len(shaded) + 1))
    full_size = FullSizeScene(store, frames, lambda: on_progress(next(steps), len(frames) + len(shaded)))
    reflectance = full_size.reflectance(options.method, options.load_model)
    if options.neutral:
        reflectance *= _gains(reflectance, options.neutral)
    with atomic_paths([preview, *layers, *shadings]) as (scratch, *rest):
        write_image(scratch, shrink(reflectance, PREVIEW_SIDE))
        for path in rest[: len(layers)]:
            if path.suffix == ".exr":
                write_image(path, reflectance)
            else:
                write_image(path, reflectance, "srgb", bits=16)
        for frame, shading in full_size.shadings(reflectance) if shaded else ():
            write_image(rest[len(layers) + frames.index(frame)], shading)
    return [*layers, preview]


def _accepted_frames(scene: Scene) -> list[Frame]:
    if reason := why_not_accepted(scene):
        raise UnshadeError(reason)
    frames = [frame for frame in scene.frames if frame.status == "accepted"]
    if len(frames) > MOST_FRAMES:
        raise UnshadeError(
            f"it has {len(frames)} frames, and at most {MOST_FRAMES} can be merged. "
            "Drop some with `curate reject --frame`."
        )
    return frames


def _require_seen(store: Store, frames: Sequence[Frame], neutral: Neutral) -> None:
    width, height = frames[0].size
    place = f"--neutral {neutral.x},{neutral.y}"
    if not (0 <= neutral.x < width and 0 <= neutral.y < height):
        raise UnshadeError(f"{place} is outside the picture, which is {width} x {height} pixels.")
    for frame in frames:
        pixels, valid = store.prepared(frame)
        patch = neutral.patch(valid.shape, valid.shape[1] / width)
        if valid[patch].all() and pixels[patch].mean((0, 1)).min() > 0.002 * pixels.mean():
            return
    raise UnshadeError(
        f"{place} is clipped, masked or black in every frame. Choose another grey or white spot."
    )


def _gains(reflectance: np.ndarray, neutral: Neutral) -> np.ndarray:
    """Without the patch's true reflectance, it keeps its brightness and loses only its colour."""
    colour = reflectance[neutral.patch(reflectance.shape)].mean((0, 1))
    return (neutral.reflectance or colour.mean()) / colour
