"""What jobs, workers and integrations may do with a rule, beyond its public methods."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from askless.api.decider import Decider
from askless.api.labeller import Labeller
from askless.api.reporting import report_on
from askless.api.rule import Rule
from askless.budget.guarantee.auditor import LedgerSummary
from askless.budget.guarantee.ledger import SavedLedger, ShortcutCounts, coins_from
from askless.budget.guarantee.terms import Budget
from askless.errors import SpendingCapError
from askless.logic.expression import Expression
from askless.logic.outcomes import ANSWERS, FALSE
from askless.reports.progress import Spent
from askless.reports.report import Report
from askless.runtime.books import Books
from askless.runtime.checks import Check
from askless.runtime.costs.accounts import TopUp
from askless.runtime.costs.counters import with_spending
from askless.runtime.decision import Decision
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.codegen import Exit
from askless.runtime.program import Program
from askless.runtime.state import Counted, State
from askless.store.journal import Journal, Place, PlainDecision
from askless.store.results import Spending, Store

_MOST_EXITS = 4096


class Inner:
    """Nothing above this layer touches a rule's engine."""

    def __init__(self, rule: Decider) -> None:
        self.rule = rule
        self.program: Program = rule._program
        self.budget: Budget = rule._budget
        self.options: Mapping[str, Any] = rule._options

    @classmethod
    def restored(cls, expression: Expression, options: Mapping[str, Any], state: State) -> "Inner":
        """A copy of the rule that gave a state. It has fresh coins, and has earned no budget."""
        is_labeller = isinstance(expression, Check) and expression.gives_labels
        return cls((Labeller if is_labeller else Rule)._restored(expression, options, state))

    def concurrency(self, given: int | None) -> int | None:
        """How many calls may run at once, or None where the rule needs no event loop."""
        return self.rule._runner.concurrency(given)

    def fewest_items(self, concurrency: int | None) -> int:
        """How many items it takes to fill its largest batch, and to keep its calls busy."""
        return max(self.program.largest_batch, 4 * (concurrency or 0), 1)

    @property
    def is_priced(self) -> bool:
        return self.rule._engine.accounts.estimator.priced

    @property
    def spent(self) -> float:
        """What counts toward its cap."""
        self.rule._engine.collect()
        return self.rule._engine.accounts.spent_by_all

    @property
    def status(self) -> Spent:
        return self.rule._runner.spent

    def prices(self) -> list[float]:
        """What a call of each check and resource has cost: its mean, without any warming up."""
        engine, prices = self.rule._engine, []
        estimator, totals = engine.accounts.estimator, engine.summary().tally.units
        for unit, function in enumerate(self.program.units):
            counted = totals.get(self.program.names[unit], Counted())
            calls = counted.asked + counted.hits
            is_fixed = function.cost is not None and not estimator.gauges[unit].charges
            if (is_fixed and counted.asked) or not calls:
                prices.append(function.cost or 0.0)
            else:
                seconds = max(counted.seconds - estimator.warm_up[unit], 0.0)
                prices.append(estimator.value(counted.money + counted.saved, seconds) / calls)
        return prices

    def asked_while_false(self) -> list[int]:
        """The checks that the next item would be asked in turn, if each were false."""
        step, checks = self.rule._engine.policy.tree.root, []
        while step.check is not None:
            checks.append(step.check)
            step = step.after(FALSE)
        return checks

    def is_table(self, whole: bool) -> bool:
        """Whether it would decide its items all together."""
        return self.rule._runner.is_table(whole or self.program.gives_labels)

    @property
    def has_limits(self) -> bool:
        return self.rule._has_limits

    def decide(self, item: Any, known: Mapping[str, Any] | None) -> Decision:
        return self.rule._rows.finish(self.rule._engine.open(item, known)).decision()

    def for_new_run(self, **options: Any) -> "Inner":
        """A copy that draws on the same cap, and knows what this does but has earned no budget."""
        return Inner(self.rule._copy(keeps_seed=True, **options))

    def copy(self, **options: Any) -> "Inner":
        """The same with coins that nobody has seen."""
        return Inner(self.rule._copy(keeps_seed=False, **options))

    def expect_resuming(self) -> None:
        """Its caller makes an error of the cap, so a table should count on its being raised."""
        self.rule._engine.spends_to_cap = False

    def stop_at_failure(self) -> None:
        """Its caller has no use for part of a table, so nothing should be bought after one."""
        self.rule._engine.outlasts_failures = False

    def state(self) -> State:
        return self.rule._engine.state()

    def merged_state(self, *states: State) -> State:
        """The sum of some states of the rule, which is itself left as it is."""
        engine = self.rule._new_engine(coins_from(None), None)
        engine.absorb(*states)
        return engine.state()

    def absorb(self, *states: State, ledgers: Sequence[LedgerSummary | SavedLedger] = ()) -> None:
        """Add what is new in other copies' states, and have the report cover a job's ledgers."""
        self.rule._engine.absorb(*states, ledgers=[*map(_summary, ledgers)])

    def count(self, spending: Iterable[Spending]) -> None:
        """Add what a store says that other copies have spent."""
        state = self.state()
        state.tallies = with_spending(state.tallies, spending)
        self.absorb(state)

    def forget(self, copies: Collection[str]) -> None:
        self.rule._engine.forget(copies)

    def allow(self, amount: float, top_up: TopUp | None) -> None:
        self.rule._engine.allow(amount, top_up)

    @property
    def available(self) -> float:
        """What its cap allows, beyond what is spent or set aside."""
        return self.rule._engine.accounts.available

    def hold(self, amount: float) -> float:
        return self.rule._engine.hold(amount)

    def summaries(self) -> list[LedgerSummary]:
        """Of each of its ledgers that has given answers."""
        ledgers = self.rule._engine.summary().ledgers
        return [each for stream in ledgers for each in stream if each.totals.answers]

    def ledgers(self) -> list[SavedLedger]:
        return [SavedLedger(each.totals, each.counts) for each in self.summaries()]

    def report(self, earlier: Sequence[SavedLedger] = ()) -> Report:
        """With `earlier` ledgers, whose shares of the risk and its own make one guarantee."""
        if not earlier:
            return self.rule.report()
        return report_on(self.rule._engine, [*map(_summary, earlier), *self.summaries()])

    def cap_error(self, decided: int, partial: object) -> SpendingCapError:
        return self.rule._engine.cap_error(decided, partial)

    def refuse_edits(self) -> None:
        if self.rule._cache:
            self.rule._cache.refuse_edits()

    @contextmanager
    def keeping_books(
        self, journal: Journal | None, unsaved: Store | None, *, every_call: bool
    ) -> Iterator[None]:
        """Meanwhile its results and its spending are written down, as `Books` describes."""
        engine = self.rule._engine
        if journal or unsaved:
            engine.books = Books(self.program, engine.accounts, engine.cache, journal, unsaved)
            engine.books.writes_every_call |= every_call
        try:
            yield
        finally:
            self.write_spending()
            engine.books = None

    def write_spending(self, set_aside: float = 0.0) -> None:
        """Its totals so far. `set_aside` is the cost of some more items that have failed."""
        if books := self.rule._engine.books:
            self.rule._engine.collect()
            books.write_spending(set_aside)

    @property
    def writes(self) -> int:
        """How many calls it has written to a store."""
        return books.writes if (books := self.rule._engine.books) else 0

    def bought_for(self, place: Place) -> dict[str, Any]:
        books = self.rule._engine.books
        return books.recall_all(place) if books else {}

    def locate(self, place: Callable[[], Place]) -> None:
        """Say how to find the place of the item that is being decided, where it has no tag."""
        if books := self.rule._engine.books:
            books.place = place

    def quick_decider(
        self, plain: Callable[[Decision], PlainDecision]
    ) -> Callable[[Any], PlainDecision]:
        """Like `Rule.decide`, but quick checks run as compiled code, which shares decisions."""
        engine, rows = self.rule._engine, self.rule._rows
        estimator, exits = engine.accounts.estimator, dict[int, tuple[Exit, PlainDecision]]()

        def first_at(exit: Exit) -> tuple[Exit, PlainDecision]:
            if len(exits) > _MOST_EXITS:
                exits.clear()
            cost = sum(estimator.value(*estimator.expected(unit)) for unit in exit.called)
            answer = ANSWERS[exit.step.value or 0]
            decision = PlainDecision(answer, exit.step.because, True, None, {}, {}, cost)
            return exits.setdefault(id(exit), (exit, decision))

        def decide(item: Any) -> PlainDecision:
            ended = rows.end(item)
            if isinstance(ended, Evaluation):
                return plain(ended.decision())
            return (exits.get(id(ended)) or first_at(ended))[1]

        return decide


def _summary(ledger: LedgerSummary | SavedLedger) -> LedgerSummary:
    if isinstance(ledger, LedgerSummary):
        return ledger
    return LedgerSummary(ledger.totals, ledger.counts or ShortcutCounts(), None, 0)
