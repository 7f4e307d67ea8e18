"""Changes that a person makes, logged so that they can be undone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from db.connection import now
from db.settling import Settling
from db.text import stored_text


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
                        self._restore(edit, before)
                self.db.execute("DELETE FROM actions WHERE id = ?", [action["id"]])
                scene_ids = sorted({edit.scene_id for edit, _ in changes})
                self._settle(scene_ids)
                return Undone(action["label"], scene_ids)
        return None

    def _restore(self, edit: Edit, before: dict[str, Any]) -> None:
        self._update(edit.table, edit.row_id, before)
        if "split" in before:
            # Near-duplicates found since the move go back with it.
            group = "SELECT twin_group FROM scenes WHERE id = ?"
            self.db.execute(
                f"UPDATE scenes SET split = ? WHERE twin_group = ({group})", [before["split"], edit.row_id]
            )

    def last_action(self) -> str | None:
        """What `undo` would take back."""
        return self._value("SELECT label FROM actions ORDER BY id DESC LIMIT 1")

    @contextmanager
    def one_step(self, label: str) -> Iterator[None]:
        """Make what this thread does in the block one step of undo, without holding the lock."""
        self._thread.actions = actions = list[int]()
        try:
            yield
        finally:
            del self._thread.actions
            if len(actions) > 1:
                self._join(actions, label)

    def _join(self, actions: list[int], label: str) -> None:
        these = "FROM actions WHERE id IN (SELECT value FROM json_each(?))"
        with self.transaction():
            rows = self._rows(f"SELECT changes {these} ORDER BY id", [json.dumps(actions)])
            self.db.execute(f"DELETE {these}", [json.dumps(actions)])
            self._log(label, [change for row in rows for change in json.loads(row["changes"])])

    def _log(self, label: str, changes: list[Any]) -> int:
        return self._insert(
            "actions", {"time": now(), "label": stored_text(label), "changes": json.dumps(changes)}
        )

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
                getattr(self._thread, "actions", []).append(self._log(label, changes))
                self._settle({edit.scene_id for edit, _ in changes})

    def _current(self, edit: Edit) -> dict[str, Any] | None:
        rows = self._rows(f"SELECT {', '.join(edit.values)} FROM {edit.table} WHERE id = ?", [edit.row_id])
        return dict(rows[0]) if rows else None
