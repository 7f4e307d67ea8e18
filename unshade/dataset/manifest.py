"""What an export says about each scene, in its `scene.json` and again in `manifest.json`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from unshade.errors import UnshadeError, explain

SCENE_FILE = "scene.json"
REFLECTANCE_STEM = "reflectance"
FORMAT = "unshade-export-1"


@dataclass(frozen=True)
class FrameEntry:
    name: str
    """The name of the original file."""
    image: str
    mask: str
    linear: bool
    """False when a camera had tone-mapped the original."""
    registered: bool
    decided: bool
    """Accepted by a person, and not only by the checks."""
    light: int | None
    settings: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class SceneEntry:
    format: str = FORMAT
    """First in the file, so that one cut short can still be told from another program's."""
    name: str
    split: Literal["train", "validation"]
    virtual: bool
    tags: list[str]
    width: int
    height: int
    scale: float
    """Multiply the pixels by this for the values that the store holds."""
    frames: list[FrameEntry]
    reflectance: str | None = None
    """The file with the reflectance that the frames share, if that was exported."""

    def frame(self, image: str) -> FrameEntry | None:
        return next((frame for frame in self.frames if frame.image == image), None)


def read_scene_entry(folder: Path) -> SceneEntry | None:
    """None where the folder has no `scene.json`, or has another program's."""
    path = folder / SCENE_FILE
    if not path.is_file() or b"unshade-export" not in (content := path.read_bytes()):
        return None
    from pydantic import ValidationError

    try:
        entry = _parser()(content)
    except ValidationError as error:
        raise UnshadeError(f"{path} is damaged: {explain(error)}. Export or copy the scene again.") from None
    if entry.format != FORMAT:
        raise UnshadeError(f"{path} is from a newer version of unshade. Upgrade unshade to read it.")
    return entry


@cache
def _parser() -> Callable[[bytes], SceneEntry]:
    from pydantic import TypeAdapter

    return TypeAdapter(SceneEntry).validate_json
