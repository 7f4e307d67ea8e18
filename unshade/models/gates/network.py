"""GateNet says how much of each log derivative is shading, and how sure it is.

A weighted Poisson solve then joins the derivatives into a layer. Doubtful ones get little weight,
so that a mistake stays at the edge where it was made.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from unshade.image.gradients import both_inside, derivatives
from unshade.models.gates.slopes import Slopes, log_shading
from unshade.models.gates.views import gated_shading
from unshade.models.layout import channels_last
from unshade.models.logs import log_colour
from unshade.models.network import LayerPair, Network
from unshade.models.residual import Residual
from unshade.poisson import Anchor, Pair

_WIDTHS = (16, 32, 64, 96, 128)
_DEPTHS = (0, 0, 1, 1, 2)
_ROUGH_LEVEL = 2
_HEAD_GAIN = 3  # lets the zeroed head keep up with the layers below it
_LEAST_WEIGHT = 0.04
_OUTSIDE_WEIGHT = 0.002  # keeps the pieces of a mask one solvable system


class GateNet(Network):
    def __init__(self) -> None:
        super().__init__()
        steps = list(zip(_WIDTHS, _WIDTHS[1:], _DEPTHS[1:], strict=False))
        self.stem = nn.Conv2d(14, _WIDTHS[0], 3, padding=1)
        self.down = nn.ModuleList(
            nn.Sequential(
                _conv(fine, coarse, 2), nn.ReLU(True), *(Residual(coarse, _conv) for _ in range(depth))
            )
            for fine, coarse, depth in steps
        )
        self.narrow = nn.ModuleList(_conv(coarse, fine, size=1) for fine, coarse, _ in steps)
        self.up = nn.ModuleList(
            [nn.Conv2d(_WIDTHS[0], _WIDTHS[0], 3, padding=1), *(_conv(w, w) for w in _WIDTHS[1:-1])]
        )
        self.head = nn.Conv2d(_WIDTHS[0], 12, 1)
        self.rough_head = nn.Conv2d(_WIDTHS[_ROUGH_LEVEL], 3, 1)
        for head in self.head, self.rough_head:
            nn.init.zeros_(head.weight)

    def forward(self, logs: Tensor, mask: Tensor) -> Slopes:
        """`logs` is `log_colour` of the image; `mask` (B, 1, H, W) is 1 where it counts, else 0."""
        inside = _full_size(both_inside(mask))
        changes = [
            change.mul_(both) for change, both in zip(_full_size(derivatives(logs)), inside, strict=True)
        ]
        along_x, along_y = (change.abs().mul_(0.25).add_(0.001).rsqrt_().mul_(change) for change in changes)
        level = torch.cat([logs[:, :1] * 0.4 + 0.7, logs[:, 1:] * 0.5], 1) * mask
        # Strengths and correlations, which a narrow first layer could not afford to work out.
        colour = (along_x[:, 1:] ** 2 + along_y[:, 1:] ** 2).sum(1, keepdim=True).sqrt()
        together = along_x[:, :1] * along_x + along_y[:, :1] * along_y
        together = together * torch.rsqrt(together.abs() + 0.01)
        said, rough = self._unet(torch.cat([along_x, along_y, colour, together, level, mask], 1))
        x = [each[..., :-1] for each in _gated(said[:6], changes[0], inside[0])]
        y = [each[..., :-1, :] for each in _gated(said[6:], changes[1], inside[1])]
        gate, offset, strength = rough.split(1, 1)
        anchor = Anchor(
            gate.sigmoid() * logs[:, :1] + offset, (0.01 * (strength - 2).sigmoid() + 2e-5) * mask
        )
        return Slopes((x[0], y[0]), (x[1], y[1]), (x[2], y[2]), anchor)

    def layers(self, image: Tensor, mask: Tensor) -> LayerPair:
        shading = log_shading(self(log_colour(image * mask), mask)).exp()
        return image / shading, shading

    def predict(self, image: Tensor, mask: Tensor, *, coloured: bool, quick: bool) -> LayerPair:
        shading = gated_shading(self, image, mask, coloured=coloured, mirrored=not quick).exp()
        return image / shading, shading

    def _unet(self, features: Tensor) -> tuple[list[Tensor], Tensor]:
        height, width = features.shape[2:]
        block = 2 ** len(self.down)
        features = functional.pad(features, (0, -width % block, 0, -height % block))
        skips = [self.stem(channels_last(features)).relu_()]
        for down in self.down:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            features = up(functional.interpolate(narrow(features), scale_factor=2.0) + skips.pop()).relu_()
            if len(skips) == _ROUGH_LEVEL:
                rough = self.rough_head(features).float().contiguous()
        rough = functional.interpolate(rough, scale_factor=2.0**_ROUGH_LEVEL, mode="bilinear")
        # As a matrix product, the head gives each of its planes in one piece.
        pixels = features.permute(0, 2, 3, 1).flatten(0, 2).T
        bias = self.head.get_parameter("bias")[:, None]
        planes = torch.addmm(bias, _HEAD_GAIN * self.head.weight.flatten(1), pixels)
        said = [plane.view_as(features[:, :1])[..., :height, :width].float() for plane in planes.unbind()]
        return said, rough[..., :height, :width]


def _full_size(pair: Pair) -> Pair:
    return functional.pad(pair[0], (0, 1)), functional.pad(pair[1], (0, 0, 0, 1))


def _gated(said: list[Tensor], change: Tensor, inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    gate, warm, green, drift, tint_gate, sureness = said
    # Colour tells how much of a mixed edge is paint; drift carries smooth shading through texture.
    brightness = (1.1 * gate.sigmoid() - 0.05) * change[:, :1]
    brightness = brightness + 0.25 * (warm * change[:, 1:2] + green * change[:, 2:]) + 0.01 * drift * inside
    weight = (_LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * (sureness + 1).sigmoid()) * inside + _OUTSIDE_WEIGHT
    return brightness, tint_gate.sigmoid() * change[:, 1:], weight


def _conv(before: int, after: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after, momentum=0.02)
    )
