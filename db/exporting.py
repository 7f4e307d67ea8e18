"""The names of exported files, which `curate export` writes and `train evaluate --results` looks for."""

import re
from collections.abc import Sequence

from db.names import first_free
from db.records import Scene

_LONGEST_FOLDER_NAME = 48
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)


def exported_names(scenes: Sequence[Scene]) -> dict[int, str]:
    """By frame id, where an export puts each frame, without a suffix: `train/desk/000`.

    Pass all of `Store.scenes()`. What is not accepted keeps its number and its folder, so that no later
    decision gives an exported name to another frame.
    """
    return {
        frame.id: f"{scene.split}/{folder}/{index:03}"
        for scene, folder in zip(scenes, folder_names(scenes), strict=True)
        for index, frame in enumerate(scene.frames)
    }


def folder_names(scenes: Sequence[Scene]) -> list[str]:
    """A name for each scene that is allowed, and distinct from the others, on every file system."""
    names, taken = [], set[str]()
    for scene in scenes:
        plain = re.sub(r"[^\w-]+", "-", scene.name)[:_LONGEST_FOLDER_NAME].strip("-_") or "scene"
        if _RESERVED_ON_WINDOWS.fullmatch(plain):
            plain += "-scene"
        names.append(first_free(plain, lambda name: name.casefold() in taken))
        taken.add(names[-1].casefold())
    return names
