"""A coarse part that understands the picture, and a fine part that keeps its detail.

The coarse part sees every picture as a square of one size. It is a U-Net whose bottleneck reads the
encoder and attends over the whole view, and it gives a rough shading. The fine part works at the picture's
own size, and says how much of each log derivative is shading and how sure that is. A weighted Poisson
solve, which is trained through, joins the two.
"""

import itertools
import re
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unshade.devices import mixed_precision, training_dtype
from unshade.image.darkness import darkened_layers
from unshade.image.gradients import both_inside, derivatives
from unshade.models.context import encoder
from unshade.models.context.inputs import (
    KEY,
    PICTURE_PLANES,
    SET_PLANES,
    blended,
    changes_of,
    companded,
    exposed,
    picture_planes,
    resized,
)
from unshade.models.layout import channels_last
from unshade.models.logs import FLOOR, linear_colour, log_colour
from unshade.models.network import LayerPair, Network
from unshade.models.residual import Residual
from unshade.poisson import Anchor, Pair, integrate

CELL = 16
"""The side of a token, in pixels of the coarse view."""
_STARTS_AT_ZERO = re.compile(r"_head\.|^extra_.*\.(answer|mlp\.3|second\.1)\.")
_QUICK_GRID = 12
_ITERATIONS = 6
_LEAST_WEIGHT = 0.04
_OUTSIDE_WEIGHT = 0.002  # keeps the pieces of a mask one solvable system


class Estimate(NamedTuple):
    reflectance: Tensor
    """(B, 3, H, W), as `log_colour`."""
    slopes: Pair
    """The derivatives of log grey reflectance that the fine part asked for."""
    rough: Tensor
    """(B, 1, H, W): log grey reflectance as the coarse part alone has it."""


