"""The original files, each kept under its hash."""

import hashlib
import re
from pathlib import Path

from db.records import Original
from unshade.atomic import atomic_path


def file_hash(path: Path) -> str:
    with path.open("rb", buffering=0) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def keep(folder: Path, source: Path | bytes, name: str) -> Original:
    content = source.read_bytes() if isinstance(source, Path) else source
    sha256 = hashlib.sha256(content).hexdigest()
    suffix = re.search(r"\.[a-z0-9]{1,8}\Z|\Z", name.lower())
    original = Original(sha256, f"originals/{sha256}{suffix[0] if suffix else ''}")
    target = folder / original.file
    if not target.exists() or file_hash(target) != sha256:
        with atomic_path(target) as scratch:
            scratch.write_bytes(content)
    return original
