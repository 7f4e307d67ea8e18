"""The training runs that have read a store."""

import json
from pathlib import Path
from typing import Any

from db.connection import Connection, now
from db.records import Run
from db.text import stored_text


class Runs(Connection):
    def record_run(self, path: Path, details: dict[str, Any]) -> None:
        """Note a run, or add to the details of one noted before. A read-only store notes nothing."""
        if self.read_only:
            return
        where = stored_text(str(path.resolve()))
        with self.transaction():
            if earlier := self._rows("SELECT id, details FROM runs WHERE path = ?", [where]):
                merged = json.loads(earlier[0]["details"]) | details
                self._update("runs", earlier[0]["id"], {"details": json.dumps(merged, default=str)})
            else:
                self._insert(
                    "runs", {"path": where, "started": now(), "details": json.dumps(details, default=str)}
                )

    def runs(self) -> list[Run]:
        rows = self._rows("SELECT * FROM runs ORDER BY id")
        return [Run(row["id"], Path(row["path"]), row["started"], json.loads(row["details"])) for row in rows]
