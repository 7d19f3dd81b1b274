"""What was sent to a provider's queue, or was about to be, and has not been collected."""

import msgspec

from askless.store.database import Database

_PREFIX = "submission "


class Submission(msgspec.Struct):
    """The provider is given its `token`, so it can be found even if its `id` never came back."""

    token: str
    function: int
    time: float
    price: float
    """The mean of its requests, for a reply that does not say what it used."""
    spent: float
    """By its run so far. Whoever collects it under the same `cap` goes on with that run."""
    overruns: tuple[int, float, float, float]
    """What that run had learned of the real charges."""
    id: str | None = None
    cap: float | None = None


class Submissions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Submission]:
        rows = self._database.read("SELECT value FROM facts WHERE name LIKE ?", f"{_PREFIX}%")
        return [msgspec.json.decode(value, type=Submission) for (value,) in rows]

    def of(self, function: int) -> list[Submission]:
        return [each for each in self.all() if each.function == function]

    def put(self, submission: Submission) -> None:
        name, value = _PREFIX + submission.token, msgspec.json.encode(submission)
        self._database.write("REPLACE INTO facts VALUES (?, ?)", name, value)

    def remove(self, submission: Submission) -> None:
        self._database.write("DELETE FROM facts WHERE name = ?", _PREFIX + submission.token)
