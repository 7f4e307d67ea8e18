"""A model as ONNX, for images of any height and width.

Inputs: `image` (1, 3, H, W), linear with its white near 1, and `mask` (1, 1, H, W) of 0 and 1.
Outputs: `reflectance` (1, 3, H, W) and `shading` (1, 1 or 3, H, W). The graph is one pass at the size
given. The bilateral solver is left out: its grid depends on the picture.
"""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from unshade.atomic import atomic_path
from unshade.cli.terminal import err
from unshade.errors import UnshadeError
from unshade.models.model import Model, load_model


class Exported(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.network = model.network

    def forward(self, image: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.layers(image, mask)


def export_onnx(run: Path | None, path: Path, *, overwrite: bool = False, network: str | None = None) -> None:
    if path.exists() and not overwrite:
        raise UnshadeError(f"{path} exists: add --overwrite, or choose another name")
    model = load_model(run, "cpu", network)
    example = torch.rand(1, 3, 300, 420), torch.ones(1, 1, 300, 420)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with atomic_path(path) as scratch, warnings.catch_warnings(action="ignore"), torch.no_grad():
        model.network.layers(*example)  # loads a pretrained encoder, which cannot be done while tracing
        torch.onnx.export(
            Exported(model).eval(),
            example,
            scratch,
            input_names=["image", "mask"],
            output_names=["reflectance", "shading"],
            dynamic_shapes=[{2: "height", 3: "width"}] * 2,
            external_data=False,
            verbose=False,
        )
    if model.card.solver:
        err.print("This model is meant to be followed by `unshade.bilateral_solve`, which ONNX cannot hold.")
