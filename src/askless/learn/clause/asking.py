"""Asks a changing clause through the ordinary runtime, with one set of accounts throughout."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from askless.learn.clause.method import Attempt, Clause
from askless.logic.expression import Expression, any_of, at_least
from askless.logic.formula import Formula, Gate
from askless.logic.outcomes import TRUE, members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.plans import Order, arrange, written
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.program import Program
from askless.runtime.steps import StepTree
from askless.strategies.strategy import Strategy

_KEPT_TREES = 256


class Asker:
    """Opens evaluations for any clause over its checks, each of which may be a whole expression."""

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
        self.engine = Engine(
            program,
            lambda formula, costs: Strategy(written(formula)),
            raises=raises,
            price_per_second=price_per_second,
        )
        self._formula = program.formula
        assert isinstance(self._formula.root, Gate)
        self._parts = self._formula.root.operands
        self._mentions = [list(members(self._formula.mentions(part))) for part in self._parts]
        self._units = [0] * len(checks)
        for check, mentioned in enumerate(self._mentions):
            for unit in mentioned:
                self._units[check] |= 1 << unit | program.needs[unit]
        self._tree = lru_cache(_KEPT_TREES)(self._grow_tree)

    def costs(self) -> Costs:
        """Each check's cost, as that of all the units that it may call, its guard's included."""
        size = len(self._checks)
        return Costs(
            [0.0] * size + [*self.engine.accounts.costs().prices], [u << size for u in self._units]
        )

    def open(self, item: Any, clause: Clause, known: Mapping[str, Any] | None) -> Evaluation:
        evaluation = Evaluation(self.engine.program, item, self._tree(clause).root)
        if known:
            evaluation.start_from(known)
        return evaluation

    def attempt(self, clause: Clause, evaluation: Evaluation) -> Attempt:
        """What a finished evaluation showed."""
        status = Status(self._formula, evaluation.step.outcomes)
        ranges = {check: status.range(self._parts[check]) for check in clause}
        passed = frozenset(check for check in clause if ranges[check][1] < TRUE)
        trigger = next((check for check in clause if ranges[check][0] == TRUE), None)
        return Attempt(clause, passed, trigger)

    def _grow_tree(self, clause: Clause) -> StepTree:
        formula = Formula(self._roster & any_of(self._checks[check] for check in clause))
        order = (unit for check in clause for unit in self._mentions[check])
        return StepTree(formula, Order(arrange(formula, order)))
