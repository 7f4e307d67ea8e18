"""One photograph into two layers, by any method.

A method finds the shading at the working size. That is carried to the full size, and reflectance
comes by division, so the product is exact and keeps every detail.
"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from unshade.errors import UnshadeError
from unshade.image.darkness import divided
from unshade.image.levels import surface_white
from unshade.image.rescale import enlarged, enlarged_shading, shrunk_inside
from unshade.image.resize import WORKING_SIDE
from unshade.layers import Layers
from unshade.methods import Method
from unshade.models.card import SolverSettings

if TYPE_CHECKING:
    from unshade.models.model import Model
    from unshade.tappen import TappenOptions

BRIGHTEST_PAINT = 0.9
_MOST_LOG_SHADING = 20


def decompose(
    image: np.ndarray,
    method: str = "net",
    model: "Model | str | os.PathLike[str] | None" = None,
    mask: np.ndarray | None = None,
    *,
    coloured: bool | None = None,
    solver: bool | SolverSettings | None = None,
    tappen: "TappenOptions | None" = None,
) -> Layers:
    """Split a photograph into reflectance and shading, whose product is the photograph.

    Args:
        image: linear floats, (H, W, 3), at any exposure, as `read_image` gives them.
        method: "net", "tappen" or "retinex".
        model: for "net", a run's folder or what `load_model` gave; by default the shipped model.
        mask: (H, W), true or positive where the image counts. The rest does not sway it.
        coloured: for "net", whether the shading takes the colour of the light. By default it does,
            unless the model was not taught that.
        solver: for "net", whether, or how, the bilateral solver flattens the reflectance;
            by default as the model was trained.
        tappen: options for "tappen".

    Returns:
        Layers whose reflectance is at its true level, as the network judges it. Other methods and
        older models cannot judge that, and put their brightest paint at 0.9.
    """
    _check_options(method, model is not None or bool(coloured or solver), tappen is not None)
    image, mask = checked_image(image, mask)
    network = chosen_model(model) if method == "net" else None
    small, inside = shrunk_inside(image, mask, network.card.working_side if network else WORKING_SIDE)
    white = surface_white(small, inside)
    small, floor, undivided = small / np.float32(white), 0.0, None
    if network:
        from unshade.models.inference import network_shading

        coloured = network.network.knows_colour if coloured is None else coloured
        log_shading, floor, undivided = network_shading(
            network, small, inside, coloured=coloured, solver=solver
        )
    elif method == "tappen":
        from unshade.tappen import tappen_shading

        log_shading = tappen_shading(small, inside, tappen)[..., None]
    else:
        from unshade.retinex import retinex_shading

        log_shading = retinex_shading(small, inside)[..., None]

    level = log_shading[inside].mean()
    log_shading = np.clip(log_shading - level, -_MOST_LOG_SHADING, _MOST_LOG_SHADING)
    if network and network.network.absolute_scale:
        scale = white * np.exp(level)
    else:
        scale = white * surface_white(small * np.exp(-log_shading), inside) / BRIGHTEST_PAINT
    shading = enlarged_shading(log_shading + np.float32(np.log(scale)), small, inside, image, white)
    layers = Layers(divided(image, shading, floor * white), shading)
    if undivided is None:
        return layers
    size = image.shape[:2]
    return replace(
        layers, undivided=Layers(enlarged(undivided.reflectance, size), enlarged(undivided.shading, size))
    )


def chosen_model(model: "Model | str | os.PathLike[str] | None") -> "Model":
    from unshade.models.model import Model, load_model, shipped_model

    if model is None:
        return shipped_model()
    return model if isinstance(model, Model) else load_model(model)


def _check_options(method: str, for_net: bool, for_tappen: bool) -> None:
    if method not in list(Method):
        raise UnshadeError(f"there is no method {method!r}: choose from {', '.join(Method)}")
    if for_net and method != "net":
        raise UnshadeError(
            f"`model`, `coloured` and `solver` are only for the method net, not {method}: leave them out"
        )
    if for_tappen and method != "tappen":
        raise UnshadeError(f"Tappen's options do not apply to the method {method}: leave them out")


def checked_image(image: np.ndarray, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    image = np.asarray(image)
    if image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise UnshadeError(f"the image has shape {image.shape}, not (H, W, 3): get one from read_image")
    if image.dtype.kind != "f":
        raise UnshadeError(f"the image is {image.dtype}, which may not be linear: get floats from read_image")
    image = np.ascontiguousarray(image, np.float32)
    if not np.isfinite([image.min(), image.max()]).all():
        raise UnshadeError("the image has NaN or infinite pixels: set them to 0 and mask them")
    if mask is None:
        return image, None
    mask = np.asarray(mask)
    if mask.shape not in (image.shape[:2], (*image.shape[:2], 1)):
        raise UnshadeError(f"the mask has shape {mask.shape}: it must be the image's {image.shape[:2]}")
    mask = mask.reshape(image.shape[:2]) > 0
    if not mask.any():
        raise UnshadeError("the mask is empty: it must be true where the image counts")
    return image, mask
