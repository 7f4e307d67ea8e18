"""The original files, each kept under its hash."""

import hashlib
import re
from pathlib import Path

from db.records import Frame, Original
from unshade.atomic import atomic_path


def file_hash(path: Path) -> str:
    with path.open("rb", buffering=0) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def keep(folder: Path, source: Path | bytes, name: str) -> Original:
    """Also replaces a stored copy that is damaged."""
    content = source.read_bytes() if isinstance(source, Path) else source
    original = named(hashlib.sha256(content).hexdigest(), name)
    if fault(folder, original):
        with atomic_path(folder / original.file) as scratch:
            scratch.write_bytes(content)
    return original


def named(sha256: str, name: str) -> Original:
    """Where a file with this hash and name is kept."""
    suffix = re.search(r"\.[a-z0-9]{1,8}\Z", name.lower())
    return Original(sha256, f"originals/{sha256}{suffix[0] if suffix else ''}")


def fault(folder: Path, original: Original | Frame) -> str | None:
    """What is wrong with the stored file, such as "is missing", or None if it is intact."""
    try:
        return None if file_hash(folder / original.file) == original.sha256 else "is damaged"
    except FileNotFoundError:
        return "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"


def stored_files(folder: Path) -> list[str]:
    """Every original that is there, as `Original.file` names it."""
    return sorted(f"originals/{path.name}" for path in folder.glob("originals/[!.]*"))
