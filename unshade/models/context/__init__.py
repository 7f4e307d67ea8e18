"""ContextNet, the default network. It sees the whole picture, and takes one frame or many."""

from unshade.models.context.network import ContextNet

__all__ = ["ContextNet"]
