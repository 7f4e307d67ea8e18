"""The store: scenes, their original files, what the checks found and what people decided."""

from db.merging import Merged
from db.overview import Outline
from db.records import (
    Decision,
    Flag,
    Frame,
    FrameCheck,
    Original,
    Run,
    Scene,
    SceneCheck,
    Split,
    Status,
    Working,
)
from db.store import Store
from db.verifying import Verdict

__all__ = [
    "Decision",
    "Flag",
    "Frame",
    "FrameCheck",
    "Merged",
    "Original",
    "Outline",
    "Run",
    "Scene",
    "SceneCheck",
    "Split",
    "Status",
    "Store",
    "Verdict",
    "Working",
]
