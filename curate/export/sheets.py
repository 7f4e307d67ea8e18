"""`scene.json`: what an exported folder says about its scene, and what `capture import` takes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from db import Split
from unshade.errors import UnshadeError

SHEET_NAME = "scene.json"
FORMAT = "unshade-export-1"


@dataclass(frozen=True)
class FrameSheet:
    name: str
    """Of the original."""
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
class SceneSheet:
    format: str = FORMAT
    """First in the file, so that one cut short is still known for ours."""
    name: str
    split: Split
    virtual: bool
    tags: list[str]
    width: int
    height: int
    scale: float
    """Multiply the pixels by this for the values that the store holds."""
    frames: list[FrameSheet]

    def frame(self, image: str) -> FrameSheet | None:
        return next((frame for frame in self.frames if frame.image == image), None)


def read_sheet(path: Path) -> SceneSheet | None:
    """None where there is no such file, or it is another program's."""
    if not path.is_file() or b"unshade-export" not in (content := path.read_bytes()):
        return None
    from pydantic import TypeAdapter, ValidationError

    try:
        sheet = TypeAdapter(SceneSheet).validate_json(content)
    except ValidationError:
        raise UnshadeError(
            f"{path} is damaged. Export it again, or delete it to import only the pictures."
        ) from None
    if sheet.format != FORMAT:
        raise UnshadeError(f"{path} is from a newer version of unshade. Upgrade to import it.")
    return sheet
