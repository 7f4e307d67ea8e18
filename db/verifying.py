"""Checking a store's rows, and its files against their hashes."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from db.masks import mask_id
from db.settling import Settling


class Verdict(NamedTuple):
    files: int
    problems: list[str]
    strays: list[Path]
    """Files that no row names, as an interrupted import leaves. They do no harm."""


class Verifying(Settling):
    def verify(self, on_file: Callable[[int, int], None] = lambda done, total: None) -> Verdict:
        """Look for damage, and change nothing."""
        problems = list(self._row_problems())
        frames = self._rows(
            "SELECT scenes.name AS scene, frames.name, file, sha256 FROM frames "
            "JOIN scenes ON scenes.id = scene_id ORDER BY frames.id"
        )
        hashes = {frame["file"]: frame["sha256"] for frame in frames}
        faults = {}
        with ThreadPoolExecutor() as pool:
            for file, fault in zip(hashes, pool.map(self._fault, hashes, hashes.values()), strict=True):
                faults[file] = fault
                on_file(len(faults), len(hashes))
        for scene, name, file, _ in frames:
            if faults[file]:
                problems.append(f"{name} of {scene}: {self.folder.name}/{file} {faults[file]}")
        strays = [path for path in self.folder.glob("originals/*") if f"originals/{path.name}" not in hashes]
        return Verdict(len(hashes), problems, strays)

    def _fault(self, file: str, sha256: str) -> str | None:
        try:
            with (self.folder / file).open("rb") as content:
                return None if hashlib.file_digest(content, "sha256").hexdigest() == sha256 else "has changed"
        except FileNotFoundError:
            return "is missing"
        except OSError as error:
            return f"cannot be read ({error.strerror})"

    def _row_problems(self) -> Iterator[str]:
        yield from (
            f"{self.path.name}: {row[0]}" for row in self._rows("PRAGMA integrity_check") if row[0] != "ok"
        )
        for table, row_id, parent, _ in self._rows("PRAGMA foreign_key_check"):
            yield f"row {row_id} of {table} names a row of {parent} that is not there"
        for name, *content in self._rows("SELECT id, width, height, bits FROM masks"):
            if mask_id(*content) != name:
                yield f"mask {name} has changed"
        with self.transaction(write=False):
            scenes = self._rows("SELECT id, name, status FROM scenes")
            wrong = [name for id, name, status in scenes if self._derived(id)["status"] != status]
        yield from (f"the status of {name} does not follow from its frames" for name in wrong)
