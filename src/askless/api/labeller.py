"""`Labeller`: one costly question whose answer is a label, with what has been learned about it."""

import dataclasses
import os
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Self

from askless.api.decider import Decider
from askless.api.running import is_frame
from askless.budget.guarantee.terms import Budget
from askless.errors import InputError, SpendingCapError
from askless.logic.expression import Expression
from askless.options import amount, within
from askless.reports.counts import Count, LabelCounts
from askless.reports.report import Report
from askless.reports.wording import label_text
from askless.runtime.checks import Unit
from askless.runtime.decision import Decision
from askless.runtime.executors.results import give_answer, give_decision
from askless.runtime.features import Feature
from askless.runtime.labels import plain_label, question_from
from askless.tables.questions import LabelQuestion, LabelTerms


class Labeller(Decider):
    """Gives each item of a table a label, and asks about only some of them.

    Args:
        ask: A resource or a function of the item. It gives text, a number, a set of tags, or
            `None` if it cannot tell. A set is one answer, and comes back as a `frozenset`.
        max_error: The share of the labels that may differ from those that `ask` would give.
            Without it, every label is exact.
        tolerance: By how much a number may differ before that counts as a mistake.
        min_recall: For some labels, the least share of their items that must get them, as in
            `{"fraud": 0.9}`. No item gets such a label unasked.
        choices: All the labels, if they are known. A misspelling is then found before any call.
        features, on_error, price_per_second, max_spend, on_cap, confidence, seed, cache: As for
            `Rule`.

    >>> list(Labeller(len).map(["tea", "coffee", "tea"]))
    [3, 6, 3]
    """

    def __init__(
        self,
        ask: Callable[..., Any],
        *,
        max_error: float | None = None,
        tolerance: float | None = None,
        min_recall: Mapping[Any, float] | None = None,
        choices: Iterable[Any] | None = None,
        features: Feature | Iterable[Feature] | None = None,
        on_error: Literal["raise", "unknown"] = "raise",
        price_per_second: float | None = None,
        max_spend: float | None = None,
        on_cap: Literal["raise", "unknown"] = "raise",
        confidence: float = 0.95,
        seed: int | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        if not callable(ask) or (isinstance(ask, Expression) and not isinstance(ask, Unit)):
            raise TypeError(f"Labeller takes a resource or a function of the item, not {ask!r}.")
        if isinstance(choices, str):
            raise TypeError(f"choices is a list of labels, not the text {choices!r}.")
        self._ask, question = ask, question_from(ask)
        choices = None if choices is None else tuple(choices)
        budget = Budget(0 if max_error is None else max_error, None, 0, confidence)
        self._terms = LabelTerms(
            question.name,
            budget.max_error or 0,
            None if tolerance is None else amount(tolerance, "tolerance"),
            _recalls(min_recall, max_error),
            confidence,
            tuple(map(plain_label, choices or getattr(question.function, "askless_choices", ()))),
        )
        options = {
            "max_error": max_error,
            "tolerance": tolerance,
            "min_recall": min_recall,
            "choices": choices,
            "features": features,
            "on_error": on_error,
            "price_per_second": price_per_second,
            "max_spend": max_spend,
            "on_cap": on_cap,
            "confidence": confidence,
            "seed": seed,
            "cache": cache,
        }
        self._set_up(question, budget, options)

    def __call__(self, item: Any) -> Any:
        """One item's exact label."""
        return self.decide(item).value

    def decide(self, item: Any) -> Decision:
        """One item's exact label, and what it cost."""
        return self._rows.finish(self._engine.open(item)).decision()

    async def adecide(self, item: Any) -> Decision:
        """`decide` on an event loop."""
        return (await self._runner.tasks.finish(self._engine.open(item), None)).decision()

    def map(self, items: Any, *, whole: bool = True, concurrency: int | None = None) -> Any:
        """Each item's label in order, with `None` for unknown. A dataframe gives a column.

        Args:
            items: A list, any other iterable, or a dataframe.
            whole: With false, the items are a stream, and every label is bought.
            concurrency: Run up to this many calls at once. 16 for an async function.
        """
        if not is_frame(items):
            return self._runner.map(items, whole, self._runner.concurrency(concurrency))
        from askless.runtime.executors.frames import column_like

        labels: list[Any] = []
        try:
            labels += (e.value for e in self.decisions(items, whole=whole, concurrency=concurrency))
        except SpendingCapError as error:
            error.partial = column_like(
                items, "label", labels + [None] * (len(items) - len(labels))
            )
            raise
        return column_like(items, "label", labels)

    def decisions(
        self, items: Any, *, whole: bool = True, concurrency: int | None = None
    ) -> Iterator[Decision]:
        """A decision for each item or row of a dataframe, whose `value` is its label."""
        return self._runner.decisions(items, whole, self._runner.concurrency(concurrency))

    def amap(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        *,
        concurrency: int = 16,
        whole: bool = True,
    ) -> AsyncGenerator[Any]:
        """The async twin of `map`."""
        return self._runner.async_results(items, give_answer, whole, concurrency)

    def adecisions(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        *,
        concurrency: int = 16,
        whole: bool = True,
    ) -> AsyncGenerator[Decision]:
        """The async twin of `decisions`."""
        return self._runner.async_results(items, give_decision, whole, concurrency)

    def count(
        self, items: Any, within: float = 0.01, *, concurrency: int | None = None
    ) -> LabelCounts:
        """`Rule.count` for each label that it meets, as a mapping."""

        def commonest_first(counts: dict[Any, Count]) -> LabelCounts:
            return LabelCounts(sorted(counts.items(), key=lambda pair: -pair[1].estimate))

        return self._count(items, within, concurrency, commonest_first)

    def report(self) -> Report:
        """What has been asked, spent and saved so far, and how each label has fared."""
        report = super().report()
        assert report.budget is not None
        recalls = {label_text(label): share for label, share in self._terms.recalls.items()}
        budget = dataclasses.replace(report.budget, min_recall=None, recalls=recalls)
        return dataclasses.replace(report, budget=budget if self._has_limits else None)

    def replace(self, **options: Any) -> Self:
        """A labeller for the same question with some options changed, and nothing learned yet."""
        for name in options.keys() - self._options.keys():
            raise InputError(f"A labeller has no {name}. Leave it out.")
        return type(self)(self._ask, **self._options | options)

    def __repr__(self) -> str:
        return f"<Labeller {self}>"

    def __str__(self) -> str:
        return self._terms.name

    @property
    def _has_limits(self) -> bool:
        return self._options["max_error"] is not None

    def _question(self) -> LabelQuestion:
        return LabelQuestion(self._terms)


def _recalls(given: object, max_error: float | None) -> dict[Any, float]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(
            f'A labeller\'s min_recall names labels, as in {{"fraud": 0.9}}, not {given!r}.'
        )
    if max_error is None:
        raise InputError("min_recall protects some labels. Give max_error too, for all of them.")
    shares = {plain_label(a): within(n, f"The min_recall of {a!r}") for a, n in given.items()}
    return {label: share for label, share in shares.items() if share}
