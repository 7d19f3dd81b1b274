"""What a rule tree costs on the training rows, and which threshold would best fill a hole in it.

Sets of rows are the bits of Python integers, so scoring takes a few operations per check.
"""

import math
from collections import defaultdict
from collections.abc import Container, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.learn.rules.candidates import Candidates, Indices
from askless.learn.rules.prices import Prices
from askless.learn.rules.trees import Junction, RuleTree, complexity
from askless.stats.sample import Floats, bitsets, flags


class Simulation(NamedTuple):
    """The result of running a tree on the training rows."""

    true: int
    paid: dict[int, int]
    """For each resource, the rows that pay for it."""
    at_hole: int


class Score(NamedTuple):
    total: float
    """Fees and mistakes, with a penalty for each check."""
    penalty: float


class Objective:
    """Fees plus mistakes, plus a penalty that keeps a rule short and prevents overfitting."""

    def __init__(
        self,
        candidates: Candidates,
        labels: NDArray[np.bool_],
        prices: Prices,
        error_costs: tuple[float, float],
        simplicity: float,
        paid: Sequence[Container[str]] = (),
    ) -> None:
        """`paid` has, for each row, the resources that an earlier rule has bought."""
        self.candidates = candidates
        self.column_count = len(prices.columns)
        self._row_count = len(labels)
        self._rows, self._positive = (1 << len(labels)) - 1, bitsets(labels[None])[0]
        self._error_costs, self._simplicity = error_costs, simplicity
        number = {name: at for at, name in enumerate(prices.of)}
        self._costs = [price.cost for price in prices.of.values()]
        self._needs = [
            [number[each] for each in prices.with_needs([name])] for name in prices.columns
        ]
        self._fees = np.zeros((self.column_count, len(number)))
        """What reading each column pays for each resource."""
        for column, needs in enumerate(self._needs):
            self._fees[column, needs] = np.take(self._costs, needs)
        self._paid = {
            at: bitsets(np.array([payers]))[0]
            for name, at in number.items()
            if any(payers := [name in each for each in paid])
        }
        self._cache: dict[int, tuple[int, list[int]]] = {}

    def scaled(self, alarm: float, miss: float) -> "Objective":
        """The same, with the price of each kind of mistake multiplied."""
        other = copy(self)
        other._error_costs = alarm * self._error_costs[0], miss * self._error_costs[1]
        return other

    def score(self, tree: RuleTree) -> Score:
        result = self.simulate(tree)
        fees = sum(self._costs[each] * rows.bit_count() for each, rows in result.paid.items())
        false_alarms = (result.true & ~self._positive).bit_count()
        misses = (self._positive & ~result.true).bit_count()
        alarm, miss = self._error_costs
        mistakes = false_alarms * alarm + misses * miss
        penalty = self._penalty(mistakes)
        return Score(fees + mistakes + penalty * complexity(tree), penalty)

    def simulate(self, tree: RuleTree, hole: bool = False) -> Simulation:
        """Ask from left to right, as Python's `and` and `or` do."""
        paid: dict[int, int] = defaultdict(int, self._paid)
        at_hole = 0

        def true_among(rows: int, part: RuleTree) -> int:
            nonlocal at_hole
            if isinstance(part, Junction):
                open_rows = rows
                for each in part.parts:
                    true = true_among(open_rows, each)
                    open_rows = open_rows ^ true if part.is_or else true
                return rows ^ open_rows if part.is_or else open_rows
            if part is None:
                at_hole = rows
                return rows if hole else 0
            holds, needs = self._cache.get(part) or self._look_up(part)
            for resource in needs:
                paid[resource] |= rows
            return rows & holds

        return Simulation(true_among(self._rows, tree), paid, at_hole)

    def fill(self, tree: RuleTree, columns: Indices, balance: float = 0) -> int:
        """The candidate on `columns`, or its negation, that costs least in the tree's hole.

        At a `balance` of 1, the rows that want it true and those that want it false weigh the
        same. That finds the first checks of a term, which pay only once the term is whole.
        """
        no, yes = self.simulate(tree, hole=False), self.simulate(tree, hole=True)
        rows, weights = self._cost_differences(no, yes, columns)
        if balance and len(rows):
            magnitudes = abs(weights)
            imbalance = weights.sum(axis=1) / (magnitudes.sum(axis=1) + 1e-300)
            weights -= balance * imbalance[:, None] * magnitudes

        unpaid = np.full(len(self._costs), no.at_hole.bit_count())
        for resource, payers in no.paid.items():
            unpaid[resource] -= (payers & no.at_hole).bit_count()
        fees, totals = np.full(self.column_count, np.inf), np.zeros(self.column_count)
        fees[columns], totals[columns] = self._fees[columns] @ unpaid, weights.sum(axis=1)

        column, inside = self.candidates.column, self.candidates.weigh(columns, rows, weights)
        plain, negated = fees[column] + inside, (fees + totals)[column] - inside
        rounding = 1e-9 * (abs(totals).max() + max(self._error_costs))
        negate = negated.min() < plain.min() - rounding
        losses = negated if negate else plain
        # Of a column's equally good thresholds, the middle one is the safest on new rows.
        ties = np.flatnonzero(losses <= losses.min() + rounding)
        ties = ties[column[ties] == column[ties[0]]]
        best = int(ties[len(ties) // 2])
        return ~best if negate else best

    def _penalty(self, mistakes: float) -> float:
        """What a check must save, by minimum description length.

        Naming it takes log(candidates), and each label that it puts right saves the log-odds of
        being right. So a check on noisy labels must fix more of them than one on clean labels.
        """
        price = math.sqrt(math.prod(self._error_costs))
        odds = self._row_count / (mistakes / price + 1) - 1
        naming = math.log(2 + len(self.candidates.thresholds))
        return self._simplicity * price * naming / math.log(max(odds, math.e))

    def _cost_differences(
        self, no: Simulation, yes: Simulation, columns: Indices
    ) -> tuple[Indices, Floats]:
        """The rows that the hole matters to, and for each column, what true costs over false."""
        flipped = yes.true ^ no.true
        alarm, miss = self._error_costs
        changes = [flipped & ~self._positive, flipped & self._positive]
        amounts, resources = [alarm, -miss], [0, 0]
        for resource in sorted(no.paid):
            before, after = no.paid[resource], yes.paid[resource]
            for rows, sign in ((after & ~before, 1), (before & ~after, -1)):
                if rows:
                    changes.append(rows)
                    amounts.append(sign * self._costs[resource])
                    resources.append(resource)
        # What the column itself needs is paid whichever way the check goes.
        avoidable = self._fees[columns][:, resources] == 0
        avoidable[:, :2] = True
        changed = flags(changes, self._row_count)
        matter = np.flatnonzero(changed.any(axis=0))
        return matter, (avoidable * amounts) @ changed.take(matter, axis=1).astype(np.float64)

    def _look_up(self, check: int) -> tuple[int, list[int]]:
        candidate = max(check, ~check)
        holds = self.candidates.holds(candidate) ^ (check < 0)
        self._cache[check] = bitsets(holds[None])[0], self._needs[self.candidates.column[candidate]]
        return self._cache[check]
