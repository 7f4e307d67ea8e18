"""Changes that a person makes, logged so that they can be undone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from db.connection import now
from db.reading import stored_text
from db.settling import Settling


class Edit(NamedTuple):
    """New values for some columns of one row."""

    scene_id: int
    table: str
    row_id: int
    values: dict[str, Any]


class Undone(NamedTuple):
    label: str
    scene_ids: list[int]


class History(Settling):
    def undo(self) -> Undone | None:
        """Take back the latest decision, fix, mask, tag, note or split. None if there is none."""
        with self.transaction():
            for action in self._rows("SELECT * FROM actions ORDER BY id DESC LIMIT 1"):
                changes = [(Edit(*edit), before) for edit, before in json.loads(action["changes"])]
                for edit, before in reversed(changes):
                    # A newer check of the same row is worth more than the state before a fix.
                    if self._current(edit) == edit.values:
                        self._update(edit.table, edit.row_id, before)
                self.db.execute("DELETE FROM actions WHERE id = ?", [action["id"]])
                scene_ids = sorted({edit.scene_id for edit, _ in changes})
                self._settle(scene_ids)
                return Undone(action["label"], scene_ids)
        return None

    def last_action(self) -> str | None:
        """What `undo` would take back."""
        return self._value("SELECT label FROM actions ORDER BY id DESC LIMIT 1")

    @contextmanager
    def _action(self, label: str) -> Iterator[list[Edit]]:
        """Apply the edits that the block appends, as one step of undo."""
        with self.transaction():
            edits: list[Edit] = []
            yield edits
            changes = []
            for edit in edits:
                if (before := self._current(edit)) not in (None, edit.values):
                    self._update(edit.table, edit.row_id, edit.values)
                    changes.append((edit, before))
            if changes:
                action = {"time": now(), "label": stored_text(label), "changes": json.dumps(changes)}
                self._insert("actions", action)
                self._settle({edit.scene_id for edit, _ in changes})

    def _current(self, edit: Edit) -> dict[str, Any] | None:
        rows = self._rows(f"SELECT {', '.join(edit.values)} FROM {edit.table} WHERE id = ?", [edit.row_id])
        return dict(rows[0]) if rows else None
