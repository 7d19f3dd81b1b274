"""`Rule`: an expression, with what has been learned about it."""

import dataclasses
import os
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Iterable,
    Iterator,
    Mapping,
)
from dataclasses import asdict
from functools import partial
from typing import Any, Generic, Literal, Protocol, Self, TypeVar, overload

from askless.api.decider import Decider
from askless.api.joins.join import Join
from askless.api.joins.lists import On
from askless.api.running import is_frame, table_of
from askless.api.strategies import Recipe
from askless.budget.guarantee.terms import Budget
from askless.logic.expression import Expression
from askless.logic.generics import Item
from askless.options import amount
from askless.options import whole as whole_number
from askless.reports.counts import Count
from askless.reports.forecast import Forecast
from askless.reports.joins import JoinReport
from askless.reports.report import Report
from askless.runtime.advice import Adviser
from askless.runtime.checks import Check
from askless.runtime.decision import Decision
from askless.runtime.executors.results import give_answer, give_decision, give_item_if_true
from askless.runtime.features import Feature
from askless.tables.goals.finding import find


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


Given = TypeVar("Given", covariant=True)
Taken = TypeVar("Taken", covariant=True)
T = TypeVar("T")
Frame = TypeVar("Frame", bound=_HasColumns)


class _Fitting(Protocol[Given, Taken]):
    """Items of a type that is `Given`, which must also be of the type that a rule takes."""

    @overload
    def __iter__(self) -> Iterator[Given]: ...
    @overload
    def __iter__(self) -> Iterator[Taken]: ...  # type: ignore[overload-cannot-match]


class _AsyncFitting(Protocol[Given, Taken]):
    @overload
    def __aiter__(self) -> AsyncIterator[Given]: ...
    @overload
    def __aiter__(self) -> AsyncIterator[Taken]: ...  # type: ignore[overload-cannot-match]


