"""A whole image through a network, from arrays to arrays."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from unshade.layers import Layers
from unshade.models.card import SolverSettings
from unshade.models.logs import FLOOR
from unshade.models.model import Model


@torch.no_grad()
def network_shading(
    model: Model, image: np.ndarray, mask: np.ndarray, *, coloured: bool, solver: bool | SolverSettings | None
) -> tuple[np.ndarray, float, Layers | None]:
    """Log shading (H, W, 1 or 3) of an image whose white is 1, its noise floor, and any undivided layers."""
    pixels, inside = (_tensor(array, model.device) for array in (image, mask[..., None]))
    reflectance, shading = model.network.predict(pixels, inside, coloured=coloured, quick=model.quick)
    if settings := _solver_settings(model, solver):
        reflectance = smoothed(reflectance, pixels, inside, settings)
    undivided = Layers(_array(reflectance), _array(shading)) if model.network.undivided else None

    def channels(layer: Tensor) -> Tensor:
        return layer.expand_as(pixels) if coloured else layer.mean(1, keepdim=True)

    if undivided or settings:
        shading = channels(pixels).clamp_min(FLOOR) / channels(reflectance).clamp_min(1e-5)
    floor = 0 if settings else model.network.noise_floor(pixels, inside)
    return _array(channels(shading).clamp_min(1e-30).log()), floor, undivided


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
