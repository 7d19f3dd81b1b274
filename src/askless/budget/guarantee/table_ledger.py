"""The ledger of a whole table. Nothing goes out until the end, so it can take shortcuts back.

The table's size is known, so one λ is fixed before the first toss. As in `bound`, exp(λM − S) is a
martingale, and with probability 1 − δ it stays below 1/δ after every toss. So after the last toss
the ledger may keep whichever prefix of its shortcuts fits the budget, and drop the rest.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.bound import penalty
from askless.budget.guarantee.ledger import ShortcutCounts, Totals
from askless.budget.guarantee.risk import for_report, for_start, for_term
from askless.budget.guarantee.terms import Budget, Counts
from askless.budget.table_plan import LAMBDAS, Indices, Proposals
from askless.stats.sample import Floats

Flags = NDArray[np.bool_]


class _Tosses(NamedTuple):
    items: Indices
    answers: Flags
    rates: Floats
    audited: Flags
    caught: Flags


class TableLedger:
    """One attempt. If it goes badly another can replace it, with a smaller share of δ."""

    def __init__(self, budget: Budget, coins: "np.random.Generator", attempt: int = 0) -> None:
        self.attempt = attempt
        self.lambda_index: int | None = None
        self._budget, self._coins = budget, coins
        self._risk = for_start(1 - budget.confidence, attempt)
        self._threshold = -math.log(for_term(self._risk, len(budget.terms)))
        kinds = (np.intp, bool, float, bool, bool)
        self._tosses = _Tosses(*(np.empty(0, kind) for kind in kinds))
        self._ended = False

    @property
    def shortcuts(self) -> Indices:
        """The items that were not audited, and that still stand."""
        return self._tosses.items[~self._tosses.audited]

    @property
    def scores(self) -> dict[str, float]:
        """For each term, S + log(1/δ). Once shortcuts have been dropped, none may follow."""
        ended = math.inf if self._ended else 0.0
        terms = self._budget.terms
        return {t.name: self._scores(t.answers)[-1] + self._threshold + ended for t in terms}

    def toss(self, proposals: Proposals, rates: Floats, lambda_index: int) -> Flags:
        """Which proposals to audit. Each audit is a catch until `resolve` finds it right."""
        assert not self._ended and self.lambda_index in (None, lambda_index)
        self.lambda_index = lambda_index
        audited = self._toss_coins(rates)
        new = _Tosses(proposals.items, proposals.answers, rates, audited, audited)
        self._tosses = _Tosses._make(map(np.concatenate, zip(self._tosses, new, strict=True)))
        return audited

    def resolve(self, confirmed: Indices) -> None:
        """Take the audited items whose exact answers agree with their proposals."""
        self._tosses.caught[np.isin(self._tosses.items, confirmed)] = False

    def keep_what_fits(self, answers: float, true: float, *, final: bool, unknown: int = 0) -> None:
        """Keep the longest prefix that the budget allows, given the table's totals with them all.

        In the `final` count, a shortcut that is dropped no longer counts as an answer.
        """
        tosses = self._tosses
        standing, standing_true = ~tosses.audited, ~tosses.audited & tosses.answers
        dropped = [final * (each.sum() - _running(each)) for each in (standing, standing_true)]
        bounds = {t.name: self._bounds(t.answers, self._threshold) for t in self._budget.terms}
        shortcuts = _running(standing & ~standing_true), _running(standing_true)
        counts = Counts(answers - dropped[0], true - dropped[1], shortcuts, unknown=unknown)
        fits = self._budget.allows(bounds, counts)
        kept = int(np.flatnonzero(fits)[-1])
        self._ended |= kept < len(standing)
        self._tosses = _Tosses._make(column[:kept] for column in tosses)

    def totals(self, answers: int, true: int) -> tuple[Totals, ShortcutCounts]:
        tosses, terms = self._tosses, self._budget.terms
        mistakes = {t.name: float(self._bounds(t.answers, self._threshold)[-1]) for t in terms}
        by_answer = np.bincount(tosses.answers[~tosses.audited], minlength=2).tolist()
        threshold = -math.log(for_report(self._risk))
        wrong = [float(self._bounds((answer,), threshold)[-1]) for answer in (False, True)]
        audits, catches = int(tosses.audited.sum()), int(tosses.caught.sum())
        totals = Totals(answers, true, sum(by_answer), audits, catches, mistakes)
        return totals, ShortcutCounts(by_answer=by_answer, wrong=wrong)

    def _toss_coins(self, rates: Floats) -> Flags:
        return self._coins.random(len(rates)) < rates

    @property
    def _lambda(self) -> float:
        return float(LAMBDAS[self.lambda_index or 0])

    def _scores(self, answers: tuple[bool, ...]) -> Floats:
        """S after each prefix, for the proposals of some answers."""
        tosses = self._tosses
        counted = tosses.caught & np.isin(tosses.answers, answers)
        return _running(np.where(counted, penalty(tosses.rates, self._lambda), 0))

    def _bounds(self, answers: tuple[bool, ...], threshold: float) -> Floats:
        """After each prefix, a bound on the wrong shortcuts that gave some answers."""
        shortcuts = _running(~self._tosses.audited & np.isin(self._tosses.answers, answers))
        return np.minimum(np.floor((self._scores(answers) + threshold) / self._lambda), shortcuts)


def _running(values: Floats | Flags) -> Floats:
    """The sum of each prefix, from the empty one."""
    return np.concatenate([[0.0], np.cumsum(values)])
