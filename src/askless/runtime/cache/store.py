"""The cache's file: an SQLite database that threads and processes can use at once."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from askless.errors import InputError
from askless.redaction import PRIVATE
from askless.runtime.cache.claims import Claim, claims_for

VERSION = 1

_APPLICATION_ID = int.from_bytes(b"askl")
_BUSY_SECONDS = 60
_FIND = "SELECT value, cost FROM results WHERE key = ?"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS functions (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT, identity BLOB UNIQUE, code TEXT
);
CREATE TABLE IF NOT EXISTS results (
    key BLOB PRIMARY KEY, function INTEGER NOT NULL, value TEXT NOT NULL, cost REAL NOT NULL
) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
# It says only who is buying what at this moment, so a file is whole without it.
_CLAIMS = "CREATE TABLE IF NOT EXISTS claims (key BLOB PRIMARY KEY, buyer INTEGER) WITHOUT ROWID"


class Function(NamedTuple):
    """A check or resource, as the file knows it."""

    number: int
    code: str
    """The fingerprints of the code that gave its results."""


class Holding(NamedTuple):
    """What the cache has for one version of a check or resource."""

    name: str
    version: str | None
    results: int
    cost: float


class Store:
    """Each result is committed at once, so a kill loses none. A power cut may lose the latest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connect()

    def functions(self, name: str, version: str | None) -> dict[bytes, Function]:
        """Those with a name and a version, by their identity."""
        find = "SELECT identity, id, code FROM functions WHERE name = ? AND version IS ?"
        return {row[0]: Function(*row[1:]) for row in self._execute(find, [name, version])}

    def register(self, name: str, version: str | None, identity: bytes, code: str) -> Function:
        add = "INSERT OR IGNORE INTO functions VALUES (NULL, ?, ?, ?, ?)"
        self._execute(add, [name, version, identity, code])
        return self.functions(name, version)[identity]

    def set_code(self, function: int, code: str) -> None:
        self._execute("UPDATE functions SET code = ? WHERE id = ?", [code, function])

    def has_results(self, function: int) -> bool:
        return bool(self._execute("SELECT 1 FROM results WHERE function = ? LIMIT 1", [function]))

    def clear(self, function: int) -> None:
        self._execute("DELETE FROM results WHERE function = ?", [function])

    def get(self, key: bytes) -> tuple[str, float] | None:
        """A result, and what it cost to buy."""
        if self._process != os.getpid():
            self._connect()
        try:  # Every item comes this way, and `_using` would take longer than the query.
            with self._lock:
                found = self._database.execute(_FIND, [key]).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None
        return found[0] if found else None

    def put(self, rows: Iterable[tuple[bytes, int, str, float]]) -> None:
        with self._writing() as database:
            database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?)", rows)

    def claim(self, keys: Iterable[bytes]) -> Claim:
        """Claim those keys that nobody else is buying. Always end with `release`."""
        claim = self.claims.take(keys)
        try:
            if claim.keys:
                self._publish(claim)
        except BaseException:
            self.claims.release(claim)
            raise
        return claim

    def release(self, claim: Claim) -> None:
        try:
            if claim.keys:
                with self._writing() as database:
                    database.executemany("DELETE FROM claims WHERE key = ?", zip(claim.keys))
        finally:
            self.claims.release(claim)

    def holdings(self) -> list[Holding]:
        rows = self._execute(
            "SELECT name, version, count(*), total(cost) FROM results "
            "JOIN functions ON function = id GROUP BY id ORDER BY name, id"
        )
        return list(map(Holding._make, rows))

    def drop(self, name: str) -> int:
        """Delete the results of every version of a check or resource. Returns how many."""
        delete = "DELETE FROM results WHERE function IN (SELECT id FROM functions WHERE name = ?)"
        with self._using() as database:
            return database.execute(delete, [name]).rowcount

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path} is not a whole askless cache ({cause}). Restore it, or name another."
        )

    def _publish(self, claim: Claim) -> None:
        """Tell other processes of a claim, less the keys that they were first to claim."""
        is_buying, find = cache(self.claims.is_buying), "SELECT buyer FROM claims WHERE key = ?"
        with self._writing() as database:
            database.execute(_CLAIMS)
            buyers = {key: database.execute(find, [key]).fetchone() for key in claim.keys}
            lost = [key for key, found in buyers.items() if found and is_buying(found[0])]
            self.claims.give_up(claim, lost)
            rows = ((key, claim.buyer) for key in claim.keys)
            database.executemany("REPLACE INTO claims VALUES (?, ?)", rows)

    def _connect(self) -> None:
        self._process, self._lock = os.getpid(), threading.Lock()
        with suppress(OSError):  # SQLite will say what is wrong. Its own files take this mode.
            self.path.touch(PRIVATE, exist_ok=False)
        with self._naming_the_file():
            self._database = database = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, _close, database, self._process)
            [(application, version, tables)] = database.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version, "
                "(SELECT count(*) FROM sqlite_master)"
            )
            if tables and application != _APPLICATION_ID:
                raise self.damaged("it is another program's database")
            if version > VERSION:
                raise InputError(
                    f"{self.path} has format version {version}. Upgrade askless to read it."
                )
            self.claims = claims_for(self.path, self._process)
            if not tables:
                with self.claims.whole_file():  # SQLite does not wait for a change of journal mode.
                    database.execute("PRAGMA journal_mode = WAL")
                    database.executescript(_SCHEMA)
            database.execute("PRAGMA synchronous = NORMAL")

    def _execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self._using() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        if self._process != os.getpid():  # A connection must not be used after a fork.
            self._connect()
        with self._lock, self._naming_the_file():
            yield self._database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._using() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _explained(self, error: sqlite3.DatabaseError) -> InputError:
        if not isinstance(error, sqlite3.OperationalError):
            return self.damaged(error)
        return InputError(
            f"{self.path}: the cache cannot be used ({error}). "
            "Check that its folder exists, can be written to and has room."
        )


def _close(database: sqlite3.Connection, process: int) -> None:
    """The last connection to close folds the write-ahead log into the file."""
    if process == os.getpid():
        database.close()
