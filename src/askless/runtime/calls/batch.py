"""One batch's results, with a bad item isolated by halving the batch.

Retries that fail use up credit, and items that succeed earn it. So a few bad items are always
found, while an outage soon exhausts the credit and then adds at most a quarter to the bill.
"""

from collections.abc import Callable, Sequence
from typing import Any

from askless.errors import InputError
from askless.runtime.calls.columns import are_awaitable, values_of
from askless.runtime.calls.invoke import Result
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case

Gather = Callable[[list[Any]], Any]
"""Turns a list of items into the first argument of a batch function."""

_EARNED_BY_SUCCESS = 8.0
_EARNED_BY_FAILURE = 0.25
_MOST_CREDIT = 4.0  # in batches


class Batch:
    """Call the unit with `arguments()` and `accept` each result, for as long as it is `pending`."""

    def __init__(self, core: Core, unit: int, cases: Sequence[Case], gather: Gather = list) -> None:
        self._core, self._unit, self._gather = core, unit, gather
        self._groups: list[tuple[Sequence[Case], Result | None]] = [(cases, None)]
        self._most_credit = _MOST_CREDIT * len(cases) + 64
        self.results: dict[Case, Result] = {}

    @property
    def pending(self) -> bool:
        """Whether there is a call to make. A retry that cannot be afforded keeps its failure."""
        while self._groups:
            cases, failure = self._groups[-1]
            if failure is None or self._may_retry(cases):
                return True
            self.results.update(dict.fromkeys(self._groups.pop()[0], failure))
        return False

    def arguments(self) -> list[Any]:
        rows = (case.arguments(self._unit) for case in self._groups[-1][0])
        items, *resources = map(list, zip(*rows, strict=True))
        return [self._gather(items), *resources]

    def pay(self, result: Result) -> Result:
        """Share a call's cost among its items, and return one item's share."""
        cases = self._groups[-1][0]
        share = result.share(len(cases))
        self._core.pay_together(cases, self._unit, share)
        return share

    def accept(self, result: Result) -> None:
        result = self._listed(result)
        share = self.pay(result)
        cases, retried = self._groups.pop()
        unit = self._core.program.units[self._unit]
        if result.error is None:
            self._earn(_EARNED_BY_SUCCESS * len(cases))
            for case, value in zip(cases, result.value, strict=True):
                self.results[case] = share._replace(value=value)
        elif len(cases) == 1 or not unit.isolate or isinstance(result.error, _WrongShape):
            self._earn(-1 if retried else 0)
            self.results.update(dict.fromkeys(cases, share))
        else:
            self._earn(len(cases) * (-1 if retried else _EARNED_BY_FAILURE))
            middle = len(cases) // 2
            self._groups += [(cases[middle:], share), (cases[:middle], share)]
            # A search that could not reach a single item would be paid for and find nothing.
            if not retried and self._credit() < len(cases):
                self._groups.clear()
                self.results.update(dict.fromkeys(cases, share))

    def _listed(self, result: Result) -> Result:
        """The result with a list of the right length as its value, or with an error."""
        if result.error is not None:
            return result
        program, wanted = self._core.program, len(self._groups[-1][0])
        try:
            values = values_of(result.value, nulls_unknown=program.is_check(self._unit))
        except Exception as error:  # A generator does its work only now.
            return result._replace(error=error)
        if values is not None and are_awaitable(values):
            message = f"The {program.describe(self._unit)} returned awaitables. Await them first."
            return result._replace(error=_WrongShape(message))
        if values is not None and len(values) == wanted:
            return result._replace(value=values)
        got = f"a {type(result.value).__name__}" if values is None else f"{len(values)} results"
        message = f"The {program.describe(self._unit)} returned {got} for a batch of {wanted}."
        return result._replace(error=_WrongShape(f"{message} Return one result for each item."))

    def _may_retry(self, cases: Sequence[Case]) -> bool:
        return self._credit() >= len(cases) and self._core.reserve(cases, self._unit)

    def _credit(self) -> float:
        size = self._core.program.units[self._unit].batch or 1
        return self._core.retry_credit.setdefault(self._unit, min(2 * size, self._most_credit) + 32)

    def _earn(self, credit: float) -> None:
        with self._core.lock:
            most = max(self._most_credit, self._credit())
            self._core.retry_credit[self._unit] = min(self._credit() + credit, most)


class _WrongShape(InputError):
    """A fault of the function and not of an item, so no retry would help."""
