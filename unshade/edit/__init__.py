"""What a decomposition is for: taking the light out, changing a surface, and swapping light."""

from unshade.edit.surface import retexture
from unshade.edit.swap import swap_lighting

__all__ = ["retexture", "swap_lighting"]
