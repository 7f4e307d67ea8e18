"""Changes that a person makes, logged so that they can be undone and redone."""

import getpass
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Row
from typing import Any, NamedTuple

from db.connection import Connection, now
from db.edits import split
from db.edits.refresh import refresh
from db.names import stored_text
from db.status import read_flags

_LAST_DONE = "undone IS NULL ORDER BY id DESC"
_LAST_UNDONE = "undone IS NOT NULL ORDER BY undone DESC"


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
    """One person's steps. Each is logged under their login and under the name of the history.

    A history gets its name from the caller, or a random one at its first step. From then on it
    reaches only its own steps. Until then it reaches all of this login's, as `curate undo` must.
    """

    def __init__(self, connection: Connection, name: str | None = None) -> None:
        self.connection = connection
        self._name = name

    def undo(self) -> Undone | None:
        return self._replay(forwards=False)

    def redo(self) -> Undone | None:
        return self._replay(forwards=True)

    def next_label(self, forwards: bool) -> str | None:
        action = self._next("label", forwards)
        return action["label"] if action else None

    @contextmanager
    def step(self, label: str) -> Iterator[list[Edit]]:
        """Apply the edits that the block appends, as one step."""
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

    @contextmanager
    def one_step(self, label: str) -> Iterator[None]:
        start = self.connection.value("SELECT max(id) FROM actions") or 0
        try:
            yield
        finally:
            own, values = (
                "FROM actions WHERE history = ? AND author = ? AND id > ?",
                [self._name, _login(), start],
            )
            with self.connection.transaction():
                if len(rows := self.connection.rows(f"SELECT changes {own} ORDER BY id", values)) > 1:
                    self.connection.execute(f"DELETE {own}", values)
                    self._log(label, [change for row in rows for change in json.loads(row["changes"])])

    def _replay(self, forwards: bool) -> Undone | None:
        with self.connection.transaction():
            if not (action := self._next("*", forwards)):
                return None
            changes = [(Edit(*edit), before) for edit, before in json.loads(action["changes"])]
            moved = set()
            for index in sorted(range(len(changes)), reverse=not forwards):
                if not forwards:
                    changes[index] = self._as_checked_since(*changes[index])
                edit, before = changes[index]
                old, new = (before, edit.values) if forwards else (edit.values, before)
                # What has changed again since, as by a newer check or another person, stays as it is.
                if self._current(edit) == old:
                    self.connection.update(edit.table, edit.row_id, new)
                    if "split" in new:
                        moved.add(edit.scene_id)
            followers = {twin for scene_id in moved for twin in split.follow(self.connection, scene_id)}
            undone = None if forwards else self.connection.next_number("actions", "undone")
            self.connection.update(
                "actions", action["id"], {"undone": undone, "changes": json.dumps(changes)}
            )
            scene_ids = {edit.scene_id for edit, _ in changes}
            refresh(self.connection, scene_ids | followers)
            return Undone(action["label"], sorted(scene_ids))

    def _as_checked_since(self, edit: Edit, before: dict[str, Any]) -> tuple[Edit, dict[str, Any]]:
        """A check carries a fix over to its own measurements, so the fix must be taken back from those."""
        cured = _fixed_flags(edit.values) - _fixed_flags(before)
        if not cured or not (current := self._current(edit)) or current == edit.values:
            return edit, before
        flags = [f._replace(fixed=False) if f.name in cured else f for f in read_flags(current["flags"])]
        held = current["proposed"] == "accepted" and any(flag.holds and not flag.fixed for flag in flags)
        unfixed = {"flags": json.dumps(flags), "proposed": "review" if held else current["proposed"]}
        return edit._replace(values=current), current | unfixed

    def _reach(self) -> tuple[str, list[str]]:
        """The condition on the steps that this history can undo. Those from format 1 have no author."""
        if self._name:
            return "author = ? AND history = ?", [_login(), self._name]
        return "(author = ? OR author IS NULL)", [_login()]

    def _next(self, columns: str, forwards: bool) -> Row | None:
        reach, values = self._reach()
        order = _LAST_UNDONE if forwards else _LAST_DONE
        rows = self.connection.rows(
            f"SELECT {columns} FROM actions WHERE {reach} AND {order} LIMIT 1", values
        )
        return rows[0] if rows else None

    def _log(self, label: str, changes: list[Any]) -> None:
        reach, values = self._reach()
        self.connection.execute(f"DELETE FROM actions WHERE {reach} AND undone IS NOT NULL", values)
        self._name = self._name or secrets.token_hex(8)
        row = {"id": self.connection.next_number("actions", "id"), "time": now(), "label": stored_text(label)}
        row |= {"changes": json.dumps(changes), "author": _login(), "history": self._name}
        self.connection.insert("actions", row)

    def _current(self, edit: Edit) -> dict[str, Any] | None:
        columns = ", ".join(edit.values)
        rows = self.connection.rows(f"SELECT {columns} FROM {edit.table} WHERE id = ?", [edit.row_id])
        return dict(rows[0]) if rows else None


def _fixed_flags(values: dict[str, Any]) -> set[str]:
    return {flag.name for flag in read_flags(values.get("flags", "[]")) if flag.fixed}


def _login() -> str:
    try:
        return stored_text(getpass.getuser())
    except (KeyError, OSError):
        # A container's user often has no name.
        return "unknown"
