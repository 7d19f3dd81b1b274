"""`Rule`: an expression, with what has been learned about it."""

import os
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar, overload

from askless.api.pickling import dump_expression, load_expression
from askless.api.reporting import report_on
from askless.api.strategies import Recipe, resolve
from askless.budget.controller import Governor
from askless.budget.ledger import coins_from
from askless.budget.terms import Budget
from askless.errors import InputError
from askless.files.saved import read_saved, write_saved
from askless.logic.expression import Expression
from askless.options import amount, whole
from askless.reports.report import Report
from askless.runtime import persistence as memory
from askless.runtime.calls.pipeline import require_sync
from askless.runtime.checks import Check
from askless.runtime.costs.counters import archived, total
from askless.runtime.decision import Decision
from askless.runtime.engine import Core
from askless.runtime.evaluation import Case
from askless.runtime.executors.batches import Batches
from askless.runtime.executors.codegen import Mode
from askless.runtime.executors.rows import Rows
from askless.runtime.program import Program
from askless.runtime.state import State

if TYPE_CHECKING:
    from askless.runtime.executors.tasks import Items, Tasks


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


Item = TypeVar("Item")
Frame = TypeVar("Frame", bound=_HasColumns)


class Rule:
    """Gives an expression's answers, and learns the cheapest way to get them as it runs.

    Args:
        expression: Checks combined with `&`, `|`, `~` and `at_least`.
        strategy: How to choose what to ask. `"written"` switches all cleverness off.
        on_error: What a failure that matters does: `"raise"`, or give an `"unknown"` answer.
        price_per_second: Converts measured time when some checks have prices. 0.00001 by default.
        max_spend: A cap on all that it spends. A call that would pass it is not made.
        max_error: The share of the answers so far that may differ from the exact ones.
        min_precision: The least share of true answers that must be right.
        min_recall: The least share of truly true items that must be answered true.
        confidence: The probability that those limits hold, at every point of the stream.
        seed: With a price on everything, runs with one seed are identical.
    """

    def __init__(
        self,
        expression: Expression,
        *,
        strategy: str | Recipe = "adaptive",
        on_error: Literal["raise", "unknown"] = "raise",
        price_per_second: float | None = None,
        max_spend: float | None = None,
        max_error: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        confidence: float = 0.95,
        seed: int | None = None,
    ) -> None:
        if not isinstance(expression, Expression):
            raise TypeError(
                f"Rule takes checks combined with &, | and ~, not {expression!r}. "
                "Wrap a function with askless.check, and read text with askless.parse."
            )
        if on_error not in ("raise", "unknown"):
            raise InputError(f'on_error must be "raise" or "unknown", not {on_error!r}.')
        if price_per_second is not None:
            price_per_second = amount(price_per_second, "price_per_second")
        if max_spend is not None:
            max_spend = amount(max_spend, "max_spend")
        if seed is not None:
            whole(seed, "seed", least=0)
        self._budget = Budget(max_error, min_precision, min_recall, confidence)
        self._options: dict[str, Any] = {
            "strategy": strategy,
            "on_error": on_error,
            "price_per_second": price_per_second,
            "max_spend": max_spend,
            **asdict(self._budget),
            "seed": seed,
        }
        self._program = Program(expression)
        self._strategy, self._make_strategy = resolve(strategy, seed)
        self._start(self._new_core())

    @property
    def expression(self) -> Expression:
        return self._program.formula.expression

    @property
    def checks(self) -> tuple[Check, ...]:
        """Every check once, guards included, in written order."""
        return tuple(self._program.checks)

    @property
    def on_error(self) -> str:
        return str(self._options["on_error"])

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

    def __call__(self, item: Any) -> bool:
        """Whether the answer is true. An unknown answer is not, as in SQL's `WHERE`."""
        return self._rows.is_true(item)

    def decide(self, item: Any, known: Mapping[str, Any] | None = None) -> Decision:
        """The answer, why, and what it cost. `known` reuses results, by check or resource name."""
        return self._rows.finish(self._core.open(item, known)).decision()

    def decisions(self, items: Iterable[Any]) -> Iterator[Decision]:
        """A decision for each item, lazily and in order. With batch checks it reads ahead."""
        return (case.decision() for case in self._cases(items))

    def map(self, items: Iterable[Any]) -> Iterator[bool | None]:
        """Each item's answer, lazily and in order, with `None` for unknown."""
        if self._program.largest_batch:
            return (case.answer for case in self._cases(items))
        return self._rows.stream(self._plain(items), Mode.MAP)

    @overload
    def filter(self, items: Frame) -> Frame: ...
    @overload
    def filter(self, items: Iterable[Item]) -> Iterator[Item]: ...
    def filter(self, items: Any) -> Any:
        """The items whose answer is true, lazily and in order, or such rows of a dataframe."""
        if _is_frame(items):
            from askless.runtime.executors import frames

            return frames.filtered(self._core, items)
        if self._program.largest_batch:
            return (case.item for case in self._cases(items) if case.answer)
        return self._rows.stream(self._plain(items), Mode.FILTER)

    def mask(self, frame: Any) -> Any:
        """Whether each row's answer is true, as a column of the dataframe's own library."""
        from askless.runtime.executors import frames

        return frames.mask(self._core, frame)

    async def adecide(
        self, item: Any, known: Mapping[str, Any] | None = None, *, deadline: float | None = None
    ) -> Decision:
        """`decide` on an event loop. Concurrent calls share batches.

        With a `deadline` in seconds, checks run side by side where asking in turn would be too
        slow, and the answer is unknown if time runs out.
        """
        seconds = None if deadline is None else amount(deadline, "deadline")
        return (await self._async().finish(self._core.open(item, known), seconds)).decision()

    def adecisions(self, items: "Items", *, concurrency: int = 16) -> AsyncGenerator[Decision]:
        """`decisions` for any iterable or async iterable, with `concurrency` calls at most."""
        return self._stream(items, concurrency, lambda case: [case.decision()])

    def amap(self, items: "Items", *, concurrency: int = 16) -> AsyncGenerator[bool | None]:
        """The async twin of `map`."""
        return self._stream(items, concurrency, lambda case: [case.answer])

    def afilter(self, items: "Items", *, concurrency: int = 16) -> AsyncGenerator[Any]:
        """The async twin of `filter`."""
        return self._stream(items, concurrency, lambda case: [case.item] * bool(case.answer))

    def report(self) -> Report:
        """What has been asked, spent and saved so far."""
        return report_on(self._core, self._strategy)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been learned and counted, as JSON. The checks themselves are not saved."""
        state = self._state()
        state.tallies = archived(state.tallies)
        write_saved(Path(path), state)

    def load(self, path: str | os.PathLike[str]) -> Self:
        """Resume from a saved file, in place. Checks are matched by name and version."""
        state = read_saved(Path(path), State)
        # A ledger that cannot be continued must not replay the coins that shaped this state.
        core = self._new_core(total(state.tallies.values()).items)
        memory.absorb(core, state, self._strategy)
        memory.resume_ledger(core, state)
        self._start(core)
        return self

    def merge(self, other: "Rule") -> Self:
        """Add what a copy has learned and counted, in place. Shared history counts once."""
        if not isinstance(other, Rule):
            raise TypeError(f"merge takes a Rule, not {other!r}. To read a file, use load.")
        memory.absorb(self._core, other._state(), self._strategy)
        return self

    def replace(self, **options: Any) -> "Rule":
        """A rule for the same expression with some options changed, and nothing learned yet."""
        return Rule(self.expression, **self._options | options)

    def __repr__(self) -> str:
        return f"<Rule {self.expression}>"

    def __str__(self) -> str:
        return str(self.expression)

    def __copy__(self) -> "Rule":
        return self.replace()._become_copy(self._state())

    def __deepcopy__(self, memo: object) -> "Rule":
        return self.__copy__()

    def __reduce__(self) -> tuple[Callable[..., "Rule"], tuple[Any, ...]]:
        return _unpickle, (dump_expression(self._program), self._options, self._state())

    def _become_copy(self, state: State) -> Self:
        memory.absorb(self._core, state, self._strategy)
        if self._core.governor:
            self._core.governor.start_new_ledger()
        return self

    def _new_core(self, earlier_items: int = 0) -> Core:
        governor = None
        if self._budget.terms:
            coins = coins_from(self._options["seed"], earlier_items)
            governor = Governor(self._program.formula, self._budget, coins)
        return Core(
            self._program,
            self._make_strategy,
            raises=self.on_error == "raise",
            price_per_second=self._options["price_per_second"],
            governor=governor,
            max_spend=self._options["max_spend"],
        )

    def _start(self, core: Core) -> None:
        self._core, self._rows = core, Rows(core)
        self._tasks: Tasks | None = None

    def _async(self) -> "Tasks":
        from askless.runtime.executors.tasks import Tasks  # asyncio is slow to import

        self._tasks = self._tasks or Tasks(self._core)
        return self._tasks

    def _stream(
        self, items: "Items", concurrency: int, give: Callable[[Case], list[Item]]
    ) -> AsyncGenerator[Item]:
        if _is_frame(items):
            raise TypeError("The async twins take items, not a dataframe. Give them its rows.")
        return self._async().stream(items, concurrency, give)

    def _cases(self, items: Iterable[Any]) -> Iterator[Case]:
        cases = map(self._core.open, self._plain(items))
        if self._program.largest_batch:
            return Batches(self._core).run(cases)
        return (self._rows.finish(case) for case in cases)

    def _plain(self, items: Iterable[Any]) -> Iterable[Any]:
        """Refuse at once what a sync stream would get wrong."""
        require_sync(self._program)
        if _is_frame(items):
            raise TypeError("For a dataframe, use rule.mask(frame) or rule.filter(frame).")
        return items

    def _state(self) -> State:
        return memory.remember(self._core, self._strategy)


def _is_frame(items: object) -> bool:
    """Asked of the type, so that it needs no dataframe library and runs no lazy query."""
    if not hasattr(type(items), "columns"):
        return False
    if type(items).__name__ == "RecordBatch":  # It would be read as a list of its columns.
        raise TypeError("Make the record batch a dataframe first, with pyarrow.table(batch).")
    import narwhals

    wrapped = narwhals.from_native(items, pass_through=True)
    return isinstance(wrapped, narwhals.DataFrame | narwhals.LazyFrame)


def _unpickle(expression: bytes, options: dict[str, Any], state: State) -> Rule:
    return Rule(load_expression(expression), **options)._become_copy(state)
