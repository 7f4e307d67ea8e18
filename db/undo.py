"""Changes that a person makes, logged so that they can be undone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Row
from typing import Any, NamedTuple

from db.connection import Connection, now
from db.edits.refresh import refresh
from db.names import stored_text

AMONG = "FROM actions WHERE id IN (SELECT value FROM json_each(?))"


class Edit(NamedTuple):
    """New values for some columns of one row."""

    scene_id: int
    table: str
    row_id: int
    values: dict[str, Any]


class Undone(NamedTuple):
    label: str
    scene_ids: list[int]


class History:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._own_actions: list[int] = []

    def undo(self) -> Undone | None:
        """Take back the latest decision, fix, mask, tag, note or move. None if there is none."""
        with self.connection.transaction():
            if not (action := self._next_to_undo("*")):
                return None
            changes = [(Edit(*edit), before) for edit, before in json.loads(action["changes"])]
            for edit, before in reversed(changes):
                # What has changed again since, as by a newer check, stays as it is.
                if self._current(edit) == edit.values:
                    self._restore(edit, before)
            self.connection.execute("DELETE FROM actions WHERE id = ?", [action["id"]])
            scene_ids = sorted({edit.scene_id for edit, _ in changes})
            refresh(self.connection, scene_ids)
            return Undone(action["label"], scene_ids)

    def last_action(self) -> str | None:
        """What `undo` would take back."""
        action = self._next_to_undo("label")
        return action["label"] if action else None

    @contextmanager
    def one_step(self, label: str) -> Iterator[None]:
        """Make what the block does one step of undo, without holding the lock meanwhile."""
        start = len(self._own_actions)
        try:
            yield
        finally:
            if len(actions := self._own_actions[start:]) > 1:
                self._join(actions, label)

    @contextmanager
    def step(self, label: str) -> Iterator[list[Edit]]:
        """Apply the edits that the block appends, as one step of undo."""
        with self.connection.transaction():
            edits: list[Edit] = []
            yield edits
            changes = []
            for edit in edits:
                if (before := self._current(edit)) not in (None, edit.values):
                    self.connection.update(edit.table, edit.row_id, edit.values)
                    changes.append((edit, before))
            if changes:
                self._log(label, changes)
                refresh(self.connection, {edit.scene_id for edit, _ in changes})

    def _next_to_undo(self, columns: str) -> Row | None:
        """This process's own come first, so that a reviewer never undoes the photographer's retake."""
        rows = self.connection.rows(
            f"SELECT {columns} {AMONG} ORDER BY id DESC LIMIT 1", [json.dumps(self._own_actions)]
        )
        return next(
            iter(rows or self.connection.rows(f"SELECT {columns} FROM actions ORDER BY id DESC LIMIT 1")),
            None,
        )

    def _log(self, label: str, changes: list[Any]) -> None:
        action_id = self.connection.next_number("actions", "id")
        row = {"id": action_id, "time": now(), "label": stored_text(label), "changes": json.dumps(changes)}
        self._own_actions.append(self.connection.insert("actions", row))

    def _join(self, actions: list[int], label: str) -> None:
        with self.connection.transaction():
            rows = self.connection.rows(f"SELECT changes {AMONG} ORDER BY id", [json.dumps(actions)])
            self.connection.execute(f"DELETE {AMONG}", [json.dumps(actions)])
            if rows:
                self._log(label, [change for row in rows for change in json.loads(row["changes"])])

    def _restore(self, edit: Edit, before: dict[str, Any]) -> None:
        self.connection.update(edit.table, edit.row_id, before)
        if "split" in before:
            # Near-duplicates found since the move go back with it.
            group = "twin_group = (SELECT twin_group FROM scenes WHERE id = ?)"
            self.connection.execute(
                f"UPDATE scenes SET split = ? WHERE {group}", [before["split"], edit.row_id]
            )

    def _current(self, edit: Edit) -> dict[str, Any] | None:
        rows = self.connection.rows(
            f"SELECT {', '.join(edit.values)} FROM {edit.table} WHERE id = ?", [edit.row_id]
        )
        return dict(rows[0]) if rows else None
