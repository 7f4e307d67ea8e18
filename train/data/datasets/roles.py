"""Sort a folder's files into examples, by the words in their paths that name a layer."""

import re
from pathlib import Path

from train.data.datasets.example import visible
from unshade.errors import UnshadeError
from unshade.files import is_photo

_ROLES = {
    "reflectance": "reflectance",
    "albedo": "reflectance",
    "shading": "shading",
    "mask": "mask",
    "image": "image",
    "input": "image",
}
_WORD = re.compile(rf"(?<![a-z])(?:gt[-_. ]?)?({'|'.join(_ROLES)})s?(?:[-_. ]gt)?(?![a-z])", re.IGNORECASE)
_LETTER = re.compile(r"-([rs])$")  # how the IIW benchmark names its decompositions


def files_by_role(folder: Path, *, arrays: bool = False) -> dict[str, dict[str, Path]]:
    """Example name -> role -> file.

    `desk/albedo.png`, `albedo/desk.png`, `desk_albedo.png` and `desk-r.png` are all the
    reflectance of `desk`. A file with no such word is the image. With `arrays`, .npy files count too.
    """
    examples: dict[str, dict[str, Path]] = {}
    for path in visible(folder, folder.rglob("*")):
        if path.is_file() and (is_photo(path) or (arrays and path.suffix.lower() == ".npy")):
            name, role = name_and_role(path.relative_to(folder).with_suffix("").as_posix())
            other = examples.setdefault(name, {}).setdefault(role, path)
            if other != path:
                raise UnshadeError(f"{other} and {path} are both the {role} of one example: keep one")
    return examples


def name_and_role(stem: str) -> tuple[str, str]:
    """Split a relative path without its suffix."""
    stem = _LETTER.sub(lambda match: "-reflectance" if match[1] == "r" else "-shading", stem)
    roles = [_ROLES[word.lower()] for word in _WORD.findall(stem)]
    parts = [part.strip("-_. ") for part in _WORD.sub("/", stem).split("/")]
    return "/".join(filter(None, parts)), next((role for role in reversed(roles) if role != "image"), "image")
