"""Chooses which items of a whole table to buy: first to learn from, and then as audits."""

import math
from collections.abc import Generator
from typing import Protocol

import numpy as np

from askless.budget.rates import TINY
from askless.budget.table_ledger import Flags, TableLedger
from askless.budget.table_plan import Indices, Position, Proposals, TablePlan, plan_table
from askless.budget.terms import Budget
from askless.stats.sample import Floats

Purchase = tuple[Indices, Floats | None]
"""Items to answer exactly, and how many items each stands for if they were drawn at random."""

_ROUND_GROWTH = 0.25  # of the answers bought so far
_RANDOM_SHARE = 0.2  # of each round, to calibrate the risks of the items that seem safe
_LARGEST_WEIGHT = 25.0
_LEFT_DECLINED = 0.25  # stop learning when what is declined costs this share of the audits
_SWEEP_SHARE = 0.2  # of the bound's expected growth, in each round of audits
_PRIOR_CATCHES = 2.0
_PESSIMISM = 1.4  # what is left after the doubtful items are bought is riskier than it looks
_MAX_ATTEMPTS = 4


class TableState(Protocol):
    """The items, as they stand between rounds."""

    def proposals(self, items: Indices | None = None) -> Proposals:
        """Those of some items, or else of all that have one and are not bought yet."""

    def agrees(self, proposals: Proposals) -> Flags:
        """Whether each item's exact answer is the one that was proposed."""

    def position(self) -> tuple[int, int, float]:
        """How many exact answers there are, how many are true, and the money that is left."""


class TableAuditor:
    """Its choices affect only cost. The ledger alone decides what may go out."""

    def __init__(
        self, budget: Budget, table: TableState, coins: np.random.Generator, least: int
    ) -> None:
        """A round has at `least` so many items, where there are enough."""
        self.ledger = TableLedger(budget, coins)
        self.expected_purchases = 0.0
        """How many more items it expects to buy."""
        self._budget, self._table, self._coins, self._least = budget, table, coins, least
        self._bought = 0
        self._risk_factor = _PESSIMISM

    def next_lesson(self, pool: Proposals, weight: float) -> Purchase | None:
        """The next items to learn from, in a sample whose items each stand for `weight`.

        The doubtful items would have to be bought anyway, and they teach the most.
        """
        if not len(pool.items):
            return None
        pool = self._corrected(pool)
        plan = self._plan(pool, self.ledger, weight)
        declined, audits = (plan.rates == 1).sum(), plan.rates[plan.rates < 1].sum()
        to_come, (*_, money) = weight * (declined + audits), self._table.position()
        affordable = money / pool.savings.mean()
        self.expected_purchases = min(to_come, affordable)
        size = max(int(_ROUND_GROWTH * self._bought), self._least)
        # Other answers are worth buying too, until learning has cost as much as all the rest will.
        if self._bought >= self.expected_purchases or size > len(pool.items) / 2:
            size = min(size, int(declined - _LEFT_DECLINED * audits) * 2 // 3)
        # Under a cap, most of what is left must go on audits, which answer several items each.
        size = int(min(size, affordable - weight * audits, affordable / 3))
        if size < self._least / 2:
            return None
        drawn = size if not self._bought else math.ceil(_RANDOM_SHARE * size)
        self._bought += size
        return self._doubtful_and_random(pool, size - drawn, drawn)

    def saving(self, pool: Proposals, weight: float) -> float:
        """What shortcuts are expected to save on an item, as things stand."""
        if not len(pool.items):
            return 0.0
        pool = self._corrected(pool)
        return float(np.mean((1 - self._plan(pool, self.ledger, weight).rates) * pool.savings))

    def sweep(self) -> Generator[Purchase]:
        """Toss for the proposals, safest first, for as long as the budget has room."""
        caught = expected = 0.0
        while chosen := self._next_sweep():
            proposals, plan = chosen
            self.expected_purchases = float(plan.rates.sum())
            taken = np.flatnonzero(plan.rates < 1)
            if not len(taken):
                return
            enough = (np.cumsum(plan.growth[taken]) >= _SWEEP_SHARE * plan.growth.sum()) & (
                np.cumsum(plan.rates[taken]) >= self._least
            )
            taken = taken[: int(enough.argmax()) + 1] if enough.any() else taken
            batch, rates = proposals.part(taken), plan.rates[taken]
            audited = self.ledger.toss(batch, rates, plan.lambda_index)
            audits = batch.part(audited)
            yield audits.items, np.minimum(1 / rates[audited], _LARGEST_WEIGHT)
            right = self._table.agrees(audits)
            self.ledger.resolve(audits.items[right])
            caught += (~right).sum()
            expected += audits.risks.sum() / self._risk_factor
            self._risk_factor = (caught + _PESSIMISM * _PRIOR_CATCHES) / (expected + _PRIOR_CATCHES)
            answers, true, _ = self._table.position()
            rest = self._table.proposals()
            self.ledger.keep_what_fits(
                answers + len(rest.items), true + rest.expected_true, final=False
            )

    def settle(self) -> None:
        """Drop any shortcuts that the answers as they really stand do not cover."""
        answers, true, _ = self._table.position()
        shortcuts = self._table.proposals(self.ledger.shortcuts)
        answers, true = answers + len(shortcuts.items), true + int(shortcuts.answers.sum())
        self.ledger.keep_what_fits(answers, true, final=True)

    def _next_sweep(self) -> tuple[Proposals, TablePlan] | None:
        """The proposals still to toss for, under this attempt or, if it is cheaper, a new one."""
        everything = self._corrected(self._table.proposals())
        rest = everything.part(~np.isin(everything.items, self.ledger.shortcuts))
        if not len(rest.items):
            return None
        plan = self._plan(rest, self.ledger)
        if self.ledger.lambda_index is not None and self.ledger.attempt + 1 < _MAX_ATTEMPTS:
            fresh = TableLedger(self._budget, self._coins, self.ledger.attempt + 1)
            if (again := self._plan(everything, fresh)).loss < 0.7 * plan.loss:
                self.ledger = fresh
                return everything, again
        return rest, plan

    def _corrected(self, proposals: Proposals) -> Proposals:
        """Safest first, with their risks corrected by what the audits have found."""
        risks = np.minimum(proposals.risks * self._risk_factor, 1)
        return proposals._replace(risks=risks).safest_first()

    def _plan(self, proposals: Proposals, ledger: TableLedger, weight: float = 1.0) -> TablePlan:
        answers, true, money = self._table.position()
        standing = self._table.proposals(ledger.shortcuts)
        answers, true = answers + len(standing.items), true + int(standing.answers.sum())
        position = Position(answers, true, money, ledger.scores, ledger.lambda_index)
        return plan_table(proposals, self._budget, position, weight)

    def _doubtful_and_random(self, pool: Proposals, doubtful: int, drawn: int) -> Purchase:
        others = len(pool.items) - doubtful
        chances = np.sqrt(pool.risks[:others]) + TINY
        chances /= chances.sum()
        sample = self._coins.choice(others, min(drawn, others), replace=False, p=chances)
        weights = np.clip(1 / (drawn * chances[sample]), 1, _LARGEST_WEIGHT if doubtful else 1)
        items = np.concatenate([pool.items[others:], pool.items[sample]])
        mixed = self._coins.permutation(len(items))
        return items[mixed], np.concatenate([np.ones(doubtful), weights])[mixed]
