"""The engine that every executor shares: a rule's policy and its accounts, behind one lock."""

import os
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from askless.budget.guarantee.auditor import Auditor, LedgerSummary
from askless.errors import InputError, SpendingCapError
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.plans import Plan
from askless.runtime import persistence
from askless.runtime.alerts import SpendingCapWarning
from askless.runtime.books import Books
from askless.runtime.cache import ResultCache
from askless.runtime.calls.invoke import UNTIMED, Result
from askless.runtime.costs.accounts import Accounts, SharedCap, TopUp
from askless.runtime.costs.counters import total
from askless.runtime.evaluation import Evaluation, Tagged
from askless.runtime.policy import Policy
from askless.runtime.program import Program
from askless.runtime.state import State, Tally
from askless.runtime.steps import Step
from askless.stand_ins.saved import SavedStandIn
from askless.stats.evidence import Evidence
from askless.strategies.strategy import Strategy

StrategyMaker = Callable[[Formula, Costs], Strategy]


class CompiledCounts(Protocol):
    """Items that compiled code has decided, and that are still to be accounted for."""

    @property
    def finished(self) -> bool: ...

    def take(self) -> Iterator[tuple[Step, tuple[int, ...], int]]:
        """Each last step since the previous call, the units called for it, and how many items."""


class Summary(NamedTuple):
    """What a report needs, taken at one moment."""

    tally: Tally
    order: tuple[int, ...]
    ledgers: list[list[LedgerSummary]]
    """The rule's own ledger, and then those of each job that it ran on workers."""


