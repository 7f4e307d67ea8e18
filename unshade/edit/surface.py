"""A new surface under the photograph's own light."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from unshade.edit.highlights import highlight_share
from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.image.levels import sample
from unshade.image.resize import shrink
from unshade.layers import Layers


def retexture(
    layers: Layers,
    mask: np.ndarray,
    texture: np.ndarray | Sequence[float],
    *,
    tile: int | None = None,
    keep_pattern: bool = False,
) -> np.ndarray:
    """The photograph with a new reflectance inside `mask`, under its own shading: linear (H, W, 3).

    Highlights keep the colour of the light.

    Args:
        layers: the photograph's decomposition.
        mask: (H, W), bool or 0 to 1 for a soft edge.
        texture: a linear RGB colour, or a linear picture (h, w, 3), or (h, w, 4) with alpha. A picture of
            the photograph's size stays in place. Any other is scaled to cover the mask, keeping its shape.
        tile: repeat the picture instead, each copy this many pixels wide.
        keep_pattern: keep the old surface's light and dark pattern, so that only its colour changes.
    """
    mask, texture = np.asarray(mask), np.asarray(texture)
    _check(layers, mask, texture, tile)
    texture = texture.astype(np.float32, copy=False)
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if texture.shape[:2] == mask.shape and tile is None:
        texture = texture[box]
    elif texture.ndim == 3:
        texture = _spread(texture, mask[box].shape, tile)
    cover = mask[box][..., None].astype(np.float32)
    if texture.shape[-1] == 4:
        cover *= texture[..., 3:]
    old, inside = Layers(layers.reflectance[box], layers.shading[box]), mask[box] > 0
    brightness, paint = grey(old.reflectance)[..., None], texture[..., :3]
    if keep_pattern:
        paint = paint * _pattern(brightness, inside, float(paint.max()))
    paint = paint + highlight_share(old, inside) * (brightness - paint)
    image = layers.reflectance * layers.shading
    image[box] *= 1 - cover
    image[box] += paint * (cover * old.shading)
    return image


def _pattern(brightness: np.ndarray, inside: np.ndarray, lightest: float) -> np.ndarray:
    """The old brightness over its mean, or darker if the pattern's light parts would then pass white."""
    values = sample(brightness[inside][None])
    return brightness / np.float32(max(values.mean(), lightest * np.quantile(values, 0.95), 1e-9))


def _spread(texture: np.ndarray, area: tuple[int, ...], tile: int | None) -> np.ndarray:
    """The texture over an area: tiled from its corner, or else covering it, centred."""
    height, width = area
    size = np.array(texture.shape[1::-1])
    scale = tile / size[0] if tile else max(width / size[0], height / size[1])
    # Averaging comes first, because a warp alone would alias a fine texture.
    texture = shrink(texture, math.ceil(scale * size.max()))
    shown = np.maximum(1, np.rint(scale * size))
    step = texture.shape[1::-1] / shown
    corner = np.zeros(2) if tile else (shown - (width, height)) // 2
    return cv2.warpAffine(
        np.ascontiguousarray(texture),
        np.column_stack([np.diag(step), (corner + 0.5) * step - 0.5]),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_WRAP if tile else cv2.BORDER_REPLICATE,
    )


def _check(layers: Layers, mask: np.ndarray, texture: np.ndarray, tile: int | None) -> None:
    if mask.shape != layers.reflectance.shape[:2]:
        raise UnshadeError(f"the mask must have the shape {layers.reflectance.shape[:2]}, not {mask.shape}.")
    if not (mask.min() >= 0 and 0 < mask.max() <= 1):
        raise UnshadeError("the mask must hold values from 0 to 1, and be above 0 where the texture goes.")
    is_picture = texture.ndim == 3 and texture.shape[2] in (3, 4) and texture.size
    if not (is_picture or texture.shape == (3,)) or not np.isfinite(texture).all():
        raise UnshadeError("the texture must be a finite RGB colour, or a picture (h, w, 3) or (h, w, 4).")
    if texture.dtype.kind != "f" and texture.max() > 1:
        raise UnshadeError("the texture holds whole numbers past 1. Give linear floats, as read_image does.")
    if tile is not None and (tile < 1 or not is_picture):
        raise UnshadeError("`tile` must be 1 pixel or more, and needs a texture that is a picture.")
