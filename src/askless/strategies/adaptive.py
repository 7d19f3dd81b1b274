"""The default strategy: model the items seen so far, and plan for the model.

It never asks a check that cannot matter, and it leaves an order only for one whose savings so far
would cover what it could lose. It explores by order alone: now and then it plans by Thompson
sampling, and follows that plan while a small allowance lasts. A small scorecard gets a decision
tree, since its best next check depends on the score so far.
"""

import math

import numpy as np

from askless.logic.formula import Formula
from askless.logic.outcomes import FALSE, TRUE
from askless.planning.costs import Costs, cheapest_first
from askless.planning.methods.best_tree import MAX_CHECKS
from askless.planning.methods.dense_tree import solve_dense_tree
from askless.planning.methods.depth_first import depth_first
from askless.planning.methods.search import local_search
from askless.planning.plans import Order, Plan, arrange
from askless.planning.problem import Problem
from askless.stats.drift import DriftDetector
from askless.stats.evidence import Counts, Evidence
from askless.stats.mixture import Mixture
from askless.stats.sample import Floats, Sample, Table, flags
from askless.strategies.strategy import Strategy, StrategyState

_GROWTH = 0.1  # replan when the evidence has grown by this share
_SLOWEST_GROWTH = 7.0  # and at this share at the latest, however cheap the checks are
_MEMORY = 50_000.0  # items of evidence to keep
_KEPT_AFTER_CHANGE = 4.0
_EXPLORATION = 0.004  # the share of spending that trials may waste
_RESERVE = 1.0  # items' worth of allowance that is kept back: a burst can overrun a trial
_MARGIN = 2.0  # how many times a new order's savings must cover its worst loss on one item
_COIN_ROWS = 256
_OVERHEAD = 0.01  # the share of spending that planning aims to stay under
_REVIEW_SECONDS = 3e-4
_REPLAN_SECONDS = 3e-3
_SEARCH_EFFORT = 40_000
_TREE_GROWTH = 0.6  # a tree takes longer to plan than an order, so it is planned less often
_TREE_ITEMS = 30  # the least evidence for one
_TREE_SECONDS = 0.05
_TOO_LARGE_TO_SEARCH = 5_000  # checks times mentions, in a nested rule


