"""GateNet, a small network that labels derivatives. Format 1's default recipe made these."""

from unshade.models.gates.network import GateNet

__all__ = ["GateNet"]
