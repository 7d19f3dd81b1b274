"""One function's work for some items: the stages that sync and async callers share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from askless.runtime.books import Bought
from askless.runtime.cache import ResultCache
from askless.runtime.calls.alignment import row_labels
from askless.runtime.calls.failures import may_be_billed
from askless.runtime.calls.invoke import REFUSED, Result
from askless.runtime.calls.outcomes import WrongReturn, outcome_of
from askless.runtime.calls.values import listed
from askless.runtime.calls.waiting import running_loop
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.store.claims import Claim

Gather = Callable[[list[Any]], Any]
"""Turns a list of items into the first argument of a batch function."""

_EARNED_BY_SUCCESS = 8.0
_EARNED_BY_FAILURE = 0.25
_MAX_CREDIT = 4.0  # in batches


class Call:
    """Invoke the function with `next_arguments()` and `accept` the result, until there are none.

    Then `close` it. `results` has a result for each item but those that are still `waiting`,
    because somebody else is buying theirs. For those, pause and do the same again.
    """

    __slots__ = (
        "_claim",
        "_engine",
        "_group",
        "_reserved",
        "_running",
        "_unwritten",
        "function",
        "results",
        "unit",
        "waiting",
    )

    def __init__(self, engine: Engine, unit: int, evaluations: Sequence[Evaluation]) -> None:
        self._engine, self.unit, self.waiting = engine, unit, evaluations
        self.function = engine.program.units[unit]
        self.results: dict[Evaluation, Result] = {}
        self._group: Sequence[Evaluation] = ()
        self._claim: Claim | None = None
        self._reserved, self._running = 0.0, 0
        self._unwritten: float | None = None
        """Set once there is a cost to write: the part of it that is assumed of failures."""

    def next_arguments(self, *, blocks: bool = False) -> list[Any] | None:
        """`blocks` says that this thread does nothing else until the call ends."""
        # A thread that blocked to wait for a task on its own event loop would never wake.
        may_wait = not (blocks and running_loop())
        if self.results or not self._admit(self._uncached(blocks), REFUSED, may_wait):
            return None
        return self._group[0].arguments(self.unit)

    def accept(self, result: Result) -> None:
        self._finish(result, [result.value], self.account(result))

    def account(self, result: Result | None) -> Sequence[float]:
        """Record what the call cost, and share that among its items."""
        group, unit, reserved, self._reserved = self._group, self.unit, self._reserved, 0.0
        prices = self._prices(group)
        each = self._engine.record(
            unit, result, len(group), reserved, sum(prices) if prices else None
        )
        if result is not None:
            self._unwritten = (self._unwritten or 0.0) + (
                each * len(group) if _may_be_free(result) else 0.0
            )
        shares = [each] * len(group)
        if prices and (total := sum(prices)):
            shares = [each * len(group) * price / total for price in prices]
        for evaluation, share in zip(group, shares, strict=True):
            evaluation.add_cost(unit, share)
        return shares

    def renew(self, failure: Result) -> bool:
        """Account for an attempt that cost money, if the spending cap has room for another."""
        group, engine = self._group, self._engine
        admitted, reserved = engine.reserve(self.unit, len(group), self._prices(group))
        if admitted < len(group):
            engine.record(self.unit, None, 0, reserved)
            return False
        self.account(failure)
        self._reserved = reserved
        return True

    def close(self) -> None:
        """Give back the claims, and what is reserved if the call never started."""
        if self._reserved:
            self.account(None)
        if self._running:
            self._engine.count_running(self.unit, -self._running)
            self._running = 0
        if self._claim and self._engine.cache:
            claim, self._claim = self._claim, None
            self._engine.cache.store.release(claim)
        if self._unwritten is not None:
            self._write([])

    def _uncached(self, blocks: bool) -> Sequence[Evaluation]:
        """The first stage: of the waiting items, those that this call must buy results for."""
        evaluations, self.waiting = self.waiting, ()
        cache, unit = self._engine.cache, self.unit
        if (books := self._engine.books) and books.is_worth_a_write(unit):
            for each in evaluations:
                if found := books.recall(unit, each.tag):
                    self.results[each] = Result(*found)
            evaluations = [each for each in evaluations if each not in self.results]
        if not (self.function.price_of or (cache and self.function.is_cached)):
            return evaluations
        sound = []
        for evaluation in evaluations:
            given = evaluation.keys.get(unit), evaluation.prices.get(unit)
            if errors := [each for each in given if isinstance(each, Exception)]:
                self.results[evaluation] = Result(error=errors[0])
            else:
                sound.append(evaluation)
        if not (cache and self.function.is_cached):
            return sound
        missing = self._missing(cache, sound)
        return self._claimed(cache, missing, blocks) if missing else ()

    def _missing(
        self, cache: ResultCache, evaluations: Iterable[Evaluation]
    ) -> dict[Evaluation, bytes]:
        """Give items their cached results. Returns the keys of the rest."""
        missing = {}
        for evaluation in evaluations:
            key: Any = evaluation.keys[self.unit]
            if hit := cache.get(key):
                evaluation.hits[self.unit] = hit.cost
                self.results[evaluation] = Result(hit.value)
            else:
                missing[evaluation] = key
        return missing

    def _claimed(
        self, cache: ResultCache, missing: dict[Evaluation, bytes], blocks: bool
    ) -> list[Evaluation]:
        """The items whose results nobody else is buying. The rest are left `waiting`."""
        self._claim = claim = cache.store.claim(missing.values())
        to_buy: dict[bytes, Evaluation] = {}
        waiting = []
        # Only now is it sure that nobody has just bought them.
        for evaluation, key in self._missing(cache, missing).items():
            is_ours = key in claim.keys or (
                blocks and cache.store.claims.is_held_by_this_thread(key)
            )
            if is_ours and key not in to_buy:
                to_buy[key] = evaluation
            else:
                waiting.append(evaluation)
        self.waiting = waiting
        return [*to_buy.values()]

    def _admit(
        self, group: Sequence[Evaluation], otherwise: Result, may_wait: bool = False
    ) -> bool:
        """The second: take as many items as the spending cap allows. The rest get `otherwise`.

        Where prices are only estimates, they wait for the calls in flight to show the real ones.
        """
        self._group, engine = group, self._engine
        if not group or engine.accounts.max_spend is None:
            return bool(group)
        prices, room = self._prices(group), len(group)
        may_wait = may_wait and bool(prices)
        if may_wait and prices and self.function.service.overrun > 1:
            room = int(min(max(engine.accounts.room(self.unit, max(prices)), 0), room))
        admitted, self._reserved = engine.reserve(self.unit, room, prices and prices[:room])
        if otherwise.error and admitted < len(group):  # Part of a retry may find nothing.
            self.account(None)
            admitted = 0
        self._group = group[:admitted]
        if may_wait and (admitted == room or engine.accounts.running[self.unit]):
            self.waiting = [*self.waiting, *group[admitted:]]
        else:
            self.results.update(dict.fromkeys(group[admitted:], otherwise))
        if may_wait and admitted:
            self._running = admitted
            engine.count_running(self.unit, admitted)
        return bool(admitted)

    def _prices(self, group: Sequence[Evaluation]) -> list[Any] | None:
        return [each.prices[self.unit] for each in group] if self.function.price_of else None

    def _finish(self, result: Result, values: Sequence[Any], costs: Sequence[float]) -> None:
        """Hand out the values or the failure, and keep what was bought."""
        group, function, engine = self._group, self.function, self._engine
        if result.error is not None:
            self.results.update(dict.fromkeys(group, result))
            self._note_failure(result.error)
            return
        bought, fault = [], None
        for evaluation, value, cost in zip(group, values, costs, strict=True):
            try:
                if engine.program.is_check(self.unit):
                    outcome_of(value, function, charged=bool(result.charged))
            except Exception as error:
                self.results[evaluation], fault = Result(error=error), error
            else:
                self.results[evaluation] = result if value is result.value else Result(value)
                bought.append((evaluation, value, cost))
        if not bought:
            self._note_failure(fault)
            return
        if function.is_paid:
            engine.program.alerts.note_success(function.name)
        self._write(bought)

    def _note_failure(self, error: Exception | None) -> None:
        if error is not None and self.function.is_paid:
            self._engine.program.alerts.note_failure(self.function.name, error)

    def _write(self, bought: Sequence[Bought]) -> None:
        """The last stage: keep the results, together with what has been spent."""
        engine, failed, self._unwritten = self._engine, self._unwritten or 0.0, None
        if engine.books:
            engine.books.write(self.unit, bought, failed)
        elif bought and engine.cache and self.function.is_cached:
            engine.cache.put(self.unit, bought)


def _may_be_free(result: Result) -> bool:
    """Whether a call raised, without a sign that the service had done the work."""
    error = result.error
    if error is None or result.charged is not None or result.cut_short:
        return False
    return not (isinstance(error, WrongReturn) or may_be_billed(error))


class BatchCall(Call):
    """A batch that fails is retried in halves, to find the bad item.

    Retries that fail use up credit, and items that succeed earn it. So a few bad items are always
    found, while an outage soon exhausts the credit and then adds at most a quarter to the bill.
    """

    def __init__(
        self, engine: Engine, unit: int, evaluations: Sequence[Evaluation], gather: Gather = list
    ) -> None:
        super().__init__(engine, unit, evaluations)
        self._gather = gather
        self._items: list[Any] = []
        self._labels: Any = None
        self._retries: list[tuple[Sequence[Evaluation], Result]] = []
        """Groups to call again, each with the failure that it keeps if that cannot be done."""
        self._is_retry = self._has_started = False
        self._most_credit = _MAX_CREDIT * len(evaluations) + 64

    def next_arguments(self, *, blocks: bool = False) -> list[Any] | None:
        if not self._has_started:
            self._has_started, self._is_retry = True, False
            if self._admit(self._uncached(blocks), REFUSED):
                return self._arguments()
        while self._retries:
            (group, failure), self._is_retry = self._retries.pop(), True
            if self._credit() < len(group):
                self.results.update(dict.fromkeys(group, failure))
            elif self._admit(group, failure):
                return self._arguments()
        self._has_started = False
        return None

    def accept(self, result: Result) -> None:
        group = self._group
        result = listed(result, self._items, self._labels, self._engine.program, self.unit)
        costs = self.account(result)
        can_isolate = self.function.isolate and not isinstance(result.error, WrongReturn)
        if result.error is None:
            self._earn(_EARNED_BY_SUCCESS * len(group))
        elif len(group) > 1 and can_isolate:
            self._earn(len(group) * (-1 if self._is_retry else _EARNED_BY_FAILURE))
            # A search that could not reach a single item would be paid for and find nothing.
            if self._is_retry or self._credit() >= len(group):
                middle = len(group) // 2
                self._retries += [(group[middle:], result), (group[:middle], result)]
                return
        elif self._is_retry:
            self._earn(-1)
        self._finish(result, result.value, costs)

    def _arguments(self) -> list[Any]:
        rows = (evaluation.arguments(self.unit) for evaluation in self._group)
        items, *resources = map(list, zip(*rows, strict=True))
        batch = self._gather(items)
        self._items, self._labels = items.copy(), row_labels(batch)  # The function may sort it.
        return [batch, *resources]

    def _credit(self) -> float:
        initial = min(2 * (self.function.batch or 1), self._most_credit) + 32
        return self._engine.accounts.retry_credit.get(self.unit, initial)

    def _earn(self, credit: float) -> None:
        # Threads may lose each other's updates here, which only blurs a rough limit.
        present = self._credit()
        most = max(self._most_credit, present)
        self._engine.accounts.retry_credit[self.unit] = min(present + credit, most)


def next_pause(seconds: float) -> float:
    """How long to wait before looking again for a result that somebody else is buying."""
    return min(2 * seconds + 0.001, 0.1)
