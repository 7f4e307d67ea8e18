"""GateNet, a small network that labels derivatives. Models of format 1 and the default recipe are these."""

from unshade.models.gates.network import GateNet

__all__ = ["GateNet"]
