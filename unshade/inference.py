"""A whole image through a network."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from unshade.layers import Layers
from unshade.model import Model
from unshade.model_card import SolverSettings
from unshade.networks import GateNet
from unshade.networks.gates import FLOOR, log_colour, log_shading, log_tint
from unshade.poisson import Anchor
from unshade.sizes import shrunk_size

_COARSE_SIDES = (128, 192, 288)
_COARSE_REACH = 1 / 50
"""The share of the long side beyond which the shrunk copies have the say."""


@torch.no_grad()
def network_shading(
    model: Model, image: np.ndarray, mask: np.ndarray, *, coloured: bool, solver: bool | SolverSettings | None
) -> tuple[np.ndarray, Layers | None]:
    """Log shading (H, W, 1 or 3) of an image whose white is 1, and the paper network's own layers."""
    pixels, inside = (_tensor(array, model.device) for array in (image, mask[..., None]))
    settings = _solver_settings(model, solver)
    shading: Tensor | None
    if isinstance(model.network, GateNet):
        logs = gated_shading(model.network, pixels, inside, coloured)
        if settings is None:
            return _array(logs), None
        reflectance, shading = pixels / logs.exp(), None
    else:
        reflectance, shading = model.network(pixels)
    if settings:
        reflectance = smoothed(reflectance, pixels, inside, settings)
    undivided = None if shading is None else Layers(_array(reflectance), _array(shading))
    if not coloured:
        pixels, reflectance = pixels.mean(1, keepdim=True), reflectance.mean(1, keepdim=True)
    return _array(pixels.clamp_min(FLOOR).log() - reflectance.clamp_min(1e-5).log()), undivided


def gated_shading(network: GateNet, image: Tensor, mask: Tensor, coloured: bool) -> Tensor:
    """Log shading, (1, 1, H, W) or `coloured` (1, 3, H, W), up to a constant.

    Detail comes from the image as it is. The broad shape comes from shrunk copies, of which the
    network can see the whole.
    """
    logs, long_side = log_colour(image), max(image.shape[2:])
    slopes = network(logs, mask)
    if sides := [side for side in _COARSE_SIDES if 1.2 * side < long_side]:
        broad = torch.stack([_coarse_reflectance(network, image, mask, side) for side in sides]).mean(0)
        slopes = slopes._replace(anchor=Anchor(logs[:, :1] - broad, mask / (_COARSE_REACH * long_side) ** 2))
    return log_shading(slopes) + log_tint(slopes) if coloured else log_shading(slopes)


def _coarse_reflectance(network: GateNet, image: Tensor, mask: Tensor, long_side: int) -> Tensor:
    """Log grey reflectance, found at `long_side` and enlarged again."""
    size = shrunk_size(image.shape[3], image.shape[2], long_side)[::-1]
    cover = interpolate(mask, size, mode="area")
    logs = log_colour(interpolate(image * mask, size, mode="area") / cover.clamp_min(1e-6))
    inside = (cover > 0).float()
    reflectance = (logs[:, :1] - log_shading(network(logs, inside))) * inside
    total, count = interpolate(torch.cat([reflectance, inside]), image.shape[2:], mode="bilinear").split(1)
    return total / count.clamp_min(1e-6)


def smoothed(
    reflectance: Tensor, image: Tensor, confidence: Tensor | None, settings: SolverSettings
) -> Tensor:
    """The paper's last layer: the bilateral solver, guided by the photograph."""
    from unshade.solver import bilateral_solve, photo_guide

    return bilateral_solve(reflectance, photo_guide(image), confidence, **asdict(settings))


def _solver_settings(model: Model, asked: bool | SolverSettings | None) -> SolverSettings | None:
    if asked is True:
        return model.card.solver or SolverSettings()
    return model.card.solver if asked is None else asked or None


def _tensor(array: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device).permute(2, 0, 1)[None].float().contiguous()


def _array(layer: Tensor) -> np.ndarray:
    return layer[0].permute(1, 2, 0).contiguous().cpu().numpy()
