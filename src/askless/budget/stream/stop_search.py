"""Where to stop early: the best trades of mistakes for cost that a sample offers.

A plan unfolds into a tree. At a price for each kind of mistake, optimal stopping says where to
answer at once, and sweeping the prices traces the frontier.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.terms import Budget
from askless.budget.stream.proposals import Option, Proposal
from askless.logic.formula import Formula
from askless.logic.outcomes import UNASKED, Outcomes
from askless.logic.status import Status
from askless.planning.branches import may_stop
from askless.planning.plans import Order, Plan, arrange, next_check
from askless.planning.problem import Problem
from askless.stats.sample import Floats, flags
from askless.strategies.strategy import Strategy

_MAX_NODES = 2500
_IDLE = 0.05  # a check is idle if it has its rarer outcome less often than this
_NEVER = 1e30
_PRICES = np.geomspace(0.5, 3000, 28)  # of a mistake, as multiples of the mean exact cost
_ERROR_COST_RATIOS = [(1, 1), (1, 8), (8, 1), (1, _NEVER), (_NEVER, 1)]  # wrong false to true
_WORTH_STOPPING = 0.01  # of the cost. A check that is cheaper than this is simply asked
_MAX_CACHED = 10_000


@dataclass
class _Node:
    check: int
    share: float  # of the items, that come here
    rest: float  # the cost of finishing its items exactly
    wrong: tuple[float, float]  # the mistakes of answering false, and true, here
    may_stop: bool
    skipping: int = 0
    children: "dict[int, _Node]" = field(default_factory=dict)  # by the check's outcome
    choices: NDArray[np.intp] | None = None  # at each price: 0 goes on, 1 says false, 2 true

    def proposal(self, price: int) -> Proposal | None:
        if self.choices is None or not self.choices[price]:
            return None
        answer = bool(self.choices[price] - 1)
        return Proposal(answer, self.wrong[answer] / self.share, self.rest / self.share)


class StopOption(Option):
    """A plan with the places where it stops, at one price of a mistake."""

    def __init__(
        self, formula: Formula, plan: Plan, root: _Node, price: int, overhead: float
    ) -> None:
        self._formula, self._plan, self._root, self._price = formula, plan, root, price
        self._cached: dict[Outcomes, Proposal | None] = {}
        self._skipping = 0
        rows, nodes = [], [root]
        for node in nodes:
            if proposal := node.proposal(price):
                rows.append((*proposal, node.share))
                self._skipping |= node.skipping
            else:
                nodes += node.children.values()
        super().__init__(np.array(rows, np.float64), overhead)

    @property
    def skipping(self) -> int:
        return self._skipping

    def plan(self, strategy: Strategy) -> Plan:
        """In a clause, the checks ahead of the stop can follow the strategy's latest order."""
        if not strategy.flexible:
            return strategy.plan
        if self._formula.clause is None:
            return self._plan
        order = sorted(strategy.order, key=lambda check: self._skipping >> check & 1)
        return Order(arrange(self._formula, order))

    def propose(self, outcomes: Outcomes) -> Proposal | None:
        if outcomes not in self._cached:
            if len(self._cached) > _MAX_CACHED:
                self._cached.clear()
            self._cached[outcomes] = self._find_stop(outcomes)
        return self._cached[outcomes]

    def _find_stop(self, outcomes: Outcomes) -> Proposal | None:
        """Follow the tree as far as the outcomes go. Others that an item has are no obstacle."""
        status = Status(self._formula, outcomes)
        node: _Node | None = self._root if may_stop(status) else None
        while node:
            if proposal := node.proposal(self._price):
                return proposal
            if (outcome := outcomes.of(node.check)) != UNASKED:
                node = node.children.get(outcome)
            elif status.matters >> node.check & 1:
                return None
            else:  # Those other outcomes have made this check needless.
                node = max(node.children.values(), key=lambda child: child.share, default=None)
        return None


