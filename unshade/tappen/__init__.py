"""Shading from paint (Tappen, Freeman and Adelson): label each derivative, then integrate."""

from unshade.tappen.method import label_map, tappen_shading
from unshade.tappen.options import TappenOptions

__all__ = ["TappenOptions", "label_map", "tappen_shading"]
