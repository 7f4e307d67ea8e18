"""One reflectance for a set of frames, and a shading for each.

A method finds the reflectance at the working size, and `merge` carries it to the full size. Each shading
comes by division, so its product with the reflectance is the frame.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from unshade.decomposition import BRIGHTEST_PAINT, checked_image, chosen_model
from unshade.errors import UnshadeError
from unshade.image.levels import surface_white
from unshade.image.rescale import shrunk_inside
from unshade.image.resize import WORKING_SIDE, shrink_mask
from unshade.layers import Layers
from unshade.sets.frames import SetFrame, filled, spread
from unshade.sets.merge import frame_weight, merged_reflectance

if TYPE_CHECKING:
    from unshade.models.model import Model

METHODS = ("net", "weiss")
FEWEST_FRAMES, MOST_FRAMES = 2, 100
# So many go to `working_reflectance`. More would only lower the noise, and the merge does that.
MOST_AT_ONCE = 18


def decompose_set(
    frames: Sequence[np.ndarray] | np.ndarray,
    valid: Sequence[np.ndarray] | np.ndarray | None = None,
    *,
    method: str = "net",
    model: "Model | str | os.PathLike[str] | None" = None,
) -> list[Layers]:
    """Split photographs of one still scene, under different lights, into layers that share a reflectance.

    Args:
        frames: 2 to 100 registered linear images, each (H, W, 3), as `read_image` gives them.
        valid: (H, W) for all the frames or (N, H, W), true or positive where a frame counts. The rest
            does not sway the reflectance. Clipped pixels are found and left out without it.
        method: "net", or "weiss" for Weiss's median, which needs no model.
        model: for "net", a run's folder or what `load_model` gave; by default the shipped model.

    Returns:
        Layers for each frame, whose product is that frame. All hold the same reflectance array, and each
        shading is (H, W, 3), since it has the colour of its light.
    """
    require_set(len(frames), method, model is not None)
    full = _checked(frames, valid)
    small = [_shrunk(frame) for frame in full]
    reflectance = working_reflectance(spread(small, MOST_AT_ONCE), method, model)
    reflectance = merged_reflectance(reflectance, full, (frame_weight(frame, reflectance) for frame in small))
    return [Layers(reflectance, frame.pixels / reflectance) for frame in full]


def require_set(count: int, method: str, has_model: bool) -> None:
    if not FEWEST_FRAMES <= count <= MOST_FRAMES:
        raise UnshadeError(
            f"a scene's reflectance needs {FEWEST_FRAMES} to {MOST_FRAMES} frames, and this has {count}"
        )
    if method not in METHODS:
        raise UnshadeError(f"there is no method {method!r} for a set: choose from {', '.join(METHODS)}")
    if has_model and method != "net":
        raise UnshadeError(f"the method {method} uses no model: leave the model out")


def working_reflectance(
    frames: Sequence[SetFrame], method: str = "net", model: "Model | str | os.PathLike[str] | None" = None
) -> np.ndarray:
    """(h, w, 3) from frames at the working size. It is zero where no frame is valid."""
    seen = np.any([frame.valid for frame in frames], 0)
    if not seen.any():
        raise UnshadeError("the masks leave no pixel of any frame: they must be true where a frame counts")
    if method == "weiss":
        from unshade.weiss import weiss_reflectance

        return BRIGHTEST_PAINT * weiss_reflectance(list(filled(frames)), seen)
    return _network_reflectance(filled(frames), seen, chosen_model(model))


def _network_reflectance(pixels: np.ndarray, seen: np.ndarray, model: "Model") -> np.ndarray:
    import torch

    frames = torch.from_numpy(pixels).to(model.device).permute(0, 3, 1, 2).contiguous()
    with torch.no_grad():
        found = model.network.predict_set(frames, torch.from_numpy(seen).to(frames).expand_as(frames[:, :1]))
    reflectance = found[0].clamp_min(0).permute(1, 2, 0).contiguous().cpu().numpy() * seen[..., None]
    if not model.network.absolute_scale:
        reflectance *= BRIGHTEST_PAINT / surface_white(reflectance, seen)
    return reflectance


def _checked(
    frames: Sequence[np.ndarray] | np.ndarray, valid: Sequence[np.ndarray] | np.ndarray | None
) -> list[SetFrame]:
    images = [checked_image(frame, None)[0] for frame in frames]
    if len(shapes := {image.shape[:2] for image in images}) > 1:
        raise UnshadeError(f"the frames have the sizes {sorted(shapes)}: register them to one size first")
    shape = (len(images), *images[0].shape[:2])
    masks = np.ones(shape[1:], bool) if valid is None else np.asarray(valid) > 0
    if masks.shape not in (shape, shape[1:]):
        raise UnshadeError(f"valid has shape {masks.shape}: it must be {shape[1:]} or {shape}")
    masks = np.broadcast_to(masks, shape)
    return [SetFrame(image, _clipped(image, mask), mask) for image, mask in zip(images, masks, strict=True)]


def _clipped(image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Where a channel stays at the frame's highest value over more than a speck."""
    counted = image if valid.all() else cv2.copyTo(image, valid.astype(np.uint8))
    below = cv2.inRange(counted, (-np.inf,) * 3, (0.998 * float(counted.max()),) * 3)
    clipped = below == 0
    return clipped if np.count_nonzero(clipped) > 1e-4 * clipped.size else np.zeros_like(clipped)


def _shrunk(frame: SetFrame) -> SetFrame:
    pixels, valid = shrunk_inside(frame.pixels, None if frame.valid.all() else frame.valid, WORKING_SIDE)
    return SetFrame(pixels, shrink_mask(frame.clipped, WORKING_SIDE), valid)
