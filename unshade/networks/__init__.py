"""The network of each recipe. Both take linear images (B, 3, H, W) whose bright parts are near 1."""

from unshade.networks.gates import GateNet
from unshade.networks.paper import PaperNet

__all__ = ["GateNet", "PaperNet"]
