"""The proposer of early stops: places in a plan where the outcomes so far all but settle it."""

from collections.abc import Sequence

import numpy as np

from askless.budget.guarantee.terms import Budget
from askless.budget.stream.proposals import Item, Option, Proposal
from askless.budget.stream.stop_search import StopOption, find_options, rearranged
from askless.logic.formula import Formula
from askless.planning.costs import Costs
from askless.planning.methods.search import local_search
from askless.planning.problem import Problem
from askless.planning.tree import Tree
from askless.stats.evidence import Evidence
from askless.stats.mixture import Mixture
from askless.strategies.strategy import Strategy

_GROWTH = 0.15  # search again when the stream has grown by this share
_MEMORY = 100_000.0  # items
_FORGETTING = 1.0
_UNSEEN = 0.5  # mistakes, each standing for as many items as an audit does


class EarlyStops:
    """Its evidence fades as the stream grows: a burst moves it little, a lasting change wins."""

    name = "early stop"

    def __init__(self, formula: Formula, budget: Budget) -> None:
        self.evidence = Evidence()
        """Exact answers only. An audited one also stands for those that were not."""
        self.answer_shares = (0.0, 0.0)
        """Of the exact answers, those that are false and true."""
        self._formula, self._budget = formula, budget
        self._options: list[StopOption] = []
        self._audit_weight = 1.0
        self._new_items = 0
        self._searched_items = 0.0

    def options(self, strategy: Strategy, costs: Costs) -> Sequence[Option]:
        due = self._new_items >= _GROWTH * self._searched_items
        if due and self.evidence.weights and self._formula.checks:
            self._search(strategy, costs)
        return self._options

    def propose(self, option: Option, item: Item) -> Proposal | None:
        assert isinstance(option, StopOption)
        return option.propose(item.outcomes)

    def observe(self, item: Item, weight: float) -> None:
        self._new_items += 1
        if weight > 1:
            self._audit_weight += (weight - self._audit_weight) / 64
        self.evidence.add({item.outcomes: weight})

    def _search(self, strategy: Strategy, costs: Costs) -> None:
        formula, evidence = self._formula, self.evidence
        items = evidence.total
        model = Mixture(*evidence.table(len(formula.checks)))
        rows = int(min(max(4 * items, 256), 16_384, (1 << 21) / len(formula.checks)))
        problem = Problem(formula, costs, model.sample(rows, np.random.default_rng(0)))
        plans = [strategy.plan]
        if strategy.flexible:
            # The strategy's order follows bursts, so the long run may have a better one.
            order = local_search(problem, 0, [strategy.order]).order if formula.clause else None
            trees = [plan for plan in plans if isinstance(plan, Tree)]
            plans = [*rearranged(problem, order or strategy.order), *trees]
        self._options = find_options(
            problem, plans, self._budget, unseen=_UNSEEN * self._audit_weight / items
        )
        answer = problem.complete[formula.root]
        self.answer_shares = problem.sample.mass(answer.false), problem.sample.mass(answer.true)

        self._searched_items = min(max(self._searched_items + self._new_items, items), _MEMORY)
        fading = (1 + self._new_items / self._searched_items) ** -_FORGETTING
        evidence.shrink(min(items * fading, _MEMORY) if items > 256 else items)
        self._new_items = 0
