"""The frozen DINOv2 (Oquab et al. 2023) through which the network knows what it is looking at.

Its forward pass is written out here, because importing `transformers` takes longer than a decomposition.
"""

import logging
import os
from functools import cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from unshade.errors import UnshadeError

REPOSITORY, FILE = "facebook/dinov2-base", "model.safetensors"
VARIABLE = "UNSHADE_ENCODER"
"""Names a folder that holds the encoder's file, or is "none" to do without."""
PATCH, WIDTH = 14, 768
TAPPED = (3, 6, 9, 12)
"""The layers whose outputs are read."""
_HEADS = 12

Weights = dict[str, Tensor]


def encoder_weights(folder: str | None, device: torch.device, dtype: torch.dtype) -> Weights | None:
    """From `folder`, else from where VARIABLE says, else from Hugging Face. None if it is not to be had."""
    file = encoder_file(folder or os.environ.get(VARIABLE))
    return _load(file, device, dtype) if file else None


@cache
def encoder_file(folder: str | None) -> Path | None:
    if folder == "none":
        return None
    if folder:
        if not (Path(folder) / FILE).is_file():
            raise UnshadeError(
                f"the encoder's folder {folder} has no {FILE}: get it from huggingface.co/{REPOSITORY}"
            )
        return Path(folder) / FILE
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)
    try:
        # The download would retry for half a minute, where this question fails at once.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE), timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        return Path(hub.hf_hub_download(REPOSITORY, FILE))
    except Exception:  # the hub's own errors, its HTTP client's and the disk's
        logging.getLogger("unshade").warning(
            f"The encoder {REPOSITORY} could not be downloaded, so results are less accurate: "
            f"go online once, or set {VARIABLE} to a folder that holds it."
        )
        return None


@cache
def _load(file: Path, device: torch.device, dtype: torch.dtype) -> Weights:
    try:
        weights = load_file(file)
        fits = weights[f"encoder.layer.{TAPPED[-1] - 1}.norm1.weight"].shape == (WIDTH,)
    except (SafetensorError, KeyError):
        fits = False
    if not fits:
        raise UnshadeError(f"{file} is damaged or is not {REPOSITORY}: delete it, and get that model again")
    # Positions and norms stay in float32, like the sums that they go into.
    return {
        name: value.to(device, dtype if ".layer." in name and "norm" not in name else torch.float32)
        for name, value in weights.items()
    }


def attended(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Attention over (B, tokens, width). For so few tokens, this beats torch's fused kernel on a CPU."""
    query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    return (((query * query.shape[3] ** -0.5) @ key.mT).softmax(3) @ value).transpose(1, 2).flatten(2)


@torch.no_grad()
def encode(weights: Weights, shown: Tensor) -> Tensor:
    """Features (B, patches, 4 * WIDTH) of square, display-encoded pictures whose side PATCH divides."""

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    side, dtype = shown.shape[-1] // PATCH, weights["encoder.layer.0.mlp.fc1.weight"].dtype
    with torch.autocast(shown.device.type, enabled=False):
        first, places = weights["embeddings.position_embeddings"].split([1, 37 * 37], 1)
        places = functional.interpolate(places.mT.unflatten(2, (37, 37)), (side, side), mode="bicubic")
        projection = pair("embeddings.patch_embeddings.projection")
        patches = functional.conv2d((shown - 0.45) / 0.226, *projection, PATCH) + places
        first = (weights["embeddings.cls_token"] + first).expand(len(shown), -1, -1)
        tokens, tapped = torch.cat([first, patches.flatten(2).mT], 1), []
        for number in range(TAPPED[-1]):
            layer = f"encoder.layer.{number}"
            normed = functional.layer_norm(tokens, [WIDTH], *pair(f"{layer}.norm1"), 1e-6).to(dtype)
            query, key, value = (
                functional.linear(normed, *pair(f"{layer}.attention.attention.{part}"))
                for part in ("query", "key", "value")
            )
            mixed = functional.linear(
                attended(query, key, value, _HEADS), *pair(f"{layer}.attention.output.dense")
            )
            tokens += mixed * weights[f"{layer}.layer_scale1.lambda1"]
            normed = functional.layer_norm(tokens, [WIDTH], *pair(f"{layer}.norm2"), 1e-6).to(dtype)
            hidden = functional.gelu(functional.linear(normed, *pair(f"{layer}.mlp.fc1")))
            mixed = functional.linear(hidden, *pair(f"{layer}.mlp.fc2"))
            tokens += mixed * weights[f"{layer}.layer_scale2.lambda1"]
            if number + 1 in TAPPED:
                tapped.append(functional.layer_norm(tokens[:, 1:], [WIDTH]).to(dtype))
        return torch.cat(tapped, 2)
