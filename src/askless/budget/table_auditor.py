"""Chooses which items of a whole table to buy: first to learn from, and then as audits."""

import math
from collections.abc import Callable, Generator
from typing import Protocol

import numpy as np

from askless.budget.guarantee.table_ledger import Flags, TableLedger
from askless.budget.guarantee.terms import Budget
from askless.budget.stream.rates import TINY
from askless.budget.table_plan import Indices, Position, Proposals, TablePlan, plan_table
from askless.stats.sample import Floats

Purchase = tuple[Indices, Floats | None]
"""Items to answer exactly, and how many items each stands for if they were drawn at random."""

_ROUND_GROWTH = 0.25  # of the answers bought so far
_RANDOM_SHARE = 0.2  # of each round, to calibrate the risks of the items that seem safe
_LARGEST_WEIGHT = 25.0
_LEFT_DECLINED = 0.25  # stop learning when what is declined costs this share of the audits
_DECLINED_SHARE = 0.4  # of what is declined, to learn from after each round of audits
_AUDIT_ROUND_SHARE = 0.2  # of the bound's expected growth, in each round of audits
_PRIOR_CATCHES = 4.0
_FADING = 0.7  # of the evidence on the risks, with each round that improves the model
# Risks are taken to be lower while learning and higher while auditing. What has been bought cannot
# be returned, whereas what is declined can still be taken if the audits find little.
_OPTIMISM = 0.6
_PESSIMISM = 1.25
_MAX_ATTEMPTS = 4