def find_options(
    problem: Problem, plans: Sequence[Plan], budget: Budget, unseen: float
) -> list[StopOption]:
    """Each plan's frontier. Every stop is taken to be wrong on a share `unseen` more than seen."""
    ratios = _ERROR_COST_RATIOS if len(budget.terms) > 1 else _ERROR_COST_RATIOS[:1]
    permitted = [budget.permits(False), budget.permits(True)]
    multiples = np.concatenate(
        [np.outer(_PRICES, np.where(permitted, r, _NEVER)) for r in ratios]
    ).T
    roots = {plan: _unfold(problem, plan, unseen) for plan in plans}
    cheapest = min(root.rest for root in roots.values())
    found = []
    for plan, root in roots.items():
        results = _prune(root, multiples * root.rest).T
        found += [
            StopOption(problem.formula, plan, root, price, root.rest - cheapest)
            for price in np.unique(results, axis=0, return_index=True)[1].tolist()
            if results[price, 0] > 0
        ]
    return found


def rearranged(problem: Problem, order: Sequence[int]) -> Iterator[Plan]:
    """Orders that let more be skipped: idle checks last, and exact ones ahead of the stops."""
    formula, sample = problem.formula, problem.sample
    exact = [check for check in order if formula.checks[check].exact]
    orders = [[check for check in order if check not in exact]]
    if formula.clause is None:
        idle = {
            check: min(sample.mass(sample.true[check]), sample.mass(sample.false[check])) < _IDLE
            for check in order
        }
        orders.append(sorted(orders[0], key=idle.__getitem__))
    for others in orders:
        for cut in {len(others) * sixth // 6 for sixth in range(6)} if exact else [0]:
            ahead = {*others[:cut], *exact}
            first = [check for check in order if check in ahead]
            yield Order(arrange(formula, first + others[cut:]))


def _unfold(problem: Problem, plan: Plan, unseen: float) -> _Node:
    """The plan's tree on the sample, breadth first, until it is too large to be worth more."""
    formula, sample, costs = problem.formula, problem.sample, problem.costs
    weights = np.full(sample.size, 1 / sample.size) if sample.weights is None else sample.weights
    row_costs = weights * (np.array(costs.prices) @ flags(problem.calls(plan), sample.size))
    answer = problem.complete[formula.root]
    top: dict[int, _Node] = {}
    queue = deque([(top, 0, Outcomes(), sample.rows, 0.0, 0)])
    for _ in range(_MAX_NODES):
        if not queue:
            break
        siblings, last_outcome, outcomes, rows, spent, paid = queue.popleft()
        status = Status(formula, outcomes)
        check = next_check(plan, status)
        if check is None:
            continue
        rest = float(row_costs @ flags([rows], sample.size)[0]) - spent * sample.mass(rows)
        wrong = (
            sample.mass(rows & ~answer.false) + unseen,
            sample.mass(rows & ~answer.true) + unseen,
        )
        skipping = status.matters & ~outcomes.asked
        node = _Node(check, sample.mass(rows), rest, wrong, may_stop(status), skipping)
        siblings[last_outcome] = node
        spent += costs.alone(check, paid)
        paid |= costs.needs[check]
        queue += [
            (node.children, outcome, outcomes.after(check, outcome), part, spent, paid)
            for outcome, part in problem.split(rows, check)
        ]
    return top[0] if top else _Node(0, 1.0, 0.0, (0.0, 0.0), False)


def _prune(root: _Node, prices: Floats) -> Floats:
    """Choose at every node. Returns the cost saved and each kind of mistake, at each price."""
    nodes = [root]
    for node in nodes:
        nodes += node.children.values()
    results: dict[int, Floats] = {}
    nothing = np.zeros((3, prices.shape[1]))
    for node in reversed(nodes):
        result = sum((results.pop(id(child)) for child in node.children.values()), nothing)
        if node.may_stop:
            going_on = result[0] - prices[0] * result[1] - prices[1] * result[2]
            stopping = (1 - _WORTH_STOPPING) * node.rest - prices * np.array(node.wrong)[:, None]
            node.choices = np.vstack([going_on, stopping]).argmax(axis=0)
            stops = np.array(
                [[0, node.rest, node.rest], [0, node.wrong[0], 0], [0, 0, node.wrong[1]]]
            )
            result = np.where(node.choices > 0, stops[:, node.choices], result)
        results[id(node)] = result
    return results[id(root)]
