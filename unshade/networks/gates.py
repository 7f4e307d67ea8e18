"""The default network. It says how much of each log derivative is shading, and how sure it is.

A weighted Poisson solve then joins the derivatives into a layer. Doubtful ones get little weight,
so that a mistake stays at the edge where it was made.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unshade.poisson import Pair, derivatives, integrate, mask_weights

FLOOR = 0.002
"""Below this share of white, a pixel is taken for noise."""
_WIDTHS = (16, 32, 64, 96, 128)
_DEPTHS = (0, 0, 1, 1, 2)
_LEAST_WEIGHT = 0.04
_OUTSIDE_WEIGHT = 0.002  # keeps the pieces of a mask one solvable system


class Slopes(NamedTuple):
    """Derivatives of log shading along x and y."""

    brightness: Pair
    """(B, 1, ...) each."""
    tint: Pair
    """(B, 2, ...) each, in the two colour axes of `log_colour`."""
    weights: Pair
    """(B, 1, ...) each."""


def log_colour(image: Tensor) -> Tensor:
    """Log grey, then two axes of log colour that brightness leaves alone."""
    image = image.clamp_min(0)
    channels = torch.cat([image.mean(1, keepdim=True), image], 1)
    grey, red, green, blue = (0.5 * torch.log(channels * channels + FLOOR**2)).unbind(1)
    return torch.stack([grey, red - blue, green - (red + blue) / 2], 1)


def log_rgb(tint: Tensor) -> Tensor:
    """The (B, 3, H, W) logs with zero mean over channels whose two colour axes are `tint`."""
    warm, green = tint.unbind(1)
    return torch.stack([warm / 2 - green / 3, green * (2 / 3), -warm / 2 - green / 3], 1)


class GateNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(zip(_WIDTHS, _WIDTHS[1:], _DEPTHS[1:], strict=False))
        self.stem = _conv(10, _WIDTHS[0])
        self.down = nn.ModuleList(
            nn.Sequential(_conv(fine, coarse, 2), nn.ReLU(True), *(_Block(coarse) for _ in range(depth)))
            for fine, coarse, depth in steps
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse, _ in steps)
        self.up = nn.ModuleList(_conv(fine, fine) for fine, _, _ in steps)
        self.head = nn.Conv2d(_WIDTHS[0], 12, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, logs: Tensor, mask: Tensor) -> Slopes:
        """`logs` is `log_colour` of the image; `mask` (B, 1, H, W) is 1 where it counts, else 0."""
        inside = mask_weights(mask)
        changes = [change * both for change, both in zip(derivatives(logs), inside, strict=True)]
        squeezed = [change * torch.rsqrt(change.abs() + 0.004) * 2 for change in changes]
        level = torch.cat([logs[:, :1] * 0.4 + 0.7, logs[:, 1:] * 0.5], 1) * mask
        along_x, along_y = functional.pad(squeezed[0], (0, 1)), functional.pad(squeezed[1], (0, 0, 0, 1))
        said = self._unet(torch.cat([along_x, along_y, level, mask], 1))
        said_x, said_y = said.contiguous().float().chunk(2, 1)
        x, y = (
            _gated(said_x[..., :-1], changes[0], inside[0]),
            _gated(said_y[..., :-1, :], changes[1], inside[1]),
        )
        return Slopes(*zip(x, y, strict=True))

    def _unet(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        block = 2 ** len(self.down)
        features = functional.pad(features, (0, -width % block, 0, -height % block))
        skips = [self.stem(features.contiguous(memory_format=torch.channels_last)).relu_()]
        for down in self.down:
            skips.append(down(skips[-1]))
        features = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            features = up(functional.interpolate(narrow(features), scale_factor=2.0) + skips.pop()).relu_()
        return self.head(features)[..., :height, :width]


def log_shading(slopes: Slopes, iterations: int) -> Tensor:
    """(B, 1, H, W), with zero mean."""
    return integrate(*slopes.brightness, slopes.weights, iterations)


def _gated(said: Tensor, change: Tensor, inside: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    gate, warm, green, drift, tint_gate, sureness = said.split(1, 1)
    # Colour tells how much of a mixed edge is paint; drift carries smooth shading through texture.
    brightness = (1.1 * gate.sigmoid() - 0.05) * change[:, :1]
    brightness = brightness + 0.25 * (warm * change[:, 1:2] + green * change[:, 2:]) + 0.01 * drift * inside
    weight = (_LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * (sureness + 1).sigmoid()) * inside + _OUTSIDE_WEIGHT
    return brightness, tint_gate.sigmoid() * change[:, 1:], weight


def _conv(before: int, after: int, stride: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(before, after, 3, stride, padding=1)
    nn.init.kaiming_normal_(conv.weight, a=0.5)
    return conv


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width), _conv(width, width)
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu_())
