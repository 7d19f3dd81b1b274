"""One function's work for some items: the stages that sync and async callers share."""

from collections.abc import Callable, Sequence
from typing import Any

from askless.runtime.calls.invoke import REFUSED, Result
from askless.runtime.calls.values import WrongShape, listed
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation

Gather = Callable[[list[Any]], Any]
"""Turns a list of items into the first argument of a batch function."""

_EARNED_BY_SUCCESS = 8.0
_EARNED_BY_FAILURE = 0.25
_MAX_CREDIT = 4.0  # in batches


class Call:
    """Invoke the function with `next_arguments()` and `accept` the result, until there are none.

    `results` then has each item's result. Always end with `close`.
    """

    __slots__ = ("_engine", "_group", "_reserved", "function", "results", "unit")

    def __init__(self, engine: Engine, unit: int, evaluations: Sequence[Evaluation]) -> None:
        self._engine, self.unit, self._group = engine, unit, evaluations
        self.function = engine.program.units[unit]
        self._reserved = 0.0
        self.results: dict[Evaluation, Result] = {}

    def next_arguments(self) -> list[Any] | None:
        if self.results or not self._admit(self._group, REFUSED):
            return None
        return self._group[0].arguments(self.unit)

    def accept(self, result: Result) -> None:
        self.account(result)
        self.results[self._group[0]] = result

    def account(self, result: Result | None) -> None:
        """Record what the call cost, and share that among its items."""
        each = self._engine.record(self.unit, result, len(self._group), self._reserved)
        self._reserved = 0.0
        for evaluation in self._group:
            evaluation.cost += each
            if self.unit < evaluation.program.rule_units:
                evaluation.rule_cost += each

    def close(self) -> None:
        """Give back what is reserved, if the call was interrupted before it started."""
        if self._reserved:
            self.account(None)

    def _admit(self, group: Sequence[Evaluation], otherwise: Result) -> bool:
        """Take as many items as the spending cap allows. The others get another result."""
        self._group = group
        if self._engine.accounts.max_spend is not None:
            admitted, self._reserved = self._engine.reserve(self.unit, len(group))
            if otherwise.error and admitted < len(group):  # Part of a retry may find nothing.
                self.close()
                admitted = 0
            self._group = group[:admitted]
            self.results.update(dict.fromkeys(group[admitted:], otherwise))
        return bool(self._group)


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
        self._waiting: list[tuple[Sequence[Evaluation], Result]] = [(evaluations, REFUSED)]
        """Groups still to be called, each with the result that it gets if it cannot be."""
        self._is_retry = False
        self._most_credit = _MAX_CREDIT * len(evaluations) + 64

    def next_arguments(self) -> list[Any] | None:
        while self._waiting:
            group, otherwise = self._waiting.pop()
            self._is_retry = otherwise is not REFUSED
            if self._is_retry and self._credit() < len(group):
                self.results.update(dict.fromkeys(group, otherwise))
            elif self._admit(group, otherwise):
                rows = (evaluation.arguments(self.unit) for evaluation in self._group)
                items, *resources = map(list, zip(*rows, strict=True))
                return [self._gather(items), *resources]
        return None

    def accept(self, result: Result) -> None:
        group, program = self._group, self._engine.program
        result = listed(result, len(group), program, self.unit)
        self.account(result)
        if result.error is None:
            self._earn(_EARNED_BY_SUCCESS * len(group))
            for evaluation, value in zip(group, result.value, strict=True):
                self.results[evaluation] = Result(value)
            return
        can_isolate = self.function.isolate and not isinstance(result.error, WrongShape)
        if len(group) > 1 and can_isolate:
            self._earn(len(group) * (-1 if self._is_retry else _EARNED_BY_FAILURE))
            # A search that could not reach a single item would be paid for and find nothing.
            if self._is_retry or self._credit() >= len(group):
                middle = len(group) // 2
                self._waiting += [(group[middle:], result), (group[:middle], result)]
                return
        elif self._is_retry:
            self._earn(-1)
        self.results.update(dict.fromkeys(group, result))

    def _credit(self) -> float:
        initial = min(2 * (self.function.batch or 1), self._most_credit) + 32
        return self._engine.accounts.retry_credit.get(self.unit, initial)

    def _earn(self, credit: float) -> None:
        # Threads may lose each other's updates here, which only blurs a rough limit.
        present = self._credit()
        most = max(self._most_credit, present)
        self._engine.accounts.retry_credit[self.unit] = min(present + credit, most)
