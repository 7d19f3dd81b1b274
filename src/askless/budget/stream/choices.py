"""Chooses a price on mistakes, and a λ to plan for, that a stream's ledger can keep up with."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.bound import LAMBDAS
from askless.budget.guarantee.ledger import Ledger
from askless.budget.guarantee.terms import Budget, Term
from askless.budget.stream.proposals import Option, Proposal
from askless.budget.stream.rates import (
    BINS,
    PRICES,
    TINY,
    RateTables,
    bin_of,
    bins_of,
    price_pairs,
    rate_tables,
)
from askless.stats.sample import Floats

_USABLE_LAMBDAS = 9  # the rest would need rates that are lower than the lowest
_HORIZON = 0.25  # plan for the stream to grow by this share
_STALL_WEIGHT = 5.0  # catches come in jumps and risks are estimates, so stalls exceed the forecast
_LOOKS = (1 / 16, 1 / 4, 1)  # shares of the horizon


class PriceChoice(NamedTuple):
    option: Option
    lambda_index: int
    prices: tuple[int, int]
    """For a wrong false and a wrong true, as places among the prices."""
    scale: float
    """The cost that prices are multiples of."""
    saving: float
    """What it is expected to save on an item."""

    active: float
    """The share of the time for which the ledger is expected to allow it."""

    def audit_rate(self, proposal: Proposal, risk_factor: float = 1.0) -> float:
        """1 for a proposal that is not worth taking."""
        if proposal.saving <= 0:
            return 1.0
        place = bin_of(proposal.risk * risk_factor * self.scale / proposal.saving)
        return _tables().rates.item(self.lambda_index, self.prices[proposal.answer], place)


class ChoiceGrid:
    """For each λ and each pair of prices: the best of some options, and what it saves and spends.

    Args:
        multipliers: Rows of a factor that risks are corrected by, and how often it applies.
    """

    def __init__(
        self, options: Sequence[Option], budget: Budget, multipliers: Floats | None = None
    ) -> None:
        self._options = options
        self._scale = max(float(each.proposals[:, 2] @ each.proposals[:, 3]) for each in options)
        self._pairs = price_pairs(budget)
        factors = np.ones((1, 2)) if multipliers is None else multipliers
        risks, savings = np.stack([self._binned(each, factors) for each in options], axis=1)
        tables = _tables()

        def at_each_pair(table: Floats, amounts: Floats) -> Floats:
            """Indexed by answer, option, λ and pair of prices."""
            found = np.tensordot(amounts, table, ([2], [2])).swapaxes(0, 1)
            return np.stack([found[answer][..., self._pairs[answer]] for answer in (0, 1)])

        overheads = np.array([each.overhead for each in options])[:, None, None]
        saved = at_each_pair(1 - tables.rates, savings).sum(axis=0) - overheads
        spent = at_each_pair(tables.growth, risks)
        prices = np.append(PRICES, 0)[self._pairs][:, None, None] * self._scale
        self._best = (saved - (prices * spent).sum(axis=0)).argmax(axis=0)
        best = (self._best, *np.indices(self._best.shape))
        self._saved = saved[best]
        self._spent = spent[:, *best]
        self._wrong = at_each_pair(1 - tables.rates, risks)[:, *best]
        self._variance = at_each_pair(tables.variance, risks)[:, *best]

    def choose(self, ledger: Ledger, true_share: float) -> PriceChoice | None:
        """The choice that saves most, allowing for the time in which the ledger would refuse it."""
        active = np.min([self._active(ledger, term, true_share) for term in ledger.terms], axis=0)
        savings = self._saved * active
        row, pair = map(int, np.unravel_index(savings.argmax(), savings.shape))
        if savings[row, pair] <= 0:
            return None
        false, true = self._pairs[:, pair].tolist()
        option = self._options[self._best[row, pair]]
        return PriceChoice(
            option, row, (false, true), self._scale, savings.item(row, pair), active.item(row, pair)
        )

    def _active(self, ledger: Ledger, term: Term, true_share: float) -> Floats:
        """The share of the time for which one limit is expected to allow each choice."""
        answers = [int(answer) for answer in term.answers]
        spent, variance = self._spent[answers].sum(axis=0), self._variance[answers].sum(axis=0)
        horizon, allowed = max(_HORIZON * ledger.totals.answers, 1), ledger.allowance(term)
        earned = (ledger.allowance(term, horizon, horizon * true_share) - allowed) / horizon
        slack = allowed - ledger.bounds[term.name].by_lambda()[:_USABLE_LAMBDAS, None]
        looks = np.multiply(_LOOKS, horizon)[:, None, None]
        shortfall = _shortfall(slack + looks * (earned - spent), looks * variance).max(axis=0)
        active = 1 - _STALL_WEIGHT * shortfall / (horizon * np.maximum(spent, earned) + TINY)
        if in_flight := ledger.in_flight:
            # Until those audits return, the slack has room for only so many shortcuts.
            room = np.maximum(slack, 0) * self._wrong[answers].sum(axis=0) / (spent + TINY)
            wanted = np.maximum(self._saved / self._scale, TINY)
            active = np.minimum(active, room / (room + in_flight) / wanted)
        return np.where(spent > 0, np.maximum(active, 0) * (slack >= 0), 1)

    def _binned(self, option: Option, factors: Floats) -> Floats:
        """The risk and the saving in each bin, for each answer."""
        answers, risks, savings, shares = option.proposals.T[:, :, None]
        risks, shares = np.minimum(risks * factors[:, 0], 1), shares * factors[:, 1]
        places = bins_of(risks * self._scale / np.maximum(savings, 1e-300))
        cells = (answers * len(BINS) + places).astype(np.intp).ravel()
        sums = [np.bincount(cells, (shares * x).ravel(), 2 * len(BINS)) for x in (risks, savings)]
        return np.reshape(sums, (2, 2, len(BINS)))


@cache
def _tables() -> RateTables:
    return rate_tables(LAMBDAS[:_USABLE_LAMBDAS], lowest_rate=2**-9)


def _shortfall(mean: Floats, variance: Floats) -> Floats:
    """About how far below zero a normal variable is expected to fall."""
    width = 0.6 * np.sqrt(variance) + 1e-9
    shortfall: Floats = width * np.logaddexp(0, -mean / width)
    return shortfall
