"""The residual block that the networks share."""

from collections.abc import Callable

from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, width: int, conv: Callable[[int, int], nn.Sequential]) -> None:
        """`conv` makes a convolution with batch norm, from its numbers of channels in and out."""
        super().__init__()
        self.first, self.second = conv(width, width), conv(width, width)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu_())
