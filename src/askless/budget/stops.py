"""Where to stop early: the best trades of mistakes for cost that a sample offers.

A plan unfolds into a tree. At a price for each kind of mistake, optimal stopping says where to
answer at once, and sweeping the prices traces the frontier.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from askless.budget.terms import Term
from askless.logic.outcomes import Outcomes
from askless.logic.status import Status
from askless.planning.plans import Order, Plan, arrange, next_check
from askless.planning.problem import Problem
from askless.stats.sample import Floats, flags

_MAX_NODES = 2500
_IDLE = 0.05  # a check is idle if it has its rarer outcome less often than this
_NEVER = 1e30
# The price of a mistake, as a multiple of the mean exact cost.
_PRICES = np.geomspace(0.3, 3000, 60)
# How that price falls on a wrong false and a wrong true.
_SLANTS = [(1, 1), (1, 8), (8, 1), (1, _NEVER), (_NEVER, 1)]


@dataclass
class _Node:
    outcomes: Outcomes
    share: float  # of the items, that come here
    rest: float  # the cost of finishing its items exactly
    wrong: tuple[float, float]  # the mistakes of answering false, and true, here
    may_stop: bool
    skipping: int = 0
    children: "list[_Node]" = field(default_factory=list)
    choices: NDArray[np.intp] | None = None  # at each price: 0 goes on, 1 says false, 2 true


@dataclass
class Option:
    """A plan with places to stop. Figures are means for an item, before audits."""

    plan: Plan
    cost: float
    skipped_cost: float
    wrong: tuple[float, float]
    """The share of items wrongly answered false, and true."""
    answers: tuple[bool, ...]
    """The answers that its shortcuts give."""
    _root: _Node
    _price: int

    @cached_property
    def stops(self) -> dict[Outcomes, bool]:
        """The answer to give, by the outcomes so far."""
        return {node.outcomes: answer for node, answer in self._stopping()}

    @cached_property
    def share(self) -> float:
        """Of the items, those that reach a stop."""
        return sum(node.share for node, _ in self._stopping())

    @property
    def skipping(self) -> int:
        """A mask of the checks that its shortcuts leave unasked."""
        return reduce(or_, (node.skipping for node, _ in self._stopping()), 0)

    def wrong_under(self, term: Term) -> float:
        return sum(self.wrong[answer] for answer in term.answers)

    def _stopping(self) -> Iterator[tuple[_Node, bool]]:
        nodes = [self._root]
        for node in nodes:
            if node.choices is not None and node.choices[self._price]:
                yield node, bool(node.choices[self._price] - 1)
            else:
                nodes += node.children


def options(problem: Problem, plans: Sequence[Plan], doubt: float) -> list[Option]:
    """Each plan's frontier. Every stop is taken to be wrong on a share `doubt` more than seen."""
    found = []
    for plan in dict.fromkeys(plans):
        root = _unfold(problem, plan, doubt)
        prices = np.concatenate([np.outer(_PRICES * root.rest, slant) for slant in _SLANTS]).T
        results = _prune(root, prices).T
        for price in np.unique(results, axis=0, return_index=True)[1].tolist():
            saved, wrongly_false, wrongly_true = results[price].tolist()
            wrong = (wrongly_false, wrongly_true)
            if answers := tuple(answer for answer in (False, True) if wrong[answer]):
                found.append(Option(plan, root.rest - saved, saved, wrong, answers, root, price))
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


def _unfold(problem: Problem, plan: Plan, doubt: float) -> _Node:
    """The plan's tree on the sample, breadth first, until it is too large to be worth more."""
    formula, sample, costs = problem.formula, problem.sample, problem.costs
    exact = sum(check.exact << at for at, check in enumerate(formula.checks))
    weights = np.full(sample.size, 1 / sample.size) if sample.weights is None else sample.weights
    row_costs = weights * (np.array(costs.prices) @ flags(problem.calls(plan), sample.size))
    answer = problem.complete[formula.root]
    top: list[_Node] = []
    queue = deque([(top, Outcomes(), sample.rows, 0.0, 0)])
    for _ in range(_MAX_NODES):
        if not queue:
            break
        siblings, outcomes, rows, spent, paid = queue.popleft()
        status = Status(formula, outcomes)
        check = next_check(plan, status)
        if check is None:
            continue
        rest = float(row_costs @ flags([rows], sample.size)[0]) - spent * sample.mass(rows)
        wrong = (
            sample.mass(rows & ~answer.false) + doubt,
            sample.mass(rows & ~answer.true) + doubt,
        )
        unsure = (outcomes.unknown | outcomes.failed) & status.matters
        at_stake = exact & status.matters & ~(outcomes.true | outcomes.false)
        may_stop = status.value is None and not (unsure or at_stake or status.wanted)
        skipping = status.matters & ~outcomes.asked
        siblings.append(node := _Node(outcomes, sample.mass(rows), rest, wrong, may_stop, skipping))
        spent += costs.alone(check, paid)
        paid |= costs.needs[check]
        queue += [
            (node.children, outcomes.after(check, outcome), part, spent, paid)
            for outcome, part in problem.split(rows, check)
        ]
    return top[0] if top else _Node(Outcomes(), 1.0, 0.0, (0.0, 0.0), False)


def _prune(root: _Node, prices: Floats) -> Floats:
    """Choose at every node. Returns the cost saved and each kind of mistake, at each price."""
    nodes = [root]
    for node in nodes:
        nodes += node.children
    results: dict[int, Floats] = {}
    nothing = np.zeros((3, prices.shape[1]))
    for node in reversed(nodes):
        result = sum((results.pop(id(child)) for child in node.children), nothing)
        if node.may_stop:
            going_on = result[0] - prices[0] * result[1] - prices[1] * result[2]
            stopping = node.rest - prices * np.array(node.wrong)[:, None]
            node.choices = np.vstack([going_on, stopping]).argmax(axis=0)
            stops = np.array(
                [[0, node.rest, node.rest], [0, node.wrong[0], 0], [0, 0, node.wrong[1]]]
            )
            result = np.where(node.choices > 0, stops[:, node.choices], result)
        results[id(node)] = result
    return results[id(root)]
