"""What a rule and a labeller share: their options, their engine, and the goals on a table."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from msgspec import structs

from askless.api.pickling import dump_functions, load_functions
from askless.api.reporting import report_on
from askless.api.running import Runner
from askless.api.strategies import resolve
from askless.budget.guarantee.auditor import Auditor, LedgerSummary
from askless.budget.guarantee.ledger import coins_from
from askless.budget.guarantee.terms import Budget
from askless.errors import InputError
from askless.files.saved import read_saved, write_saved
from askless.logic.expression import Expression
from askless.options import amount, within
from askless.options import whole as whole_number
from askless.reports.counts import Count
from askless.reports.forecast import Forecast
from askless.reports.report import Report
from askless.reports.views import View
from askless.runtime.cache import DEFAULT_CACHE, ResultCache
from askless.runtime.costs.accounts import SharedCap
from askless.runtime.costs.counters import archived, total
from askless.runtime.decision import Decision
from askless.runtime.engine import Engine, cap_copy_error
from askless.runtime.features import Feature, listed_features, suggested_features
from askless.runtime.program import Program
from askless.runtime.state import State
from askless.tables.buying import Buyer
from askless.tables.goals import counting
from askless.tables.goals.estimating import estimate
from askless.tables.questions import Question
from askless.tables.session import Goal
from askless.tables.table import Status

if TYPE_CHECKING:
    from askless.api.model import Model

Result = TypeVar("Result")

_USUAL_ERROR = 0.05


class Decider(ABC):
    _spent_aside = 0.0
    """On features and embeddings that served one goal, and that the rule itself does not have."""

    def _set_up(self, expression: Expression, budget: Budget, options: dict[str, Any]) -> None:
        """`options` are the constructor's arguments, as `replace` passes them again."""
        for name in ("on_error", "on_cap"):
            if options[name] not in ("raise", "unknown"):
                raise InputError(f'{name} must be "raise" or "unknown", not {options[name]!r}.')
        for name in ("price_per_second", "max_spend"):
            options[name] = None if options[name] is None else amount(options[name], name)
        cache, features = options["cache"], options["features"]
        if not (cache is None or (isinstance(cache, str | os.PathLike) and os.fspath(cache))):
            raise TypeError(f'cache is the name of a file, such as "paid.db", not {cache!r}.')
        if options["seed"] is not None:
            whole_number(options["seed"], "seed", least=0)
        options["features"] = None if features is None else listed_features(features)
        self._budget, self._options = budget, options
        self._program = Program(expression, options["features"] or ())
        if features is None and budget.terms and (own := suggested_features(self._program.units)):
            self._program = Program(expression, own)
        cache = cache or (DEFAULT_CACHE if self._program.is_queued else None)
        options["cache"] = cache and Path(cache).expanduser().absolute()
        self._cache = ResultCache(options["cache"], self._program) if cache else None
        self._start(coins_from(options["seed"], 0))

    @property
    def features(self) -> tuple[Feature, ...]:
        return self._program.features

    @property
    def on_error(self) -> str:
        return str(self._options["on_error"])

    @property
    def on_cap(self) -> str:
        return str(self._options["on_cap"])

    @property
    def price_per_second(self) -> float | None:
        price: float | None = self._options["price_per_second"]
        return price

    @property
    def max_spend(self) -> float | None:
        cap: float | None = self._options["max_spend"]
        return cap

    @property
    def is_async(self) -> bool:
        """Whether some check or resource is async, so that only the async twins can run it."""
        return self._program.async_unit is not None

    @abstractmethod
    def decisions(
        self, items: Any, *, whole: bool = False, concurrency: int | None = None
    ) -> Iterator[Decision]: ...

    @abstractmethod
    def map(self, items: Any, *, whole: bool = False, concurrency: int | None = None) -> Any: ...

    @abstractmethod
    def count(
        self, items: Any, within: float = 0.01, *, concurrency: int | None = None
    ) -> View: ...

    def estimate(self, items: Any, *, concurrency: int | None = None) -> Forecast:
        """Forecast the calls and the cost of a whole table, from a pilot that the run will reuse.

        The pilot is a tenth of the items, and at most 1,000 answers or a fifth of what the cap
        has left.

        Args:
            items: A list, any other iterable, or a dataframe.
            concurrency: Run up to this many calls at once.
        """
        return self._pursue(partial(estimate, self._has_limits), items, concurrency)[0]

    def model(self) -> "Model":
        """The stand-in alone, fitted to the exact answers of the table that had the most.

        A random sample of that table is left out, to measure its agreement. No check is called,
        but features are computed again for the items that it learns from.
        """
        from askless.api.model import frozen

        lesson = self._runner.keepsakes.lesson
        return frozen(
            self._engine, lesson and self._runner.export(lesson), lesson.items if lesson else ()
        )

    def report(self) -> Report:
        """What has been asked, spent and saved so far."""
        report = report_on(self._engine)
        retired = max(round(report.spent_on_earlier_versions - self._spent_aside, 12), 0.0)
        return dataclasses.replace(
            report, spent_on_earlier_versions=retired, spent_aside=self._spent_aside
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been learned and counted, as JSON. The checks themselves are not saved."""
        save_state(self._engine.state(), Path(path))

    def load(self, path: str | os.PathLike[str]) -> Self:
        """Take what a saved copy learned and spent. An error budget starts afresh.

        Checks are matched by name and version.
        """
        state = read_saved(Path(path), State)
        try:
            self._continue(state, self._engine.accounts.shared)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return self

    def merge(self, other: "Decider") -> Self:
        """Add what a copy has learned and counted, in place. Shared history counts once."""
        if not isinstance(other, Decider):
            raise TypeError(
                f"merge takes a {type(self).__name__}, not {other!r}. For a file, use load."
            )
        self._engine.absorb(other._engine.state())
        return self

    @abstractmethod
    def replace(self, **options: Any) -> Self: ...

    def __copy__(self) -> Self:
        """It draws on the same cap, has fresh coins, and has earned no budget."""
        return self._copy(keeps_seed=False)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        if self.max_spend is not None:
            raise cap_copy_error()
        # Features that were given travel with the expression. A subclass may take other arguments.
        options = self._options | {"features": self._options["features"] and ()}
        kind: Any = next(each for each in type(self).__mro__ if Decider in each.__bases__)
        return kind._unpickle, (dump_functions(self._program), options, self._engine.state())

    @classmethod
    def _unpickle(cls, functions: bytes, options: dict[str, Any], state: State) -> Self:
        expression, features = load_functions(functions)
        if options.get("features") is not None:
            options["features"] = features
        return cls._restored(expression, options, state)

    @classmethod
    def _restored(cls, expression: Expression, options: Mapping[str, Any], state: State) -> Self:
        """It has fresh coins, and has earned no budget."""
        decider = cls(expression, **options)  # type: ignore[call-arg]
        decider._start(coins_from(None), state)
        return decider

    def _copy(self, *, keeps_seed: bool, **options: Any) -> Self:
        """It draws on the same cap, and knows what this does but has earned no budget."""
        copy, state, shared = (
            self.replace(**options),
            self._engine.state(),
            self._engine.accounts.shared,
        )
        if keeps_seed:
            copy._continue(state, shared)
        else:
            copy._start(coins_from(None), state, shared)
        return copy

    @property
    def _has_limits(self) -> bool:
        return bool(self._budget.terms)

    def _question(self) -> Question:
        return Question(self._budget)

    def _count(
        self,
        items: Any,
        share: float,
        concurrency: int | None,
        shape: Callable[[dict[Any, Count]], Result],
    ) -> Result:
        """`shape` makes the result from a count for each answer."""
        self._refuse_queue("A count")
        goal = partial(counting.count, within(share, "within", 0, 0.5))
        intervals, buyer = self._pursue(goal, items, concurrency)
        size = len(buyer.items)
        counts = {a: Count(*each, size, self._budget.confidence) for a, each in intervals.items()}
        is_wide = any(each.high - each.low > 2 * share * size for each in counts.values())
        return self._unless_capped(shape(counts), buyer, is_short=is_wide)

    def _refuse_queue(self, goal: str) -> None:
        if self._program.is_queued:
            raise InputError(
                f"{goal} takes dozens of rounds, each a day in a queue. Drop batch_api."
            )

    def _unless_capped(self, result: Result, buyer: Buyer, *, is_short: bool) -> Result:
        """The result of a goal, unless it is short of it for want of money."""
        is_spent = buyer.table.has(Status.OPEN) and buyer.engine.accounts.left < buyer.stops.dearest
        if is_short and (is_spent or buyer.table.has(Status.CAPPED)):
            if self._engine.stops_at_cap:
                raise self._engine.cap_error(partial=result)
            self._engine.warn_of_cap()
        return result

    def _pursue(
        self, goal: Goal[Result], items: Any, concurrency: int | None
    ) -> tuple[Result, Buyer]:
        """With no budget there is no stand-in for it, so a copy that has one does the work."""
        if self._budget.terms:
            return self._runner.pursue(goal, items, concurrency)
        limits = {"max_error": _USUAL_ERROR, "min_recall": None, "min_precision": None}
        with self._working_copy(**limits) as copy:
            return copy._runner.pursue(goal, items, concurrency)

    @contextmanager
    def _working_copy(self, **options: Any) -> Iterator[Self]:
        """One with other options, whose spending, results and counts come back to this."""
        copy, keepsakes = self._copy(keeps_seed=True, **options), self._runner.keepsakes
        copy._runner.keepsakes, lesson = keepsakes, keepsakes.lesson
        try:
            yield copy
        finally:
            ledgers = [each for job in copy._engine.summary().ledgers[1:] for each in job]
            self._take_in(copy._engine.state(), ledgers)
            keepsakes.lesson = lesson

    def _take_in(self, state: State, ledgers: Sequence[LedgerSummary] = ()) -> None:
        """The engine takes spending on what it does not have for that of retired checks."""
        before = self._engine.retired_cost()
        self._engine.absorb(state, ledgers=ledgers)
        self._spent_aside += self._engine.retired_cost() - before

    def _continue(self, state: State, shared: SharedCap) -> None:
        """A new ledger must not replay the coins that shaped a state."""
        self._start(
            coins_from(self._options["seed"], total(state.tallies.values()).items), state, shared
        )

    def _start(
        self, coins: bytes, state: State | None = None, shared: SharedCap | None = None
    ) -> None:
        self._engine = self._new_engine(coins, state, shared)
        self._runner = Runner(self._engine, self._question)
        self._rows = self._runner.rows

    def _new_engine(
        self, coins: bytes, state: State | None, shared: SharedCap | None = None
    ) -> Engine:
        """An engine that starts from a state, with a ledger that has earned nothing."""
        auditor, seed = None, self._options["seed"]
        if self._budget.terms:
            cached = self._cache.store.holdings() if self._cache and seed is not None else []
            auditor = Auditor(self._program.formula, self._budget, coins, cached)
        name, make_strategy = resolve(self._options.get("strategy", "adaptive"), seed)
        engine = Engine(
            self._program,
            make_strategy,
            strategy_name=name,
            raises=self.on_error == "raise",
            raises_at_cap=self.on_cap == "raise",
            price_per_second=self.price_per_second,
            max_spend=self.max_spend,
            auditor=auditor,
            seed=seed,
            cache=self._cache,
            shared=shared,
        )
        if state:
            engine.absorb(state)
        return engine


def save_state(state: State, path: Path) -> None:
    write_saved(path, structs.replace(state, tallies=archived(state.tallies)))