class ContextNet(Network):
    absolute_scale = knows_colour = True

    def __init__(
        self,
        grid: int = 14,
        widths: tuple[int, ...] = (32, 64, 128, 192),
        layers: int = 4,
        fine: int = 48,
        extra: int = 0,
    ) -> None:
        """`grid` is the tokens along a side. `fine` is the fine part's width, and the rest is the coarse.

        `extra` is a number of further blocks at each scale. They start by changing nothing, so they can be
        added to a trained network.
        """
        super().__init__()
        self.grid, steps = grid, list(itertools.pairwise(widths))
        self.stem, self.first = _Stem(widths[0]), _conv(widths[0], widths[0])
        self.down = nn.ModuleList(_conv(narrow, wide, stride=2) for narrow, wide in steps)
        self.blocks = nn.ModuleList(Residual(width, _conv) for width in widths[1:-1])
        self.read = nn.Linear(len(encoder.TAPPED) * encoder.WIDTH, widths[-1])
        self.place = nn.Linear(5, widths[-1])
        self.attention = nn.Sequential(
            *(_Attention(widths[-1]) for _ in range(layers)), nn.LayerNorm(widths[-1])
        )
        self.narrow = nn.ModuleList(_conv(wide, narrow, size=1) for narrow, wide in steps)
        self.up = nn.ModuleList(_conv(width, width) for width in widths[:-1])
        self.refine = nn.ModuleList(Residual(width, _conv) for width in widths[1:-1])
        self.broad_head, self.rough_head = nn.Conv2d(widths[-1], 5, 1), nn.Conv2d(widths[0], 3, 1)
        self.advice = nn.Conv2d(widths[0], fine, 1)
        self.fine_stem = _Stem(fine)
        self.fine = nn.ModuleList([_conv(fine, fine), _conv(fine, fine, dilation=2)])
        self.gate_head, self.tint_head = nn.Linear(fine, 4 * 12), nn.Linear(fine, 6)
        self.extra_attention = nn.Sequential(*(_Attention(widths[-1]) for _ in range(2 * extra)))
        self.extra_blocks = nn.ModuleList(
            nn.Sequential(*(Residual(width, _conv) for _ in range(extra))) for width in widths[:-1]
        )
        for name, parameter in self.named_parameters():
            if _STARTS_AT_ZERO.search(name):
                nn.init.zeros_(parameter)

    def layers(self, image: Tensor, mask: Tensor) -> LayerPair:
        return _darkened(image, *self._shading(image, mask, None, self.grid))

    def predict(self, image: Tensor, mask: Tensor, *, coloured: bool, quick: bool) -> LayerPair:
        with mixed_precision(image.device, enabled=quick):
            shading = self._shading(image, mask, None, min(self.grid, _QUICK_GRID) if quick else self.grid)[0]
        return image / shading, shading

    def noise_floor(self, image: Tensor, mask: Tensor) -> float:
        return FLOOR / exposed(image, mask)[1].item() if image.any() else 0

    def predict_set(self, frames: Tensor, valid: Tensor) -> Tensor:
        mean, seen, differences = blended(frames, valid)
        return _darkened(mean, *self._shading(mean, seen, differences, self.grid))[0]

    def _shading(
        self, image: Tensor, mask: Tensor, differences: Tensor | None, grid: int
    ) -> tuple[Tensor, Tensor]:
        """The shading of the image as raised to its noise floor, and that floor."""
        shown, gain = exposed(image, mask)
        paint = linear_colour(self.estimate(shown, mask, differences, grid, None).reflectance)
        return (shown.square() + FLOOR**2).sqrt() / paint / gain, FLOOR / gain

    def estimate(
        self, image: Tensor, mask: Tensor, differences: Tensor | None, grid: int, encoded: Tensor | None
    ) -> Estimate:
        """For `exposed` images, of which the first are sets with these `differences`.

        In training, `encoded` (B,) says which of them the encoder is shown.
        """
        height, width = image.shape[2:]
        advice, rough = self._coarse(image, mask, differences, grid, encoded)
        logs, zoom = log_colour(image), height * width / (CELL * grid) ** 2
        slopes, weights, tint = self._fine(logs, mask, differences, advice)
        gate, offset, strength, *cast = _enlarged(rough, logs).split(1, 1)
        shading = gate.sigmoid() * (logs[:, :1] + 1.2) * mask + offset
        strength = (0.04 * (strength - 2.5).sigmoid() + 5e-5) / zoom * mask
        along_x, along_y = map(torch.sub, slopes, derivatives(shading))
        solved = shading + integrate(
            along_x, along_y, weights, _ITERATIONS, Anchor(torch.zeros_like(shading), strength)
        )
        # The light's colour is a broad cast, a share of each pixel's colour, and a tint of the shadows.
        share, local, shadowed = tint.split(2, 1)
        tint = torch.cat(cast, 1) + local + share * logs[:, 1:] + shadowed * solved.detach().clamp(-3, 3)
        paint = [own - found for own, found in zip(derivatives(logs[:, :1]), slopes, strict=True)]
        return Estimate(logs - torch.cat([solved, tint], 1), (paint[0], paint[1]), logs[:, :1] - shading)

    def _coarse(
        self, image: Tensor, mask: Tensor, differences: Tensor | None, grid: int, encoded: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Features for the fine part, and five planes that make the rough shading and the light's cast."""
        small, inside = resized(image, mask, CELL * grid)
        logs = log_colour(small)
        differences = (
            None if differences is None else resized(differences, mask[: len(differences)], CELL * grid)[0]
        )
        skips = [self.first(self.stem(logs, changes_of(logs, inside), inside, differences).relu_()).relu_()]
        for down, block in zip(self.down, self.blocks, strict=False):
            skips.append(block(down(skips[-1]).relu_()))
        y, x = torch.meshgrid([torch.linspace(-1, 1, grid, device=image.device)] * 2, indexing="ij")
        places = torch.stack([y, x * x]).expand(len(image), -1, -1, -1)
        places = torch.cat([functional.avg_pool2d(logs * inside, CELL), places], 1)
        tokens = self.down[-1](skips[-1]).flatten(2).mT + self.place(places.flatten(2).mT).float()
        if (read := self._read(small if encoded is None else small[encoded], grid)) is not None:
            tokens = tokens + read if encoded is None else tokens.index_put((encoded,), read.float(), True)
        features = self.attention(self.extra_attention(tokens)).mT.unflatten(2, (grid, grid))
        broad = 0.3 * self.broad_head(features).float()
        for level in reversed(range(len(self.up))):
            skip = skips.pop()
            features = self.up[level](_enlarged(self.narrow[level](features), skip) + skip).relu_()
            features = self.extra_blocks[level](self.refine[level - 1](features) if level else features)
        rough = functional.pad(self.rough_head(features).float(), (0, 0, 0, 0, 0, 2)) + _enlarged(
            broad, features
        )
        return self.advice(features), rough.contiguous()

    def _read(self, small: Tensor, grid: int) -> Tensor | None:
        device = small.device
        dtype = training_dtype(device) if torch.is_autocast_enabled(device.type) else torch.float32
        weights = encoder.encoder_weights(self.encoder_folder, device, dtype) if len(small) else None
        if weights is None:
            return None
        # A soft shoulder keeps what is in a sunlit patch visible.
        bright = small * (0.22 / KEY)
        shown = (bright * (1 + bright.amax(1, keepdim=True).square()).rsqrt() + 1e-6) ** (1 / 2.2)
        shown = functional.interpolate(shown, (encoder.PATCH * grid,) * 2, mode="bilinear")
        return self.read(encoder.encode(weights, shown))

    def _fine(
        self, logs: Tensor, mask: Tensor, differences: Tensor | None, advice: Tensor
    ) -> tuple[Pair, Pair, Tensor]:
        """The derivatives of log shading, their weights, and six planes that make the light's colour."""
        height, width = logs.shape[2:]
        even = (0, width % 2, 0, height % 2)
        padded, inside = functional.pad(logs, even), functional.pad(mask, even)
        differences = None if differences is None else functional.pad(differences, even)
        changes = changes_of(padded, inside)
        stem = self.fine_stem(padded, changes, inside, differences)
        features = self.fine[0]((stem + _enlarged(advice, stem)).relu_()).relu_()
        features = (self.fine[1](features) + features + stem).relu_()
        pixels = features.permute(0, 2, 3, 1).flatten(0, 2).T

        def said(head: nn.Linear) -> Tensor:
            """As a matrix product, a head gives each of its planes in one piece."""
            planes = torch.addmm(head.bias[:, None], head.weight, pixels)
            return planes.unflatten(1, features[:, 0].shape)

        gates = said(self.gate_head).unflatten(0, (2, 6, 4))
        slopes, weights = [], []
        for axis, (terms, both) in enumerate(zip(gates, both_inside(mask), strict=True)):
            gate, warm, green, drift, shared, sureness = (term.float().transpose(0, 1) for term in terms)
            grey, red, greenish = _cells(changes[axis]).unflatten(1, (3, 4)).unbind(1)
            # Colour tells how much of a mixed edge is paint. Drift carries smooth shading through texture.
            slope = (
                (1.1 * gate.sigmoid() - 0.05) * grey + 0.25 * (warm * red + green * greenish) + 0.005 * drift
            )
            if differences is not None:
                slope[: len(differences)] += shared[: len(differences)] * _cells(
                    differences[:, 3 * axis, None]
                )
            weight = _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * (sureness + 1).sigmoid()
            rows, columns = both.shape[2:]
            slopes.append(functional.pixel_shuffle(slope, 2)[..., :rows, :columns] * both)
            weights.append(functional.pixel_shuffle(weight, 2)[..., :rows, :columns] * both + _OUTSIDE_WEIGHT)
        share, rest = said(self.tint_head).float().transpose(0, 1).split([2, 4], 1)
        tint = _enlarged(torch.cat([(share - 2).sigmoid(), 0.3 * rest], 1), padded)[..., :height, :width]
        return (slopes[0], slopes[1]), (weights[0], weights[1]), tint


def _darkened(image: Tensor, shading: Tensor, floor: Tensor) -> LayerPair:
    reflectance, shading = darkened_layers(image.movedim(1, 3), shading.movedim(1, 3), floor)
    return reflectance.movedim(3, 1), shading.movedim(3, 1)


class _Stem(nn.Module):
    """Each 2x2 cell of the input planes as one vector of features, at half the size."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.picture = nn.Conv2d(PICTURE_PLANES, width, 2, 2)
        self.set = nn.Conv2d(SET_PLANES, width, 2, 2, bias=False)

    def forward(self, logs: Tensor, changes: Pair, mask: Tensor, differences: Tensor | None) -> Tensor:
        features = self.picture(channels_last(picture_planes(logs, changes, mask)))
        if differences is not None:
            planes = torch.cat([companded(differences[:, :6]), differences[:, 6:]], 1)
            features[: len(planes)] += self.set(channels_last(planes))
        return features


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = max(1, width // 48)
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.answer = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.ask(tokens).chunk(3, 2)
        tokens = tokens + self.answer(encoder.attended(query, key, value, self.heads))
        return tokens + self.mlp(tokens)


def _conv(before: int, after: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Sequential:
    conv = nn.Conv2d(before, after, size, stride, size // 2 * dilation, dilation, bias=False)
    nn.init.kaiming_normal_(conv.weight, a=0.5)
    return nn.Sequential(conv, nn.BatchNorm2d(after, momentum=0.02))


def _cells(planes: Tensor) -> Tensor:
    """`pixel_unshuffle` by 2, which this is three times faster than."""
    return planes.unflatten(3, (-1, 2)).unflatten(2, (-1, 2)).permute(0, 1, 3, 5, 2, 4).flatten(1, 3)


def _enlarged(planes: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(planes, like.shape[2:], mode="bilinear")
