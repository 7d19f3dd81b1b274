"""Asks a changing clause through the ordinary runtime, with one set of accounts throughout."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from askless.logic.expression import Expression, any_of, at_least
from askless.logic.formula import Formula, Gate
from askless.logic.outcomes import TRUE, members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Order, arrange, written
from askless.runtime.decision import Decision
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.executors.rows import RowExecutor
from askless.runtime.executors.tasks import AsyncExecutor
from askless.runtime.program import Program
from askless.runtime.steps import StepTree
from askless.strategies.strategy import Strategy

_KEPT_TREES = 256

Known = Mapping[str, Any] | None
Clause = tuple[int, ...]
"""Checks to ask in order, until one is true."""


class Attempt(NamedTuple):
    """What asking a clause showed."""

    clause: Clause
    passed: frozenset[int]
    """The checks that were found false or unknown."""
    trigger: int | None
    """The check that made the answer true, if one did."""


class Asker:
    """Asks any clause over its checks, each of which may be a whole expression."""

    def __init__(
        self,
        checks: Sequence[Expression],
        *,
        raises: bool,
        price_per_second: float | None,
    ) -> None:
        self._checks = checks
        # Always true, so it asks nothing. Mentioning it numbers every formula's checks alike.
        self._roster = at_least(0, checks)
        program = Program(self._roster)
        self._engine = Engine(
            program,
            lambda formula, costs: Strategy(written(formula)),
            raises=raises,
            price_per_second=price_per_second,
        )
        self._rows, self._tasks = RowExecutor(self._engine), AsyncExecutor(self._engine)
        self._formula = program.formula
        assert isinstance(self._formula.root, Gate)
        self._parts = self._formula.root.operands
        self._mentions = [list(members(self._formula.mentions(part))) for part in self._parts]
        self._units = [0] * len(checks)
        for check, mentioned in enumerate(self._mentions):
            for unit in mentioned:
                self._units[check] |= 1 << unit | program.needs[unit]
        self._tree = lru_cache(_KEPT_TREES)(self._grow_tree)

    @property
    def spent(self) -> float:
        return self._engine.accounts.spent

    def ask(self, item: Any, clause: Clause, known: Known) -> tuple[Decision, Attempt]:
        return self._result(clause, self._rows.finish(self._open(item, clause, known)))

    async def aask(self, item: Any, clause: Clause, known: Known) -> tuple[Decision, Attempt]:
        return self._result(clause, await self._tasks.finish(self._open(item, clause, known), None))

    def costs(self) -> Costs:
        """Each check's cost, as that of all the units that it may call, its guard's included."""
        size = len(self._checks)
        return Costs(
            [0.0] * size + [*self._engine.accounts.costs().prices], [u << size for u in self._units]
        )

    def _open(self, item: Any, clause: Clause, known: Known) -> Evaluation:
        evaluation = Evaluation(self._engine.program, item, self._tree(clause).root)
        if known:
            evaluation.start_from(known)
        return evaluation

    def _result(self, clause: Clause, evaluation: Evaluation) -> tuple[Decision, Attempt]:
        status = Status(self._formula, evaluation.step.outcomes)
        ranges = {check: status.range(self._parts[check]) for check in clause}
        passed = frozenset(check for check in clause if ranges[check][1] < TRUE)
        trigger = next((check for check in clause if ranges[check][0] == TRUE), None)
        return evaluation.decision(), Attempt(clause, passed, trigger)

    def _grow_tree(self, clause: Clause) -> StepTree:
        formula = Formula(self._roster & any_of(self._checks[check] for check in clause))
        order = (unit for check in clause for unit in self._mentions[check])
        return StepTree(formula, Order(arrange(formula, order)))
