"""The training runs that have read a store."""

import json
from pathlib import Path
from typing import Any

from db.connection import Connection, now
from db.names import stored_text
from db.records import Run


def record_run(connection: Connection, path: Path, details: dict[str, Any]) -> None:
    if connection.read_only:
        return
    where = stored_text(str(path.resolve()))
    with connection.transaction():
        if earlier := connection.rows("SELECT id, details FROM runs WHERE path = ?", [where]):
            merged = json.loads(earlier[0]["details"]) | details
            connection.update("runs", earlier[0]["id"], {"details": json.dumps(merged, default=str)})
        else:
            connection.insert(
                "runs", {"path": where, "started": now(), "details": json.dumps(details, default=str)}
            )


def runs(connection: Connection) -> list[Run]:
    rows = connection.rows("SELECT * FROM runs ORDER BY id")
    return [Run(row["id"], Path(row["path"]), row["started"], json.loads(row["details"])) for row in rows]
