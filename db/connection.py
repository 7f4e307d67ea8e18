"""Opening a store, and transactions on it.

The journal is SQLite's rollback journal, not its write-ahead log: between transactions the one file
is complete, so it can be copied, and read from a read-only disk.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from db.schema import APPLICATION_ID, MIGRATIONS
from unshade.errors import UnshadeError

LOCK_WAIT_SECONDS = 60


def now() -> str:
    """To the microsecond, because merging and recovering know a scene by when it was made."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def is_writable(path: Path) -> bool:
    """Also honours `chmod a-w` for root, whom the system would let write."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def folder_of(file: Path) -> Path:
    return file.with_suffix(".files")


def is_lost(file: Path) -> bool:
    # Originals first: a store that another command is making has its tables before it has any.
    has_originals = any(folder_of(file).glob("originals/[!.]*"))
    # SQLite takes a file of one byte, such as `echo >` leaves, for an empty one.
    return has_originals and (not file.exists() or file.stat().st_size <= 1)


class Connection:
    """A store's SQLite file, and the folder beside it. Threads can share one."""

    def __init__(self, path: Path, read_only: bool, query_only: bool) -> None:
        self.path = path
        self.folder = folder_of(path)
        self.read_only = read_only
        self.query_only = query_only or read_only
        self._thread = threading.local()

    @classmethod
    def open(cls, path: Path | str, create: bool, read_only: bool, query_only: bool, rebuild: bool) -> Self:
        file = Path(path).resolve()
        if file.is_dir() or file.suffix == ".files":
            raise UnshadeError(f"{path} is a folder's name: give the store's file, such as scenes.db")
        lost = is_lost(file)
        if lost and not rebuild:
            raise UnshadeError(
                f"{path} is {'empty' if file.exists() else 'missing'}, but {folder_of(file).name} still "
                "holds its photographs. Restore it from a backup, or run `curate recover`. "
                "To use another store, give another --db."
            )
        if not file.exists():
            if not (create or lost):
                raise UnshadeError(
                    f"no store at {path}: make one with `capture scene` or `capture import`, or give --db"
                )
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        connection = cls(file, read_only or not (is_writable(file) and is_writable(file.parent)), query_only)
        with connection._explaining():
            connection._connect()
        return connection

    def close(self) -> None:
        self._thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.read_only, self.query_only)

    def require_writable(self) -> None:
        if self.read_only:
            raise UnshadeError(f"{self.path} is read-only: work on a writable copy of it and its folder")

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        if write:
            self.require_writable()
        with self._explaining():
            sqlite = self._connect()
            if sqlite.in_transaction:
                yield
                return
            self._thread.after_commit = waiting = list[Callable[[], None]]()
            sqlite.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with sqlite:
                yield
        for function in waiting:
            function()

    def after_commit(self, function: Callable[[], None]) -> None:
        """Call this once the transaction in progress has committed, and never if it fails."""
        self._thread.after_commit.append(function)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self._connect().execute(sql, parameters)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        with self.transaction(write=False):
            cursor = self.execute(sql, parameters)
            cursor.row_factory = sqlite3.Row
            return cursor.fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def next_number(self, table: str, column: str) -> int:
        """From the clock, so that the number of a deleted row is never given out again."""
        return max(time.time_ns() // 1000, (self.value(f"SELECT max({column}) FROM {table}") or 0) + 1)

    def insert(self, table: str, row: dict[str, Any]) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.execute(sql, list(row.values())).lastrowid or 0

    def update(self, table: str, row_id: int, values: dict[str, Any]) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*values.values(), row_id])

    def _connect(self) -> sqlite3.Connection:
        """This thread's own connection; a forked child makes a new one too."""
        if getattr(self._thread, "process", None) != os.getpid():
            self._thread.sqlite = _connect(self.path, self.query_only)
            self._thread.process = os.getpid()
        return self._thread.sqlite

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise UnshadeError(f"{self.path}: {error}: {_cure(error)}") from error


def _connect(path: Path, query_only: bool) -> sqlite3.Connection:
    """In the current format. With `query_only`, an older store is migrated in a temporary copy."""
    # Even a reader must be able to roll back the journal that a kill has left.
    mode = "rw" if is_writable(path) else "ro"
    # Not `as_uri`, which makes a Windows share's server an authority that SQLite refuses.
    sqlite = sqlite3.connect(f"file:{quote(bytes(path))}?mode={mode}", uri=True, timeout=LOCK_WAIT_SECONDS)
    # Deleting the journal is the commit, so that must reach the disk as well.
    sqlite.execute("PRAGMA synchronous = EXTRA")
    # On macOS a plain sync, an original's too, gets no further than the drive's own cache.
    sqlite.execute("PRAGMA fullfsync = ON")
    if _format(sqlite, path) < len(MIGRATIONS):
        if query_only:
            with closing(sqlite) as stored:
                sqlite = sqlite3.connect("")
                stored.backup(sqlite)
        _migrate(sqlite, path)
    sqlite.execute(f"PRAGMA query_only = {query_only}")
    sqlite.execute("PRAGMA foreign_keys = ON")
    return sqlite


def _format(sqlite: sqlite3.Connection, path: Path) -> int:
    version, application, tables = sqlite.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise UnshadeError(f"{path} is some other database, not a store: give another --db")
    if version > len(MIGRATIONS):
        raise UnshadeError(
            f"{path} is from a newer version of unshade "
            f"(format {version}; this one reads up to {len(MIGRATIONS)}): upgrade unshade"
        )
    return version


def _migrate(sqlite: sqlite3.Connection, path: Path) -> None:
    from sqlite_utils import Database

    database = Database(sqlite, execute_plugins=False)
    sqlite.execute("BEGIN IMMEDIATE")
    with sqlite:
        # Asked again under the lock: another process may have got here first.
        for migration in MIGRATIONS[_format(sqlite, path) :]:
            migration(database)
        sqlite.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _cure(error: sqlite3.DatabaseError) -> str:
    rebuild = "restore it from a backup, or rename it and run `curate recover`"
    cures = {
        "SQLITE_BUSY": "another program is holding it; close that and try again",
        "SQLITE_FULL": "free some space and try again; what was saved is safe",
        "SQLITE_IOERR": "check the disk and its free space, then try again",
        "SQLITE_NOTADB": f"it is not a store; give another --db or, if it was one, {rebuild}",
        "SQLITE_CORRUPT": rebuild,
        "SQLITE_READONLY": "open it once from where it can be written",
    }
    code = getattr(error, "sqlite_errorname", "")
    return next((cure for name, cure in cures.items() if code.startswith(name)), "run `curate verify`")
