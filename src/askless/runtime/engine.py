"""The decision core that every executor shares: it opens cases, accounts for them, and learns."""

import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from askless.budget.controller import Governor
from askless.budget.ledger import Ticket
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.runtime.calls.cap import Cap
from askless.runtime.calls.invoke import Result
from askless.runtime.costs.counters import Books
from askless.runtime.costs.estimator import Meter
from askless.runtime.evaluation import Case
from askless.runtime.program import Program
from askless.runtime.steps import Step, Tree
from askless.strategies.strategy import Strategy

StrategyMaker = Callable[[Formula, Costs], Strategy]


class Counters(Protocol):
    """Items that were decided without a case, and are still to be accounted for."""

    @property
    def finished(self) -> bool: ...

    def take(self) -> Iterator[tuple[Step, tuple[int, ...], int]]:
        """Each last step since the previous call, the units called for it, and how many items."""


class Core:
    """Safe to use from several threads. Users' functions never run under its lock."""

    def __init__(
        self,
        program: Program,
        make_strategy: StrategyMaker,
        *,
        raises: bool,
        price_per_second: float | None,
        governor: Governor | None = None,
        max_spend: float | None = None,
    ) -> None:
        self.program = program
        self.raises = raises
        self.governor = governor
        self.cap = None if max_spend is None else Cap(max_spend)
        self.supervised = governor is not None or max_spend is not None
        self.retry_credit: dict[int, float] = {}
        self.lock = threading.RLock()
        self.meter = Meter(program, price_per_second)
        self.books = Books(program)
        self.items = 0
        self.inherited_items = 0
        self.money = self.seconds = 0.0
        self.strategy = make_strategy(program.formula, self.costs())
        self.tree = Tree(program.formula, self.strategy.plan)
        self._earlier_tree = self.tree
        self._unobserved: Counter[Outcomes] = Counter()
        self._observed_items = 0
        self._counters: list[Counters] = []
        self._last_surcharged = (0, -1)
        _CORES.add(self)

    def open(self, item: Any, known: Mapping[str, Any] | None = None) -> Case:
        case = Case(self.program, item, self.tree.root, self if self.supervised else None)
        if known:
            case.recall(known)
        return case

    def close(self, case: Case) -> bool:
        """Deliver a case that has nothing to call, raising a failure that its answer depends on.

        Returns False if the budget has no room for its shortcut, so that it must go on.
        """
        with self.lock:
            if self.governor is not None and not self._clear(self.governor, case):
                return False
            self._settle(case)
            self.count(case.step, 1)
            self.review()
        if self.raises and case.step.failures:
            raise case.failure()
        return True

    def abandon(self, case: Case) -> None:
        """Account for a case that will give no answer. What it spent was still spent."""
        self._settle(case)
        if case.ticket:
            self.resolve(case.ticket, None)

    def offer(self, outcomes: Outcomes) -> Ticket | None:
        with self.lock:
            return self.governor.offer(outcomes) if self.governor else None

    def resolve(self, ticket: Ticket, exact: bool | None) -> None:
        assert self.governor is not None
        with self.lock:
            self.governor.ledger.resolve(ticket, exact)

    def reserve(self, cases: Sequence[Case], unit: int) -> bool:
        """Set aside the cost of a call for some cases, unless that would pass the spending cap."""
        if self.cap is None:
            return True
        with self.lock:
            for case in cases:
                self.pay(case)
            price = self.meter.value(*self.meter.most(unit))
            return self.cap.reserve(cases, unit, price, self.spent)

    def end_batch(self, cases: Iterable[Case], unit: int) -> None:
        """Let go of what a shared batch still holds of the spending cap."""
        with self.lock:
            for case in cases:
                case.shared.discard(unit)
                if self.cap is not None:
                    self.cap.release(case, [unit])

    def pay(self, case: Case) -> None:
        """Account for the calls that a case has made so far."""
        with self.lock:
            for unit, result in case.calls:
                case.cost += self.pay_for(unit, result, 1)
                if self.cap is not None:
                    self.cap.release(case, [unit])
            case.calls.clear()

    def pay_together(self, cases: Sequence[Case], unit: int, share: Result) -> None:
        """Account for one call that served several cases."""
        with self.lock:
            each = self.pay_for(unit, share, len(cases)) / len(cases)
            for case in cases:
                case.cost += each
                if self.cap is not None:
                    self.cap.release(case, [unit])

    def pay_for(self, unit: int, share: Result, items: int) -> float:
        """Account for a call, given one item's share of it. The caller holds the lock."""
        money, seconds = self.meter.read(unit, share, items)
        return self._spend(unit, items, items * money, items * seconds, share.error is not None)

    def count(self, step: Step, items: int) -> None:
        """Account for items that ended at a step. The caller holds the lock."""
        self.items += items
        self.books.count(step, items)
        self._unobserved[step.outcomes] += items

    def add_unmeasured(self, units: Iterable[int], calls: int, failed: Container[int] = ()) -> None:
        """Account for calls that nobody watched, at their usual cost."""
        with self.lock:
            for unit in units:
                money, seconds = self.meter.uncharged(unit)
                self._spend(unit, calls, calls * money, calls * seconds, unit in failed)

    def surcharge(self, unit: int, price: float) -> None:
        """Account for a charge by an unmeasured call, in place of its usual cost."""
        with self.lock:
            self.collect()
            first_of_its_call = self._last_surcharged != (unit, self.items)
            self._last_surcharged = (unit, self.items)
            usual = self.meter.uncharged(unit)[0] if first_of_its_call else 0.0
            self.meter.note_charge(unit)
            self._spend(unit, 0, price - usual, 0.0, failed=False)

    def watch(self, counters: Counters) -> None:
        with self.lock:
            self._counters.append(counters)

    def collect(self) -> None:
        """Bring the accounts up to date with every lane."""
        with self.lock:
            for counters in self._counters.copy():
                if counters.finished:
                    self._counters.remove(counters)
                for step, called, items in counters.take():
                    self.add_unmeasured(called, items)
                    self.count(step, items)

    @property
    def spent(self) -> float:
        """In the present unit of cost, which turns from seconds to money at the first charge."""
        return self.meter.value(self.money, self.seconds)

    @property
    def experience(self) -> int:
        """The items that it has learned from, here or elsewhere."""
        return self.items + self.inherited_items

    @property
    def until_review(self) -> int:
        """How many more items the strategy can wait for."""
        return self._observed_items + self.strategy.patience - self.items

    def review(self) -> None:
        """Show the strategy the latest outcomes if it is time to. The caller holds the lock."""
        if self.until_review <= 0:
            counts, self._unobserved = self._unobserved, Counter()
            self._observed_items = self.items
            if self.strategy.observe(counts, self.costs()):
                self.books.close_stretch()
            self.follow_strategy()
        if self.governor is not None and self.governor.due:
            self.governor.review(self.strategy, self.costs())
            self.follow_strategy()

    def follow_strategy(self) -> None:
        plan = self.strategy.plan
        if self.governor and self.governor.choice and self.strategy.flexible:
            plan = self.governor.choice.option.plan
        if plan is not self.tree.plan and plan != self.tree.plan:
            # After a trial, a strategy often goes back to the plan that it had.
            earlier, self._earlier_tree = self._earlier_tree, self.tree
            self.tree = earlier if earlier.plan == plan else Tree(self.program.formula, plan)

    def costs(self) -> Costs:
        return self.meter.costs(self.items, self.spent)

    def forked(self) -> None:
        """Become a copy in its own right, in a child process."""
        self.lock = threading.RLock()
        self.collect()
        self.books.branch()
        if self.governor is not None:
            self.governor.start_new_ledger()

    def _clear(self, governor: Governor, case: Case) -> bool:
        """Put a case's answer through the ledger."""
        ticket = case.ticket
        if ticket and case.stopped:
            case.stopped = False
            if not governor.ledger.release(ticket):
                return False
            case.step = case.step.cut(ticket.answer)
        if ticket:
            governor.ledger.resolve(ticket, case.answer)
        if not (case.step.failures or case.reason):
            governor.ledger.deliver(case.answer)
        if not case.reason:
            governor.note(case.step.outcomes, ticket, case.answer)
        return True

    def _settle(self, case: Case) -> None:
        with self.lock:
            self.pay(case)
            if self.cap is not None:
                self.cap.release(case, self.cap.held_by(case) - case.shared)

    def _spend(self, unit: int, calls: int, money: float, seconds: float, failed: bool) -> float:
        self.books.spend(unit, calls, money, seconds, failed)
        self.money += money
        self.seconds += seconds
        return self.meter.value(money, seconds)


_CORES: weakref.WeakSet[Core] = weakref.WeakSet()


def _after_fork() -> None:
    for core in list(_CORES):
        core.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