class TableState(Protocol):
    """The items, as they stand between rounds."""

    labels: int
    """How many answers have been bought."""

    @property
    def unknown(self) -> int:
        """How many exact answers are neither true nor false."""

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
        self._caught = self._expected = 0.0

    def learning_round(self, pool: Proposals, weight: float) -> Generator[Purchase]:
        """The next items to learn from, if any, in a sample whose items each stand for `weight`.

        The doubtful items would have to be bought anyway, and they teach the most.
        """
        if not len(pool.items):
            return
        pool = pool.safest_first()
        plan = self._plan(self._corrected(pool, _OPTIMISM), self.ledger, weight)
        declined, audits = (plan.rates == 1).sum(), plan.rates[plan.rates < 1].sum()
        to_come, (*_, money) = weight * (declined + audits), self._table.position()
        affordable = money / pool.savings.mean()
        self.expected_purchases = min(to_come, affordable)
        bought = self._table.labels
        size = max(int(_ROUND_GROWTH * bought), self._least)
        # Other answers are worth buying too, until learning has cost as much as all the rest will.
        if bought >= self.expected_purchases or size > len(pool.items) / 2:
            size = min(size, int(declined - _LEFT_DECLINED * audits) * 2 // 3)
        # Under a cap, most of what is left must go on audits, which answer several items each.
        size = int(min(size, affordable - weight * audits, affordable / 3))
        if size < self._least / 2:
            return
        drawn = size if not bought else math.ceil(_RANDOM_SHARE * size)
        others = len(pool.items) - (size - drawn)
        sample, weights = self._draw(pool.part(slice(others)), drawn)
        items = np.concatenate([pool.items[others:], sample.items])
        weights = np.concatenate(
            [np.ones(size - drawn), weights if size > drawn else np.ones(drawn)]
        )
        mixed = self._coins.permutation(len(items))
        yield items[mixed], weights[mixed]
        self._caught, self._expected = _FADING * self._caught, _FADING * self._expected
        if size > drawn:
            self._check_risks(sample)

    def saving(self, pool: Proposals, weight: float) -> float:
        """What shortcuts are expected to save on an item, as things stand."""
        if not len(pool.items):
            return 0.0
        pool = self._corrected(pool.safest_first(), 1.0)
        return float(np.mean((1 - self._plan(pool, self.ledger, weight).rates) * pool.savings))

    def audit_rounds(self, score: Callable[[Indices], object]) -> Generator[Purchase]:
        """Toss for the proposals, safest first, for as long as the budget has room.

        Between rounds it learns from the most doubtful, and has it `score` the rest again.
        """
        while len((proposals := self._untossed(_PESSIMISM)).items):
            plan = self._plan(proposals, self.ledger)
            self.expected_purchases = float(plan.rates.sum())
            taken = np.flatnonzero(plan.rates < 1)
            if not len(taken):
                return
            enough = (np.cumsum(plan.growth[taken]) >= _AUDIT_ROUND_SHARE * plan.growth.sum()) & (
                np.cumsum(plan.rates[taken]) >= self._least
            )
            taken = taken[: int(enough.argmax()) + 1] if enough.any() else taken
            batch, rates = proposals.part(taken), plan.rates[taken]
            audited = self.ledger.toss(batch, rates, plan.lambda_index)
            audits = batch.part(audited)
            yield audits.items, np.minimum(1 / rates[audited], _LARGEST_WEIGHT)
            self.ledger.resolve(audits.items[self._table.agrees(audits)])
            self._check_risks(self._table.proposals(audits.items))
            answers, true, _ = self._table.position()
            rest = self._table.proposals()
            self.ledger.keep_what_fits(
                answers + len(rest.items),
                true + rest.expected_true,
                final=False,
                unknown=self._table.unknown,
            )
            self._start_again_if_cheaper()
            yield self._coins.permutation(self._surely_declined()), None
            score(self._untossed().items)

    def settle(self) -> None:
        """Drop any shortcuts that the answers as they really stand do not cover."""
        self.ledger.keep_what_fits(
            *self.answers_with(self.ledger), final=True, unknown=self._table.unknown
        )

    def answers_with(self, ledger: TableLedger) -> tuple[int, int]:
        """How many answers there are with a ledger's shortcuts, and how many of them are true."""
        answers, true, _ = self._table.position()
        shortcuts = self._table.proposals(ledger.shortcuts)
        return answers + len(shortcuts.items), true + int(shortcuts.answers.sum())

    def _untossed(self, bias: float = 1.0) -> Proposals:
        """Safest first. Only these may change, since a proposal is fixed before its toss."""
        proposals = self._table.proposals()
        rest = proposals.part(~np.isin(proposals.items, self.ledger.shortcuts))
        return self._corrected(rest.safest_first(), bias)

    def _start_again_if_cheaper(self) -> None:
        """After bad luck it may pay to drop every shortcut, and toss again on a new ledger."""
        rest, attempt = self._untossed(_PESSIMISM), self.ledger.attempt + 1
        if len(rest.items) and attempt < _MAX_ATTEMPTS:
            everything = self._corrected(self._table.proposals().safest_first(), _PESSIMISM)
            fresh = TableLedger(self._budget, self._coins, attempt)
            if self._plan(everything, fresh).loss < 0.7 * self._plan(rest, self.ledger).loss:
                self.ledger = fresh

    def _surely_declined(self) -> Indices:
        """Some of the proposals that would have no room even if the audits went well."""
        rest = self._untossed(_OPTIMISM)
        if not len(rest.items):
            return rest.items
        rates, (*_, money) = self._plan(rest, self.ledger).rates, self._table.position()
        spare = money / rest.savings.mean() - rates[rates < 1].sum()
        size = int(_DECLINED_SHARE * min((rates == 1).sum(), spare))
        return rest.items[-size:] if size >= self._least / 2 else rest.items[:0]

    def _check_risks(self, bought: Proposals) -> None:
        """Compare the mistakes among some items drawn at random with what their risks foretold."""
        self._caught += float((~self._table.agrees(bought)).sum())
        self._expected += float(bought.risks.sum())

    def _corrected(self, proposals: Proposals, bias: float) -> Proposals:
        factor = bias * (self._caught + _PRIOR_CATCHES) / (self._expected + _PRIOR_CATCHES)
        return proposals._replace(risks=np.minimum(proposals.risks * factor, 1))

    def _plan(self, proposals: Proposals, ledger: TableLedger, weight: float = 1.0) -> TablePlan:
        (answers, true), (*_, money) = self.answers_with(ledger), self._table.position()
        shortcuts = np.bincount(
            self._table.proposals(ledger.shortcuts).answers, minlength=2
        ).tolist()
        position = Position(
            answers, true, self._table.unknown, shortcuts, money, ledger.scores, ledger.lambda_index
        )
        return plan_table(proposals, self._budget, position, weight)

    def _draw(self, pool: Proposals, size: int) -> tuple[Proposals, Floats]:
        """A sample that favours risky items, and how many items each stands for."""
        chances = np.sqrt(pool.risks) + TINY
        chances /= chances.sum()
        drawn = self._coins.choice(len(chances), size, replace=False, p=chances)
        return pool.part(drawn), np.clip(1 / (size * chances[drawn]), 1, _LARGEST_WEIGHT)