class Rule(Decider, Generic[Item]):
    """Gives an expression's answers, and learns the cheapest way to get them as it runs.

    Args:
        expression: Checks combined with `&`, `|`, `~` and `at_least`.
        features: What a stand-in may learn from: a field's name, a function of the item, a
            resource, or a list of those. Each gives text, a number, a vector or a mapping of them.
            With an error budget, the default is the fields of a judge's prompt. `[]` gives none.
        strategy: How to choose what to ask. `"written"` switches all cleverness off.
        on_error: What a failure that matters does: `"raise"`, or give an `"unknown"` answer.
        price_per_second: Converts measured time when some checks have prices. 0.00001 by default.
        max_spend: A cap on all that it spends. A call that would pass it is not made.
        on_cap: What an item that needs such a call does: `"raise"`, or get an `"unknown"` answer.
        max_error: The share of the answers so far that may differ from the exact ones. Alone, it
            also holds the mistakes to half the count of the rarer answer.
        min_precision: The least share of true answers that must be right.
        min_recall: The least share of truly true items that must be answered true. 0 sets none,
            and leaves `max_error` as the only limit.
        confidence: The probability that those limits hold, at every point of the stream.
        seed: With a price on everything, runs with one seed are identical.
        cache: A file in which to keep paid results, so that none is bought twice.

    >>> from askless import check
    >>> short = check(lambda word: len(word) < 6, name="short", cost=1)
    >>> rule = Rule(check(str.istitle, cost=10) & short)
    >>> list(rule.filter(["Paris", "Copenhagen", "rome"]))
    ['Paris']
    >>> rule.report().order
    ['short', 'istitle']
    """

    _adviser: Adviser | None = None
    _joined: JoinReport | None = None

    def __init__(
        self,
        expression: Expression[Item],
        *,
        features: Feature | Iterable[Feature] | None = None,
        strategy: str | Recipe = "adaptive",
        on_error: Literal["raise", "unknown"] = "raise",
        price_per_second: float | None = None,
        max_spend: float | None = None,
        on_cap: Literal["raise", "unknown"] = "raise",
        max_error: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        confidence: float = 0.95,
        seed: int | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(expression, Expression):
            raise TypeError(
                f"Rule takes checks combined with &, | and ~, not {expression!r}. "
                "Wrap a function with askless.check, and read text with askless.parse."
            )
        budget = Budget(max_error, min_precision, min_recall, confidence)
        options = {
            "features": features,
            "strategy": strategy,
            "on_error": on_error,
            "price_per_second": price_per_second,
            "max_spend": max_spend,
            "on_cap": on_cap,
            "seed": seed,
            "cache": cache,
        }
        self._set_up(expression, budget, options | asdict(budget))

    @property
    def expression(self) -> Expression[Item]:
        return self._program.formula.expression

    @property
    def checks(self) -> tuple[Check, ...]:
        """Every check once, guards included, in written order."""
        return tuple(self._program.checks)

    def __call__(self, item: Item) -> bool:
        """Whether the answer is true. An unknown answer is not, as in SQL's `WHERE`."""
        return self._rows.is_true(item)

    def decide(self, item: Item, known: Mapping[str, Any] | None = None) -> Decision:
        """Decide one item.

        Args:
            item: What the checks are called with.
            known: Results that were already paid for, by the name of their check or resource.

        Returns:
            The answer, why it holds, and what it cost.

        >>> from askless import check
        >>> Rule(check(str.isalpha) | check(str.isdigit)).decide("7", {"isalpha": False}).because
        {'isdigit': True}
        """
        return self._rows.finish(self._engine.open(item, known)).decision()

    def next(self, item: Item, known: Mapping[str, Any] | None = None) -> Decision:
        """Say what to buy next for an item. It calls no check, and counts nothing.

        Args:
            item: The case. For a learned rule, it holds the columns that have been bought.
            known: Results that have been bought, by the name of their check or resource.

        Returns:
            A decision with the answer, if what is known settles it. Otherwise its `next` is the
            check to ask or the column to buy, and `expected_cost` is what is still to be paid.

        >>> from askless import check
        >>> rule = Rule(check(str.isalpha, cost=5) | check(str.isdigit, cost=1))
        >>> rule.next("7").next, rule.next("7", {"isdigit": True}).value
        ('isdigit', True)
        """
        self._engine.collect()
        if not self._adviser or not self._adviser.is_current(self._engine):
            self._adviser = Adviser(self._engine)
        return self._adviser.advise(item, known or {})

    def decisions(
        self,
        items: Iterable[Item] | _HasColumns,
        *,
        whole: bool = False,
        concurrency: int | None = None,
    ) -> Iterator[Decision]:
        """A decision for each item or row of a dataframe, in order. See `map` for the options."""
        return self._runner.decisions(items, whole, concurrency)

    def map(
        self, items: Iterable[Item], *, whole: bool = False, concurrency: int | None = None
    ) -> Iterator[bool | None]:
        """Each item's answer, lazily and in order, with `None` for unknown.

        If a failure is raised and caught, the iterator goes on with the next item.

        Args:
            items: Any iterable. With batch checks, it is read some way ahead.
            whole: All the items are at hand, so the rule may take them in any order, and saves
                more. An error budget then holds for these items together, not for each prefix.
            concurrency: Run up to this many calls at once. Async checks need it.

        >>> from askless import check
        >>> list(Rule(check(str.isdigit)).map(["7", "seven"]))
        [True, False]
        """
        return self._runner.map(items, whole, concurrency)

    @overload
    def filter(
        self, items: Frame, *, whole: bool = ..., concurrency: int | None = ...
    ) -> Frame: ...
    @overload
    def filter(
        self, items: _Fitting[T, Item], *, whole: bool = ..., concurrency: int | None = ...
    ) -> Iterator[T]: ...
    def filter(self, items: Any, *, whole: bool = False, concurrency: int | None = None) -> Any:
        """The items whose answer is true, lazily and in order, or such rows of a dataframe.

        See `map` for the options.
        """
        return self._runner.filter(items, whole, concurrency)

    def mask(self, frame: Any, *, whole: bool = False, concurrency: int | None = None) -> Any:
        """Whether each row's answer is true, as a column of the dataframe's own library.

        See `map` for the options.
        """
        return self._runner.mask(frame, whole, concurrency)

    async def adecide(
        self, item: Item, known: Mapping[str, Any] | None = None, *, deadline: float | None = None
    ) -> Decision:
        """`decide` on an event loop. Concurrent calls share batches.

        Args:
            item: What the checks are called with.
            known: Results that were already paid for, by name.
            deadline: In seconds. Checks run side by side where asking in turn would be too slow,
                and the answer is unknown if time runs out.
        """
        seconds = None if deadline is None else amount(deadline, "deadline")
        evaluation = self._engine.open(item, known)
        return (await self._runner.tasks.finish(evaluation, seconds)).decision()

    def adecisions(
        self,
        items: Iterable[Item] | AsyncIterable[Item],
        *,
        concurrency: int = 16,
        whole: bool = False,
    ) -> AsyncGenerator[Decision]:
        """`decisions` for any iterable or async iterable, with `concurrency` calls at most."""
        return self._runner.async_results(items, give_decision, whole, concurrency)

    def amap(
        self,
        items: Iterable[Item] | AsyncIterable[Item],
        *,
        concurrency: int = 16,
        whole: bool = False,
    ) -> AsyncGenerator[bool | None]:
        """The async twin of `map`."""
        return self._runner.async_results(items, give_answer, whole, concurrency)

    def afilter(
        self,
        items: _Fitting[T, Item] | _AsyncFitting[T, Item],
        *,
        concurrency: int = 16,
        whole: bool = False,
    ) -> AsyncGenerator[T]:
        """The async twin of `filter`."""
        return self._runner.async_results(items, give_item_if_true, whole, concurrency)

    def count(self, items: Any, within: float = 0.01, *, concurrency: int | None = None) -> Count:
        """How many items are true, from a sample. The error budget plays no part.

        Args:
            items: A list, any other iterable, or a dataframe.
            within: Half the width of the interval, at most, as a share of the items.
            concurrency: Run up to this many calls at once.
        """
        return self._count(items, within, concurrency, lambda counts: counts[True])

    def find(self, items: Any, n: int, *, concurrency: int | None = None) -> Any:
        """Any `n` items that are confirmed true, or all that there are, for few calls.

        Returns:
            A list of them in their order, or those rows of a dataframe.
        """
        self._refuse_queue("A search")
        places, buyer = self._pursue(partial(find, whole_number(n, "n")), items, concurrency)
        found = buyer.items.take(places)
        found = table_of(items)[1](found) if is_frame(items) else found
        return self._unless_capped(found, buyer, is_short=len(places) < n)

    def join(
        self,
        left: Any,
        right: Any,
        on: On = str,
        *,
        all_pairs: bool = False,
        concurrency: int | None = None,
    ) -> Any:
        """The pairs, one row from each list, for which the rule is true.

        Checks get `{"left": ..., "right": ...}`. Only rows that are alike are candidates, and
        `min_recall` and `min_precision` cover those. With neither, every candidate is asked.

        Args:
            left, right: Lists or dataframes.
            on: What to compare, as text or as embeddings: a field's name, a function of a row, a
                resource, a list of those, or a mapping from the left's fields to the right's.
            all_pairs: Make every pair a candidate, so that the limits cover them all.

        Returns:
            A list of pairs or, for two dataframes, the rows side by side. A column of the right
            whose name is taken gets the suffix `_right`.
        """
        if right is None:
            raise TypeError("join takes two lists. To join one with itself, use duplicates.")
        return Join(self, left, right, on, concurrency).run(all_pairs=all_pairs)

    def duplicates(
        self, items: Any, on: On = str, *, all_pairs: bool = False, concurrency: int | None = None
    ) -> Any:
        """`join`, within one list. Each pair comes once, with the earlier row on the left."""
        return Join(self, items, None, on, concurrency).run(all_pairs=all_pairs)

    def estimate(
        self,
        items: Any,
        right: Any = None,
        on: On | None = None,
        *,
        all_pairs: bool = False,
        concurrency: int | None = None,
    ) -> Forecast:
        """Forecast the calls and the cost of a whole table, from a pilot that the run will reuse.

        The pilot is a tenth of the items, and at most 1,000 answers or a fifth of what the cap
        has left. With `right` it forecasts a join, and with `on` alone a list's duplicates.
        """
        if right is None and on is None:
            return super().estimate(items, concurrency=concurrency)
        return Join(self, items, right, on or str, concurrency).estimate(all_pairs=all_pairs)

    def report(self) -> Report:
        """What has been asked, spent and saved so far."""
        return dataclasses.replace(super().report(), join=self._joined)

    def replace(self, **options: Any) -> Self:
        """A rule for the same expression with some options changed, and nothing learned yet."""
        return type(self)(self.expression, **self._options | options)

    def __repr__(self) -> str:
        return f"<Rule {self.expression}>"

    def __str__(self) -> str:
        return str(self.expression)


_unpickle = Rule._unpickle  # Stored estimators name it.
