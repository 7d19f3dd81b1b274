"""Plans the audits of a whole table: which proposals to take, at what rates, and with what λ."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.terms import Budget, Counts
from askless.budget.stream.rates import TINY, RateTables, bins_of, price_pairs, rate_tables
from askless.stats.sample import Floats

Indices = NDArray[np.intp]

LAMBDAS: Floats = np.exp2(-np.arange(26) / 2)

_CAUTION = 0.5  # one large jump could use up the whole allowance
_GROUPS = 128
_MARGIN = 1.5  # standard deviations of the bound, kept back so that few sweeps end early
_UNDECIDED = 1e3  # what leaving an item undecided costs, as a multiple of buying it


class Proposals(NamedTuple):
    """A proposal for each of some items of a table."""

    items: Indices
    answers: NDArray[np.bool_]
    risks: Floats
    savings: Floats

    def part(self, chosen: Indices | NDArray[np.bool_] | slice) -> "Proposals":
        return Proposals._make(column[chosen] for column in self)

    def safest_first(self) -> "Proposals":
        return self.part(np.argsort(self.risks / self.savings, kind="stable"))

    @property
    def expected_true(self) -> float:
        return float(np.where(self.answers, 1 - self.risks, self.risks).sum())


class Position(NamedTuple):
    """Where a table stands, apart from the proposals that are still to be planned for."""

    answers: float
    true: float
    unknown: int
    shortcuts: Sequence[float]
    """How many of the false answers and of the true ones are shortcuts."""
    money: float
    """What is left under the spending cap."""
    scores: dict[str, float]
    """For each term, S + log(1/δ): its bound so far, times λ."""
    lambda_index: int | None = None
    """Fixed once the first coin is tossed."""


class TablePlan(NamedTuple):
    lambda_index: int
    rates: Floats
    """For each proposal, safest first. A rate of 1 declines it."""
    growth: Floats
    """What each is expected to add to the bound."""
    loss: float
    """The cost to come, with a penalty for each item that the cap would leave undecided."""


def plan_table(
    proposals: Proposals, budget: Budget, position: Position, weight: float = 1.0
) -> TablePlan:
    """The cheapest plan for some proposals, safest first, that each stand for `weight` items.

    It tries each λ and each pair of prices, and takes the proposals up to each of some cuts.
    """
    _, answers, risks, savings = proposals
    scale, tables, pairs = float(savings.mean()), _tables(), price_pairs(budget)
    bins = bins_of(risks * scale / savings)
    starts = np.unique(np.linspace(0, len(risks), _GROUPS, endpoint=False).astype(np.intp))
    fixed = position.lambda_index
    rows = np.arange(len(LAMBDAS)) if fixed is None else np.array([fixed])
    middles = bins[(starts + np.append(starts[1:], len(risks))) // 2]

    def up_to_each_cut(table: Floats, amounts: Floats | float) -> Floats:
        """Indexed by answer, λ, pair of prices and cut. The first cut takes nothing."""
        sides = []
        for answer in (False, True):
            sums = np.add.reduceat(weight * amounts * (answers == answer), starts)
            sides.append(table[rows][:, :, middles][:, pairs[int(answer)]] * sums)
        return np.pad(np.cumsum(sides, axis=-1), [(0, 0)] * 3 + [(1, 0)])

    taken = (tables.rates < 1).astype(np.float64)
    audits = up_to_each_cut(tables.rates * taken, savings).sum(axis=0)
    declined = weight * savings.sum() - up_to_each_cut(taken, savings).sum(axis=0)
    unaffordable = np.maximum(audits + declined - position.money, 0)
    decided = 1 - np.minimum(unaffordable / (weight * savings.sum()), 1)

    growth, variance = up_to_each_cut(tables.growth, risks), up_to_each_cut(tables.variance, risks)
    bounds = {}
    for term in budget.terms:
        sides = [int(answer) for answer in term.answers]
        to_come = growth[sides].sum(axis=0) + _MARGIN * np.sqrt(variance[sides].sum(axis=0))
        so_far = position.scores[term.name] / LAMBDAS[rows, None, None]
        bounds[term.name] = np.where(to_come > 0, so_far + to_come, 0)
    items = position.answers + decided * weight * len(risks)
    true = position.true + decided * weight * proposals.expected_true
    shortcuts = np.reshape(position.shortcuts, (2, 1, 1, 1)) + up_to_each_cut(1 - tables.rates, 1.0)
    counts = Counts(items, true, list(shortcuts), unknown=position.unknown)
    possible = budget.allows(bounds, counts) & (audits <= max(position.money, 0))
    possible[:, :, 0] = True
    losses = np.where(possible, audits + declined + _UNDECIDED * unaffordable, np.inf)

    row, pair, cut = map(int, np.unravel_index(losses.argmin(), losses.shape))
    cells = rows[row], pairs[answers.astype(np.intp), pair], bins
    is_taken = np.arange(len(risks)) < np.append(starts, len(risks))[cut]
    rates = np.where(is_taken, tables.rates[cells], 1.0)
    expected = tables.growth[cells] * risks * is_taken + TINY
    return TablePlan(int(rows[row]), rates, expected, losses.item(row, pair, cut))


@cache
def _tables() -> RateTables:
    return rate_tables(LAMBDAS, lowest_rate=2**-12, caution=_CAUTION)
