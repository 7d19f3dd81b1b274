"""One call on a whole table: its rows are looked up, and then given to a goal."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from askless.budget.guarantee.table_limits import Flags
from askless.runtime.checks import Unit
from askless.runtime.edits.history import Code, Edits
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Tagged, untagged
from askless.runtime.items import Items
from askless.runtime.program import Program
from askless.tables.buying import Buyer, Outage, Progress, Rounds
from askless.tables.goals.deciding import decide_all
from askless.tables.goals.exporting import Lesson
from askless.tables.identity import Hashes, hash_of, identify, keys_of
from askless.tables.memory import Memory, Shelf
from askless.tables.questions import Question
from askless.tables.table import Status, Table
from askless.tables.trails import Trail, Trails

if TYPE_CHECKING:
    from askless.tables.distributed.crew import Crew

Result = TypeVar("Result")
Goal = Callable[[Buyer, Memory], Rounds[Result]]

_MOST_LEFTOVERS = 4
_CHECKED_FOR_FIELDS = 64


class _Leftovers(NamedTuple):
    code: Code
    hashes: Hashes
    trails: Trails
    shelf: Shelf


@dataclass
class Keepsakes:
    """What a rule keeps of its last tables.

    Attributes:
        leftovers: All that each found out, if there is no store and some rows were not delivered.
        embedded: What a join's resources have given for its rows.
    """

    leftovers: list[_Leftovers] = field(default_factory=list)
    lesson: Lesson | None = None
    embedded: dict[Unit, dict[bytes, Any]] = field(default_factory=dict)

    def fresh(self, program: Program) -> list[_Leftovers]:
        edits = Edits(program)
        return [each for each in self.leftovers if not edits.is_rule_edited(each.code)]

    def recalled(self, items: Iterable[Any], program: Program) -> Iterator[Any]:
        """A stream's items, each with the results that a table left for it."""
        known, keys = {}, keys_of(program)
        for old in self.fresh(program):
            for row in np.flatnonzero(old.trails.numbers).tolist():
                values = old.trails[row].values.items()
                known[old.hashes[row].tobytes()] = {program.names[at]: each for at, each in values}
        for place, item in enumerate(items):
            results = type(item) is not Tagged and known.get(hash_of(item, place, keys))
            yield Tagged(item, None, results) if results else item
        self.leftovers = []


@dataclass
class Session(Generic[Result]):
    """Once its rounds are done, it has a `buyer` and, unless there was an outage, a `result`."""

    engine: Engine
    items: Items
    question: Question
    goal: Goal[Result]
    keepsakes: Keepsakes
    crew: "Crew | None" = None
    """The workers that make its calls. With those, the goal is always to decide."""
    result: Result | None = None

    def rounds(self, progress: Progress, concurrency: int = 1) -> Rounds[None]:
        engine, program = self.engine, self.engine.program
        table, look_up = self._table()
        given = engine, self.items, table, self.question, progress
        if self.crew:
            from askless.tables.distributed.buying import CrewBuyer

            self.buyer: Buyer = CrewBuyer(*given, self.crew)
        else:
            self.buyer = Buyer(*given, concurrency)
        buyer = self.buyer
        buyer.delivers = self.goal is decide_all or bool(self.crew)
        progress(0, len(table))
        look_up |= bool(engine.cache and engine.cache.store.has_results())
        if store := engine.cache.store if engine.cache else engine.books and engine.books.journal:
            shelf, edits = store.tables, engine.cache.edits if engine.cache else Edits(program)
        else:
            shelf, edits = self._take_leftovers(look_up), None
        memory = Memory(shelf, program, edits, str(self.question.tolerance))
        try:
            yield from buyer.screen(table.having(Status.OPEN), may_pay=False, look_up=look_up)
            self.result = yield from self.goal(buyer, memory)
        except Outage:  # The failure is raised in its turn.
            pass
        finally:
            if not store:
                self._leave_leftovers(shelf)

    def _leave_leftovers(self, shelf: Shelf) -> None:
        """They replace only those whose rows are all here, so a small try loses nothing."""
        table, program = self.buyer.table, self.engine.program
        kept = [e for e in self.keepsakes.fresh(program) if not table.find(e.hashes)[0].all()]
        if not self.buyer.delivers or table.has(Status.OPEN, Status.FAILED, Status.CAPPED):
            code = Edits(program).rule_code()
            kept.append(_Leftovers(code, table.hashes, self.buyer.trails, shelf))
        self.keepsakes.leftovers = kept[-_MOST_LEFTOVERS:]

    def _table(self) -> tuple[Table, Flags]:
        """With the rows that come with results."""
        items, program = self.items, self.engine.program
        if program.reader:
            for item in items.take(np.arange(min(len(items), _CHECKED_FOR_FIELDS))):
                program.reader.check_fields(untagged(item))
        hashes, has_known = identify(items, program)
        table = Table(hashes, self.question.limits.watched, self.question.answer_type)
        places = np.flatnonzero(has_known)[::-1]
        table.first_items[table.row_of_item[places]] = places
        return table, has_known[table.first_items]

    def _take_leftovers(self, look_up: Flags) -> Shelf:
        """Their results count as known, unless the rule has been edited since."""
        own, shelf = self.buyer.trails, dict[str, bytes]()
        for old in self.keepsakes.fresh(self.engine.program):
            is_here, rows = self.buyer.table.find(old.hashes)
            numbers = old.trails.numbers[is_here].tolist()
            for row, number in zip(rows.tolist(), numbers, strict=True):
                if values := old.trails.all[number].values:
                    own[row], look_up[row] = Trail(own.all[0].step, values, {}), True
            shelf = {**old.shelf} if len(rows) else shelf
        return shelf
