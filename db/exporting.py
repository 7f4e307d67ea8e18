"""The names of exported files, which `curate export` writes and `train evaluate --results` looks for."""

import re
from collections.abc import Sequence

from db.names import first_free
from db.records import Scene

_LONGEST_FOLDER_NAME = 48
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)


def exported_names(scenes: Sequence[Scene]) -> dict[int, list[str]]:
    """By scene id, where an export puts each frame, without a suffix: `train/desk/000`.

    Folders are allowed and distinct on every file system. Pass all of `Store.accepted_scenes()`,
    because scenes whose names clash are numbered.
    """
    names, taken = {}, set[str]()
    for scene in scenes:
        plain = re.sub(r"[^\w-]+", "-", scene.name)[:_LONGEST_FOLDER_NAME].strip("-_") or "scene"
        if _RESERVED_ON_WINDOWS.fullmatch(plain):
            plain += "-scene"
        folder = first_free(plain, lambda name: name.casefold() in taken)
        taken.add(folder.casefold())
        names[scene.id] = [f"{scene.split}/{folder}/{index:03}" for index in range(len(scene.frames))]
    return names
