"""The store: scenes, their original files, what the checks found and what people decided."""

from db.records import Flag, Frame, FrameCheck, Original, Run, Scene, SceneCheck, Split, Status, Working
from db.store import Store

__all__ = [
    "Flag",
    "Frame",
    "FrameCheck",
    "Original",
    "Run",
    "Scene",
    "SceneCheck",
    "Split",
    "Status",
    "Store",
    "Working",
]
