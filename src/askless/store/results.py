"""Results and what was spent on them. The two are written together, or not at all."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, MutableMapping
from functools import cache
from typing import NamedTuple

from askless.store.claims import Claim, Claims, claims_for
from askless.store.database import Database
from askless.store.submissions import Submissions

Row = tuple[bytes, int, str, float]
"""A result: its key, its function's number, its value as text, and its cost."""
SET_ASIDE = "set aside"
"""The account of what a job spent on the records that failed, which its own account has too."""


class Function(NamedTuple):
    """A check or resource, as the file knows it."""

    number: int
    code: str
    """The fingerprints of the code that gave its results."""


class Holding(NamedTuple):
    """What a store has for one version of a check or resource."""

    name: str
    version: str | None
    results: int
    cost: float


class Spending(NamedTuple):
    """All that one copy of a rule has spent on one check or resource, so it can be told twice."""

    account: str
    """The job that it spent for."""
    copy: str
    name: str
    money: float
    seconds: float
    failed: float = 0.0
    """The part of the money that is only assumed, for calls that raised."""


class _Tables(MutableMapping[str, bytes]):
    def __init__(self, database: Database) -> None:
        self._database = database

    def __getitem__(self, name: str) -> bytes:
        for (data,) in self._database.read("SELECT data FROM tables WHERE name = ?", name):
            return bytes(data)
        raise KeyError(name)

    def __setitem__(self, name: str, data: bytes) -> None:
        """As a value in a statement, a large table's would be copied twice more."""
        with self._database.writing() as database:
            row = database.execute("REPLACE INTO tables VALUES (?, zeroblob(?))", (name, len(data)))
            with database.blobopen("tables", "data", row.lastrowid or 0) as blob:
                blob.write(data)

    def __delitem__(self, name: str) -> None:
        self._database.write("DELETE FROM tables WHERE name = ?", name)

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._database.read("SELECT name FROM tables ORDER BY rowid"))

    def __len__(self) -> int:
        return int(self._database.read("SELECT count(*) FROM tables")[0][0])


class Store(Database):
    _claims: Claims
    _claimant = 0

    @property
    def tables(self) -> MutableMapping[str, bytes]:
        """What is remembered of whole tables, oldest first."""
        return _Tables(self)

    @property
    def submissions(self) -> Submissions:
        return Submissions(self)

    def get(self, key: bytes) -> tuple[str, float] | None:
        """A result, and what it cost to buy."""
        found = self.read("SELECT value, cost FROM results WHERE key = ?", key)
        return found[0] if found else None

    def put(self, results: Iterable[Row] = (), spending: Iterable[Spending] = ()) -> None:
        with self.writing() as database:
            database.executemany("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?)", results)
            database.executemany(
                "INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
                "money = max(money, excluded.money), seconds = max(seconds, excluded.seconds), "
                "failed = max(failed, excluded.failed)",
                spending,
            )

    def spending(self, account: str | None = None) -> list[Spending]:
        find = "SELECT * FROM spending WHERE account = coalesce(?, account)"
        return [*map(Spending._make, self.read(find, account))]

    def close_account(self, account: str) -> None:
        self.write("DELETE FROM spending WHERE account = ?", account)

    def functions(self, name: str, version: str | None) -> dict[bytes, Function]:
        """Those with a name and a version, by their identity."""
        find = "SELECT identity, id, code FROM functions WHERE name = ? AND version IS ?"
        return {row[0]: Function(*row[1:]) for row in self.read(find, name, version)}

    def versions(self, name: str) -> dict[bytes, Function]:
        """The same, of every version."""
        find = "SELECT identity, id, code FROM functions WHERE name = ?"
        return {row[0]: Function(*row[1:]) for row in self.read(find, name)}

    def pending(self) -> Counter[str]:
        """How many submissions to a queue each name has."""
        find = "SELECT name FROM functions WHERE id = ?"
        return Counter(self.read(find, each.function)[0][0] for each in self.submissions.all())

    def register(self, name: str, version: str | None, identity: bytes, code: str = "") -> Function:
        add = "INSERT OR IGNORE INTO functions VALUES (NULL, ?, ?, ?, ?)"
        self.write(add, name, version, identity, code)
        return self.functions(name, version)[identity]

    def set_code(self, function: int, code: str) -> None:
        self.write("UPDATE functions SET code = ? WHERE id = ?", code, function)

    def has_results(self, function: int | None = None) -> bool:
        find = "SELECT 1 FROM results WHERE function = coalesce(?, function) LIMIT 1"
        return bool(self.read(find, function))

    def clear(self, function: int) -> None:
        self.write("DELETE FROM results WHERE function = ?", function)

    def drop(self, name: str) -> int:
        """Delete the results of every version of a check or resource. Returns how many.

        Tables are forgotten too, since their shortcuts rest on those results.
        """
        delete = "DELETE FROM results WHERE function IN (SELECT id FROM functions WHERE name = ?)"
        with self.writing():
            self.write("DELETE FROM tables")
            for function in self.versions(name).values():
                for submission in self.submissions.of(function.number):
                    self.submissions.remove(submission)
            return self.write(delete, name).rowcount

    def holdings(self) -> list[Holding]:
        rows = self.read(
            "SELECT name, version, count(*), total(cost) FROM results "
            "JOIN functions ON function = id GROUP BY id ORDER BY name, id"
        )
        return list(map(Holding._make, rows))

    @property
    def claims(self) -> Claims:
        if self._claimant != (process := os.getpid()):
            self._claims, self._claimant = claims_for(self.path, process), process
        return self._claims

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
                with self.writing() as database:
                    database.executemany("DELETE FROM claims WHERE key = ?", zip(claim.keys))
        finally:
            self.claims.release(claim)

    def _publish(self, claim: Claim) -> None:
        """Tell other processes of a claim, less the keys that they were first to claim."""
        is_buying, find = cache(self.claims.is_buying), "SELECT buyer FROM claims WHERE key = ?"
        with self.writing() as database:
            buyers = {key: database.execute(find, [key]).fetchone() for key in claim.keys}
            lost = [key for key, found in buyers.items() if found and is_buying(found[0])]
            self.claims.give_up(claim, lost)
            rows = ((key, claim.buyer) for key in claim.keys)
            database.executemany("REPLACE INTO claims VALUES (?, ?)", rows)
