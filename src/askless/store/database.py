"""An SQLite file that threads and processes can use at once, and that a kill leaves whole."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from askless.errors import InputError
from askless.redaction import PRIVATE
from askless.store.migrations import MIGRATIONS

_APPLICATION_ID = int.from_bytes(b"askl")
_BUSY_SECONDS = 60.0
_HAS_LOG = b"\2\2"  # in the header of a file in write-ahead mode


class StoreError(InputError):
    """A store cannot be used, so going on would spend money that a later run could not find."""


class Database:
    """A commit survives a kill. A power cut may lose the latest ones, but damages nothing.

    Args:
        is_alone: No other process will open it meanwhile. It then needs no shared memory, which a
            network disk may lack.
        patience: How many seconds to wait for another process.
    """

    _REMEDY = "Restore it, or name another."

    def __init__(
        self, path: Path, *, is_alone: bool = False, patience: float = _BUSY_SECONDS
    ) -> None:
        self.path, self._is_alone, self._patience = path, is_alone, patience
        self._lock = threading.RLock()
        self._open: list[sqlite3.Connection] = []
        weakref.finalize(self, _close, self._open)
        _DATABASES.add(self)
        with suppress(OSError):  # SQLite will say what is wrong. Its own files take this mode.
            path.touch(PRIVATE, exist_ok=False)
        self.read("SELECT 1")

    def read(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._connection().execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, of which any that are begun inside it are a part."""
        with self._lock:
            try:
                connection = self._connection()
                if connection.in_transaction:
                    yield connection
                    return
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    yield connection
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from None

    def write(self, statement: str, *values: object) -> sqlite3.Cursor:
        with self.writing() as connection:
            return connection.execute(statement, values)

    def close(self) -> None:
        """The last to close it folds its write-ahead log into the file. Any use opens it again."""
        with self._lock:
            _close(self._open)

    def set_aside(self) -> None:
        """Close it for a move. It is marked as having no log, so that `drop_stray_log` can tell."""
        self.read("PRAGMA journal_mode = DELETE")
        self.close()

    def damaged(self, cause: object) -> StoreError:
        return StoreError(f"{self.path} is not a whole askless store ({cause}). {self._REMEDY}")

    def _connection(self) -> sqlite3.Connection:
        if not self._open:
            connection = sqlite3.connect(
                self.path, timeout=self._patience, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(connection)
            except BaseException:
                connection.close()
                raise
            self._open.append(connection)
        return self._open[0]

    def _prepare(self, connection: sqlite3.Connection) -> None:
        if self._is_alone:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        if self._version(connection) < len(MIGRATIONS):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                version = self._version(connection)  # Another process may have been first.
                for script in MIGRATIONS[version:]:
                    for statement in script.split(";"):
                        connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        # SQLite does not wait to change the mode. Either is safe, and the next will try again.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")

    def _version(self, connection: sqlite3.Connection) -> int:
        [(application, version, tables)] = connection.execute(
            "SELECT * FROM pragma_application_id, pragma_user_version, "
            "(SELECT count(*) FROM sqlite_master)"
        )
        if tables and application != _APPLICATION_ID:
            raise self.damaged("it is another program's database")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} has format version {version}. Upgrade askless to read it."
            )
        return int(version)

    def _explained(self, error: sqlite3.DatabaseError) -> StoreError:
        is_query = getattr(error, "sqlite_errorname", "SQLITE_ERROR") == "SQLITE_ERROR"
        if is_query or not isinstance(error, sqlite3.OperationalError):
            return self.damaged(error)
        if error.sqlite_errorname == "SQLITE_BUSY":
            return StoreError(f"Another program holds {self.path}. Close it, and try again.")
        return StoreError(
            f"{self.path} cannot be used ({error}). "
            "Check that its folder exists, can be written to and has room."
        )


def drop_stray_log(path: Path) -> None:
    """SQLite would apply the log of a killed run to any file that was moved into its place."""
    with path.open("rb") as file:
        if file.read(20)[18:] != _HAS_LOG:
            Path(f"{path}-wal").unlink(missing_ok=True)


def _close(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


# A child that inherited a connection would think that it held its parent's locks.
_DATABASES: weakref.WeakSet[Database] = weakref.WeakSet()
_FORKING: list[Database] = []
_ONE_FORK = threading.Lock()


def _before_fork() -> None:
    _ONE_FORK.acquire()
    for database in list(_DATABASES):
        database._lock.acquire()
        _FORKING.append(database)
        database.close()


def _after_fork() -> None:
    while _FORKING:
        _FORKING.pop()._lock.release()
    _ONE_FORK.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
