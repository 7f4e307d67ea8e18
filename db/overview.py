"""A whole store at a glance, without building a record for every frame."""

import json
from collections import Counter
from typing import NamedTuple

from db.connection import Connection
from db.records import Split, Status
from db.status import STATUS_COLUMNS, frame_status
from db.text import stored_text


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


class Overview(Connection):
    def outlines(self, after_revision: int = 0) -> list[Outline]:
        """Every scene, oldest first, or those that have changed since `revision()` said this."""
        rows = self._rows(
            "SELECT id, name, status, waiting, virtual, split, severity, "
            "(SELECT count(*) FROM frames WHERE scene_id = scenes.id AND NOT lights_off), "
            "flag_names, tags, note, revision FROM scenes WHERE revision > ?",
            [after_revision],
        )
        return sorted(
            Outline._make((*row[:3], *map(bool, row[3:5]), *row[5:8], *map(json.loads, row[8:10]), *row[10:]))
            for row in rows
        )

    def matching(
        self, status: str | None = None, flag: str | None = None, tag: str | None = None
    ) -> list[Outline]:
        """The scenes that have all that is given."""
        return [
            outline
            for outline in self.outlines()
            if status in (None, outline.status)
            and flag in (None, *outline.flags)
            and (tag is None or stored_text(tag) in outline.tags)
        ]

    def frame_counts(self) -> Counter[Status]:
        """How many lit frames have each status."""
        counts: Counter[Status] = Counter()
        for row in self._rows(
            f"SELECT {STATUS_COLUMNS}, count(*) FROM frames WHERE NOT lights_off GROUP BY {STATUS_COLUMNS}"
        ):
            counts[frame_status(row)] += row[-1]
        return counts