class Engine:
    """Safe to use from several threads. Users' functions never run under its lock.

    Executors may read `accounts` and `policy`, but change them only through these methods.
    """

    def __init__(
        self,
        program: Program,
        make_strategy: StrategyMaker,
        *,
        raises: bool,
        raises_at_cap: bool = False,
        strategy_name: str = "",
        price_per_second: float | None = None,
        max_spend: float | None = None,
        auditor: Auditor | None = None,
        seed: int | None = None,
        cache: ResultCache | None = None,
        shared: SharedCap | None = None,
    ) -> None:
        self.program, self.cache = program, cache
        self.raises = raises
        self.stops_at_cap = raises_at_cap and max_spend is not None
        self.accounts = Accounts(program, price_per_second, max_spend, shared or SharedCap())
        strategy = make_strategy(program.formula, self.accounts.costs())
        self.policy = Policy(program, self.accounts, strategy, strategy_name, auditor, seed)
        extras = (auditor, self.policy.stand_in, max_spend, cache, program.priced_by_item or None)
        self.plain = all(extra is None for extra in extras) and not program.gives_reasons
        """Whether it uses none of the extras, so that the fast paths can run it."""
        self.spends_to_cap = not raises_at_cap
        """Whether a table that the cap cannot pay for makes the most of it, or waits for more."""
        self.outlasts_failures = True
        """Whether a table goes on buying after one, to deliver the items that come before it."""
        self.books: Books | None = None
        self._lock = self.accounts.shared.lock
        self._compiled: list[CompiledCounts] = []
        _ENGINES.add(self)

    def open(self, item: Any, known: Mapping[str, Any] | None = None) -> Evaluation:
        if type(item) is Tagged:
            evaluation = self.open(item.item, item.known)
            evaluation.tag = item.tag
            return evaluation
        if self.program.reader:
            self.program.reader.check_fields(item)
        evaluation = Evaluation(self.program, item, self.policy.tree.root)
        if known or self.cache:
            evaluation.start_from(known or {}, self.cache)
        if not self.plain:
            if self.program.priced_by_item:
                evaluation.work_out_prices()
            with self._lock:
                self.policy.start(evaluation)
        return evaluation

    def next_unit(self, evaluation: Evaluation) -> int | None:
        """The check or resource to call now, or None if there is nothing to call."""
        if self.plain:  # The policy then changes nothing but the evaluation.
            return self.policy.next_unit(evaluation)
        with self._lock:
            return self.policy.next_unit(evaluation)

    def close(self, evaluation: Evaluation) -> None:
        """Count an item whose answer is going out, and learn from it."""
        with self._lock:
            if evaluation.errand:  # Its table counts it, once it has an answer.
                self.accounts.items_seen += 1
                return
            if not self.plain:
                self.policy.close(evaluation)
                self.accounts.counters.count_extras(evaluation.hits, evaluation.capped)
            self._count(evaluation.step, 1, typical=not evaluation.has_own_order)
            self.policy.review()
        if evaluation.capped:
            self.warn_of_cap()

    def count_rows(self, step: Step, rows: int, items: int, *, capped: bool = False) -> None:
        """Count some rows of a table that ended at a step, and the items that they stand for."""
        with self._lock:
            self._count(step, items)
            if items > rows:
                self.accounts.counters.discount(step, items - rows)
            self.accounts.counters.count_extras({}, capped * items)
            self.policy.review()
        if capped:
            self.warn_of_cap()

    def count_ahead(self, step: Step) -> None:
        """Count the calls for a row that was asked, as for a forecast, and not delivered."""
        with self._lock:
            self.accounts.counters.count_ahead(step)
            self.policy.count(step.outcomes, 1)
            self.policy.review()

    def count_hits(self, hits: Mapping[int, float]) -> None:
        with self._lock:
            self.accounts.counters.count_extras(hits, 0)

    def warn_of_cap(self) -> None:
        if not self.stops_at_cap:
            self.program.alerts.once(
                "cap",
                "The rule has reached its max_spend. Items that need more calls are left "
                "undecided: map gives None for them, and filter and mask leave them out.",
                SpendingCapWarning,
            )

    def checked(self, evaluation: Evaluation) -> Evaluation:
        """The item as it is, unless its answer depends on a failure that should be raised."""
        if evaluation.step.failures and self.raises:
            raise evaluation.failure()
        return evaluation

    def checked_alone(self, evaluation: Evaluation) -> Evaluation:
        """`checked`, for an item that is the whole of a call."""
        if evaluation.capped and self.stops_at_cap:
            raise self.cap_error(partial=evaluation.decision())
        return self.checked(evaluation)

    def cap_error(self, decided: int = 0, partial: object = None) -> SpendingCapError:
        after = f" after deciding {decided:,} of these items" if decided else ""
        return SpendingCapError(
            f"The rule reached its max_spend of {self.accounts.max_spend:g}{after}, and cannot "
            'decide the rest. Raise max_spend, or give on_cap="unknown" to leave items undecided.',
            partial,
        )

    def abandon(self, evaluation: Evaluation) -> None:
        """Let go of an item that will give no answer."""
        with self._lock:
            self.policy.abandon(evaluation)

    def reserve(self, unit: int, items: int, prices: Sequence[float] | None) -> tuple[int, float]:
        """Set aside a call's cost for as many items as the cap allows: how many, and how much."""
        if self.accounts.shared.is_forked:
            raise cap_copy_error()
        with self._lock:
            return self.accounts.reserve(unit, items, prices)

    def count_running(self, unit: int, items: int) -> None:
        with self._lock:
            self.accounts.running[unit] += items

    def record(
        self,
        unit: int,
        result: Result | None,
        items: int,
        reserved: float = 0.0,
        price: float | None = None,
    ) -> float:
        """Account for a call that served some items, and return its cost for each.

        This frees what was `reserved` for the call. With no result, the call never started.
        `price` is that of these items together, where it depends on them.
        """
        with self._lock:
            return self.accounts.record(unit, result, items, reserved, price)

    def count(self, ended: Iterable[tuple[Step, int]]) -> None:
        """Count items that were decided together, by the step where they ended."""
        with self._lock:
            for step, items in ended:
                self._count(step, items)
            self.policy.review()

    def collect(self, *new: CompiledCounts) -> None:
        """Bring the accounts up to date with compiled code, and keep track of any that is new."""
        with self._lock:
            self._compiled += new
            for counts in self._compiled.copy():
                if counts.finished:
                    self._compiled.remove(counts)
                for step, called, items in counts.take():
                    for unit in called:
                        self.accounts.record(unit, UNTIMED, items)
                    self._count(step, items)

    def allow(self, amount: float, top_up: TopUp | None) -> None:
        """Move the spending cap to an amount above what has been spent."""
        with self._lock:
            self.accounts.max_spend = self.accounts.spent_by_all + amount
            self.accounts.top_up = top_up

    def hold(self, amount: float) -> float:
        """Set aside as much of an amount as the cap allows, or free a negative one."""
        accounts = self.accounts
        if accounts.shared.is_forked:
            raise cap_copy_error()
        with self._lock:
            accounts.shared.reserved += (held := min(amount, accounts.available))
            return held

    def seed_for_table(self, *known: object) -> int:
        """What is `known` may give away how an earlier run's coins fell, so it changes the seed."""
        assert self.policy.auditor is not None
        with self._lock:
            self.accounts.items_seen += 1  # so that no two tables have the same
            return self.policy.auditor.seed_for_table(self.accounts.items_seen, *known)

    def stand_in(self) -> SavedStandIn | None:
        with self._lock:
            return self.policy.stand_in.predictor.save() if self.policy.stand_in else None

    def replace_stand_in(self, saved: SavedStandIn) -> None:
        assert self.policy.stand_in is not None
        with self._lock:
            self.policy.stand_in.replace(saved)

    def add_table(self, summary: LedgerSummary) -> None:
        """Report on a whole table, which had a ledger of its own."""
        assert self.policy.auditor is not None
        with self._lock:
            self.policy.auditor.jobs.append([summary])

    def summary(self) -> Summary:
        with self._lock:
            self.collect()
            auditor = self.policy.auditor
            ledgers = [[auditor.summary()], *auditor.jobs] if auditor else []
            tally = total(self.accounts.counters.tallies().values())
            return Summary(tally, self.policy.strategy.order, ledgers)

    def retired_cost(self) -> float:
        """What other copies spent on checks and resources that this one does not have."""
        retired = self.summary().tally.retired
        return self.accounts.estimator.value(retired.money, retired.seconds)

    def knowledge(self) -> tuple[Evidence, dict[str, Tally], Costs, Plan]:
        """The outcomes seen so far, the totals, the costs, and the plan that is now held best."""
        with self._lock:
            self.collect()
            strategy = self.policy.strategy
            tallies = self.accounts.counters.tallies()
            return strategy.state().evidence, tallies, self.accounts.costs(), strategy.best_plan

    def state(self) -> State:
        """All that has been learned and counted, in a form that shares nothing with the engine."""
        with self._lock:
            self.collect()
            return persistence.snapshot(self.program, self.accounts, self.policy)

    def absorb(self, *states: State, ledgers: Sequence[LedgerSummary] = ()) -> None:
        """Add what is new in other copies' states, and the ledgers of a job that they ran."""
        with self._lock:
            self.collect()
            for state in states:
                persistence.absorb(self.program, self.accounts, self.policy, state)
            if ledgers and self.policy.auditor:
                self.policy.auditor.jobs.append(list(ledgers))

    def forget(self, copies: Collection[str]) -> None:
        """Take some other copies' totals out of the accounts. What they learned stays."""
        with self._lock:
            self.accounts.forget(copies)

    def _count(self, step: Step, items: int, typical: bool = True) -> None:
        self.accounts.count(step, items, typical)
        if typical:  # The outcomes of the others would mislead the strategy.
            self.policy.count(step.outcomes, items)

    def _become_copy(self) -> None:
        """A forked process counts under a name of its own, and needs a ledger of its own."""
        self._lock = self.accounts.shared.lock = threading.RLock()
        self.accounts.shared.is_forked |= self.accounts.max_spend is not None
        self.collect()
        self.accounts.counters.branch()
        if self.policy.auditor:
            self.policy.auditor.start_new_ledger()


def cap_copy_error() -> InputError:
    return InputError(
        "A rule with max_spend cannot go to another process, which would spend the cap again. "
        "Make a rule in each process with its part of the cap, or use askless.run with workers."
    )


_ENGINES: weakref.WeakSet[Engine] = weakref.WeakSet()


def _after_fork() -> None:
    for engine in list(_ENGINES):
        engine._become_copy()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
