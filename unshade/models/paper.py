"""The network of Bi, Kalantari and Ramamoorthi (2018): one encoder, and a decoder for each layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from unshade.models.network import LayerPair, Network

# The paper's text gives the blocks but not their widths, so these are our choice.
_WIDTHS = (16, 32, 64, 128, 256)


class PaperNet(Network):
    undivided = True

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            _block(before, after, stride=1 if before == 3 else 2)
            for before, after in zip((3, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.reflectance, self.shading = _Decoder(3), _Decoder(1)

    def forward(self, image: Tensor) -> LayerPair:
        """Positive linear reflectance (B, 3, H, W) and shading (B, 1, H, W), each up to scale."""
        features, skips = 2 * image.clamp_min(0).sqrt() - 1, []
        for block in self.encoder:
            features = block(features)
            skips.append(features)
        return self.reflectance(skips), self.shading(skips)

    def layers(self, image: Tensor, mask: Tensor) -> LayerPair:
        return self(image * mask)


class _Decoder(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        arriving = (_WIDTHS[-1], *(width // 2 for width in _WIDTHS[-2:0:-1]))
        self.blocks = nn.ModuleList(
            _block(before + skip, max(skip // 2, _WIDTHS[0]))
            for before, skip in zip(arriving, _WIDTHS[-2::-1], strict=True)
        )
        self.head = nn.Conv2d(_WIDTHS[0], channels, 1)

    def forward(self, skips: list[Tensor]) -> Tensor:
        features = skips[-1]
        for block, skip in zip(self.blocks, skips[-2::-1], strict=True):
            # Autocast would widen this, the largest tensor of the step, to float32.
            with torch.autocast(features.device.type, enabled=False):
                larger = functional.interpolate(features, skip.shape[2:], mode="bilinear")
            features = block(torch.cat([larger, skip], 1))
        return functional.softplus(self.head(features).contiguous().float())


def _block(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)
    )