class Adaptive(Strategy):
    """Learns correlations, costs and changes in the stream while it runs."""

    flexible = True

    def __init__(self, formula: Formula, costs: Costs, seed: int | None = None) -> None:
        self._best: Plan = Order(arrange(formula, cheapest_first(costs)))
        super().__init__(self._best)
        self.patience = 1
        self._formula = formula
        self._random = np.random.default_rng(seed or 0)
        self._evidence = Evidence()
        self._drift: DriftDetector | None = None
        self._planned_for = costs
        self._age = 0  # items since the stream last changed
        self._until_replan = 1
        self._until_trial_ends = 0
        self._allowance = -_RESERVE  # what trials may still waste, in items' worth of cost
        self._items_a_second = 0.0  # how many items cost as much as a second of planning
        self._plans_trees = formula.weighted and len(formula.checks) <= MAX_CHECKS

    @property
    def order(self) -> tuple[int, ...]:
        return self._best.order

    def observe(self, counts: Counts, costs: Costs) -> bool:
        items = sum(counts.values())
        on_trial = self._until_trial_ends > 0
        changed = not on_trial and self._drift is not None and self._drift.detects_change(counts)
        if changed:
            self._evidence.shrink(_KEPT_AFTER_CHANGE)
            self._age = 0
        self._evidence.add(counts)
        self._age += items
        self._allowance += _EXPLORATION * items
        self._until_replan -= items
        self._until_trial_ends -= items
        if changed or self._until_replan <= 0 or self._repriced(costs):
            self._replan(costs)
        elif self._until_trial_ends <= 0:
            self.plan = self._best
        self._set_patience()
        return changed

    def state(self) -> StrategyState:
        return StrategyState(self.order, self._evidence)

    def absorb(self, state: StrategyState, costs: Costs) -> None:
        if not self._age and state.order:
            self.plan = self._best = Order(arrange(self._formula, state.order))
        self._evidence.add(state.evidence.weights)
        self._age += int(state.evidence.total)
        if self._age:
            self._replan(costs)
            self._set_patience()

    def _repriced(self, costs: Costs) -> bool:
        """Whether some cost has moved by enough to matter, and to be worth a new plan."""
        if costs.prices == self._planned_for.prices:
            return False
        worth = costs.second * _REPLAN_SECONDS / _OVERHEAD / max(self._until_replan, 1)
        pairs = zip(costs.prices, self._planned_for.prices, strict=True)
        return any(abs(new - old) > min(new, old) + worth for new, old in pairs)

    def _replan(self, costs: Costs) -> None:
        checks = len(self._formula.checks)
        if checks < 2:
            self._until_replan = Strategy.patience
            return
        self._evidence.shrink(_MEMORY)
        model = Mixture(*self._evidence.table(checks))
        self._drift = DriftDetector(model, checks, self._evidence.total)
        self._planned_for = costs
        # For trivial checks, a finer plan would cost more than it could save.
        trivial = self._items_a_second * _REPLAN_SECONDS > 1024
        rows = max(min(4 * self._age, 1024 if trivial else 8192, (1 << 19) // checks), 256)

        # One imaginary item of coin tosses keeps what was never seen from seeming impossible.
        table = model.complete(rows, self._random)
        coins = self._random.choice(np.array([FALSE, TRUE], np.uint8), (_COIN_ROWS, checks))
        imagined = coins[: round(rows / self._evidence.total)]
        problem = Problem(self._formula, costs, Sample.of(np.vstack([table, imagined])))
        if (
            self._formula.clause is None
            and checks * self._formula.expression.size > _TOO_LARGE_TO_SEARCH
        ):
            self._consider(Order(arrange(self._formula, depth_first(problem))), problem, coins)
            self._until_replan = min(self._age, int(_GROWTH * _MEMORY))
            return
        worth_a_tree = max(_TREE_ITEMS, self._items_a_second * _TREE_SECONDS / _OVERHEAD)
        tree = self._plans_trees and self._age >= worth_a_tree
        self._consider(self._search(problem, tree), problem, coins)
        cost = problem.cost(self._best)
        self._items_a_second = min(costs.second / cost, 1e8) if cost else 1e8
        affordable = self._items_a_second * _REPLAN_SECONDS / _OVERHEAD
        growth = _TREE_GROWTH if tree else _GROWTH
        gap = max(growth * min(self._age, _MEMORY), min(affordable, _SLOWEST_GROWTH * self._age))
        self._until_replan = math.ceil(gap)

        self._until_trial_ends = 0
        if cost and self._allowance > 0 and gap >= affordable:
            drawn = model.sample(rows, self._random, thompson=True)
            trial = self._search(Problem(self._formula, costs, drawn), tree)
            self._try(trial, waste=problem.cost(trial) / cost - 1)

    def _search(self, problem: Problem, tree: bool) -> Plan:
        effort = _SEARCH_EFFORT if problem.settles is None or self._formula.guards else 0
        order = local_search(problem, effort, [self._best.order])
        if not tree:
            return order
        # Where outcomes are often unknown, the tree may be the worse of the two.
        plans: list[Plan] = [order, solve_dense_tree(problem, order)]
        return min(plans, key=problem.cost)

    def _consider(self, rival: Plan, problem: Problem, coins: Table) -> None:
        """Change to a plan if its savings on the items so far cover what it could lose.

        So a cheap check moves ahead of a dear one at once, and the reverse takes much evidence.
        What the written order would lose as well does not count, since the user chose it.
        """
        if rival != self._best:
            saved = (problem.cost(self._best) - problem.cost(rival)) * self._evidence.total
            tossed = Problem(self._formula, problem.costs, Sample.of(coins))
            as_written = Order(arrange(self._formula, ()))
            new, *old = (_row_costs(tossed, plan) for plan in (rival, self._best, as_written))
            if saved > _MARGIN * max(min((new - each).max() for each in old), 0):
                self._best = rival
        self.plan = self._best

    def _try(self, trial: Plan, waste: float) -> None:
        """Follow a plan for as many items as the allowance covers its expected waste."""
        waste = max(waste, _EXPLORATION)
        items = min(int(self._allowance / waste), math.ceil(self._until_replan / 2))
        if items and trial != self._best:
            self.plan = trial
            self._until_trial_ends = items
            self._allowance -= items * waste

    def _set_patience(self) -> None:
        """Look less often as the stream proves steady, and where looking costs more than asking."""
        affordable = self._items_a_second * _REVIEW_SECONDS / _OVERHEAD
        deadline = self._until_trial_ends if self._until_trial_ends > 0 else self._until_replan
        self.patience = int(min(max(8, min(self._age / 512, 4096), affordable), deadline))


def _row_costs(problem: Problem, plan: Plan) -> Floats:
    calls = flags(problem.calls(plan), problem.sample.size)
    costs: Floats = np.array(problem.costs.prices) @ calls
    return costs
