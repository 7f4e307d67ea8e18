"""What goes into a store and comes out. Each is a snapshot: ask the store again after a change."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from db.names import stored_text
from unshade.errors import UnshadeError

Status = Literal["accepted", "review", "rejected", "unchecked"]
Decision = Literal["accepted", "rejected"]
Split = Literal["train", "validation"]

FEWEST_FRAMES = 2


class Flag(NamedTuple):
    """Something a check found."""

    name: str
    figure: float | None
    reason: str
    holds: bool = True
    """Whether it holds its frame in review; if not, it only informs."""
    fixed: bool = False
    """Whether registering or masking has removed the fault, as a second check confirmed."""


class Original(NamedTuple):
    """A file that is safely in the store's folder."""

    sha256: str
    file: str


class Decoding(NamedTuple):
    """How an original becomes linear pixels: the arguments of `read_photo`."""

    encoding: str | None
    balance: tuple[float, ...] | None
    orientation: int | None
    legacy: bool = False
    """Set on scenes from format 1, whose RAW files stay uncropped so that their masks still fit."""


class Working(NamedTuple):
    """A decoded frame, in its own coordinates."""

    pixels: np.ndarray
    """(H, W, 3) linear float32."""
    clipped: np.ndarray
    """(H, W) bool."""
    valid: np.ndarray
    """(H, W) bool: False where the file's alpha or an imported mask leaves a pixel out."""


@dataclass(frozen=True, slots=True)
class Frame:
    id: int
    scene_id: int
    name: str
    sha256: str
    file: str
    """Relative to the store's folder; `Store.original` gives the path."""
    size: tuple[int, int]
    """Upright full width and height."""
    decoding: Decoding
    linear: bool
    """False when a camera has tone-mapped it."""
    settings: dict[str, Any]
    light: int | None
    status: Status
    decision: Decision | None
    """What a person said of this frame by itself, whatever became of its scene."""
    flags: tuple[Flag, ...]
    """Those that still stand."""
    fixed: tuple[Flag, ...]
    to_reference: list[list[float]] | None
    registered: bool
    """Whether `Store.prepared` warps it by `to_reference`."""
    imported_mask: str | None
    found_mask: str | None
    painted_mask: str | None
    ambient: "Frame | None"
    """The lights-off frame that `Store.prepared` subtracts."""

    @property
    def flag_names(self) -> list[str]:
        return [flag.name for flag in self.flags]


@dataclass(frozen=True, slots=True)
class Scene:
    id: int
    name: str
    status: Status
    decision: Decision | None
    virtual: bool
    source: str | None
    created: str
    decoding: Decoding
    details: dict[str, Any]
    frames: tuple[Frame, ...]
    """The lit frames, oldest first."""
    lights_off: Frame | None
    flags: tuple[Flag, ...]
    severity: float
    tolerance: float | None
    checked_side: int | None
    """The working size of the check; None until every frame has been through one."""
    split: Split | None
    """Given when the scene is first accepted, and kept."""
    split_decided: bool
    """Whether a person chose its side."""
    group: int
    """Shared by near-duplicate scenes."""
    tags: tuple[str, ...]
    note: str
    revision: int
    """Grows with every change to the scene or its frames."""

    @property
    def all_frames(self) -> tuple[Frame, ...]:
        """The lit frames, and then the lights-off frame if there is one."""
        return (*self.frames, self.lights_off) if self.lights_off else self.frames

    @property
    def tethered(self) -> bool:
        """Whether `capture scene` shot it."""
        return "lights" in self.details

    @property
    def too_few_frames(self) -> bool:
        """Whether rejections, or a short shoot, have left it nothing to compare."""
        left = sum(frame.status != "rejected" for frame in self.frames)
        return self.status != "rejected" and left < FEWEST_FRAMES

    def frame(self, name: str) -> Frame:
        for frame in self.all_frames:
            if frame.name == stored_text(name):
                return frame
        raise UnshadeError(f"scene {self.name!r} has no frame named {name!r}: `curate show` lists its frames")


class Outline(NamedTuple):
    """One line about a scene."""

    id: int
    name: str
    status: Status
    waiting: bool
    """For a person: it is in review, or was accepted before a flagged frame came."""
    virtual: bool
    split: Split | None
    severity: float
    frames: int
    flags: list[str]
    tags: list[str]
    note: str
    revision: int


@dataclass(frozen=True)
class FrameCheck:
    """What a check found in one frame, which is accepted unless a flag holds it."""

    to_reference: np.ndarray | None = None
    """3x3, from this frame's upright full-size pixel centres to the scene's."""
    flags: list[Flag] = field(default_factory=list)
    registered: bool = False
    """Set only for a frame that really moved: noise alone must never warp one."""
    excluded: np.ndarray | None = None
    """(H, W) bool of any size in the frame's own coordinates: True where something moved."""
    left_out: bool = False
    """It repeats another frame, and counts as rejected unless a person accepts it by itself."""


@dataclass(frozen=True)
class SceneCheck:
    frames: dict[int, FrameCheck]
    """By frame id. A frame left out keeps its earlier result."""
    severity: float = 0.0
    """The review page shows the highest first."""
    tolerance: float = 1.0
    flags: list[Flag] = field(default_factory=list)
    """About the scene as a whole. They inform; only a frame's status holds a scene in review."""
    signature: bytes | None = None
    """For finding near-duplicates."""


@dataclass(frozen=True)
class Run:
    """A training run that read this store."""

    id: int
    path: Path
    started: str
    details: dict[str, Any]
