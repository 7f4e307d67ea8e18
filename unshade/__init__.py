"""Split a photograph into reflectance and shading.

>>> image = unshade.read_image("photo.jpg")
>>> layers = unshade.decompose(image)
>>> layers.reflectance, layers.shading
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from unshade.dataset.scenes import SceneDataset
    from unshade.decomposition import decompose
    from unshade.edit import retexture, swap_lighting
    from unshade.files import read_image, write_image
    from unshade.layers import Layers
    from unshade.models.model import load_model
    from unshade.sets.decomposition import decompose_set
    from unshade.solver import bilateral_solve

__all__ = [
    "Layers",
    "SceneDataset",
    "UnshadeError",
    "bilateral_solve",
    "decompose",
    "decompose_set",
    "load_model",
    "read_image",
    "retexture",
    "swap_lighting",
    "write_image",
]

# Loaded on first use, so that a command which needs no torch does not wait for it.
_HOMES = {
    "Layers": "layers",
    "SceneDataset": "dataset.scenes",
    "bilateral_solve": "solver",
    "decompose": "decomposition",
    "decompose_set": "sets.decomposition",
    "load_model": "models.model",
    "read_image": "files",
    "retexture": "edit",
    "swap_lighting": "edit",
    "write_image": "files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unshade' has no attribute {name!r}")
    return getattr(import_module(f"unshade.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """For `help` and tab completion, which would not see what is still to be loaded."""
    return [*globals(), *_HOMES]
