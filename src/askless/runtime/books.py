"""Where a rule writes what it pays for: each result with its cost, in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from askless.runtime.cache import ResultCache, result_text
from askless.runtime.costs.accounts import Accounts
from askless.runtime.edits.history import unit_label
from askless.runtime.evaluation import Evaluation
from askless.runtime.program import Program
from askless.store import values
from askless.store.journal import Journal, Place
from askless.store.results import SET_ASIDE, Row, Spending, Store

Bought = tuple[Evaluation, Any, float]
"""An item, the value that a call gave for it, and its share of the cost."""

# Work that is quicker than these is not worth a write of its own.
_CHECK_SECONDS = 1e-4
_RESOURCE_SECONDS = 1e-2  # Its value may be large.


class Books:
    """A job's results go to the rule's cache if that keeps them, and otherwise to its journal.

    A state file is saved only now and then, so the spending also goes to its `unsaved` store.

    Attributes:
        place: Gives that of the record which is being decided, since compiled code has no tags.
    """

    def __init__(
        self,
        program: Program,
        accounts: Accounts,
        cache: ResultCache | None,
        journal: Journal | None,
        unsaved: Store | None,
    ) -> None:
        self._program, self._accounts = program, accounts
        self._cache, self._journal, self._unsaved = cache, journal, unsaved
        self._account = journal.account if journal else ""
        self._functions = [journal.function(unit_label(each)) for each in program.units if journal]
        self._set_aside = 0.0
        self._failed: defaultdict[int, float] = defaultdict(float)
        self.writes_every_call = accounts.max_spend is not None
        self.writes = 0
        self.place: Callable[[], Place] | None = None

    @property
    def journal(self) -> Journal | None:
        return self._journal

    def recall(self, unit: int, place: Place | None) -> tuple[Any] | None:
        """The value that the journal has for a record, if it has one."""
        found = place and self._journal and self._journal.get(place.key(self._functions[unit]))
        return (values.load(found[0]),) if found else None

    def recall_all(self, place: Place) -> dict[str, Any]:
        found = {name: self.recall(unit, place) for unit, name in enumerate(self._program.names)}
        return {name: value[0] for name, value in found.items() if value}

    def is_paid_for(self, unit: int) -> bool:
        """The price of an instant call can wait to be written with its record's decision."""
        is_instant = self._accounts.estimator.is_instant(unit) and not self.writes_every_call
        return self._program.units[unit].is_costly and not is_instant

    def is_worth_a_write(self, unit: int) -> bool:
        estimator, function = self._accounts.estimator, self._program.units[unit]
        if self.is_paid_for(unit) or function.cache or estimator.gauges[unit].charges:
            return True
        if self._accounts.max_spend is not None and not estimator.priced:  # The cap is on time.
            return True
        least = _CHECK_SECONDS if self._program.is_check(unit) else _RESOURCE_SECONDS
        return estimator.latencies[unit] > least

    def write(self, unit: int, bought: Sequence[Bought], failed: float = 0.0) -> None:
        """Keep what a call gave, if anything. `failed` is the price that is assumed of it."""
        self._failed[unit] += failed
        function = self._program.units[unit]
        cache = self._cache if function.is_cached else None
        if not (cache or self.is_worth_a_write(unit)):
            return
        self.writes += 1
        spending = self._spending([unit])
        if self._unsaved:
            self._unsaved.put(spending=spending)
        if cache:
            cache.put(unit, bought, spending if self._journal else ())
        elif self._journal:
            self._journal.put(() if function.cache is False else self._rows(unit, bought), spending)

    def write_spending(self, set_aside: float) -> None:
        self._set_aside += set_aside
        spending = self._spending(range(len(self._program.units)))
        if self._unsaved:
            self._unsaved.put(spending=spending)
        if self._journal:
            if self._set_aside:
                spending.append(
                    Spending(SET_ASIDE, self._accounts.counters.name, "", self._set_aside, 0.0)
                )
            self._journal.put(spending=spending)

    def _spending(self, units: Iterable[int]) -> list[Spending]:
        """This copy's totals so far."""
        costs = ((unit, *self._accounts.counters.own_cost(unit)) for unit in units)
        return [
            Spending(
                self._account, copy, self._program.names[unit], money, seconds, self._failed[unit]
            )
            for unit, copy, money, seconds in costs
            if money or seconds
        ]

    def _rows(self, unit: int, bought: Sequence[Bought]) -> list[Row]:
        function, rows = self._functions[unit], []
        for evaluation, value, cost in bought:
            place = evaluation.tag or (self.place() if self.place else None)
            if place and (text := result_text(value, self._program.units[unit])):
                rows.append((place.key(function), function, text, cost))
        return rows
