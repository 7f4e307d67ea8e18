"""The store: scenes, their original files, what the checks found and what people decided."""

from db.exporting import exported_names
from db.merging import Merged
from db.records import (
    Decision,
    Decoding,
    Flag,
    Frame,
    FrameCheck,
    Original,
    Outline,
    Run,
    Scene,
    SceneCheck,
    Split,
    Status,
    Working,
)
from db.recovering import Recovered
from db.store import Store
from db.verifying import Verification

__all__ = [
    "Decision",
    "Decoding",
    "Flag",
    "Frame",
    "FrameCheck",
    "Merged",
    "Original",
    "Outline",
    "Recovered",
    "Run",
    "Scene",
    "SceneCheck",
    "Split",
    "Status",
    "Store",
    "Verification",
    "Working",
    "exported_names",
]
