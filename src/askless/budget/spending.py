"""Which shortcuts to take, and how often to audit them, with the budget that is left."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from askless.budget.ledger import Ledger
from askless.budget.stops import Option
from askless.budget.terms import Term

_AUDIT_RATES = [0.8 * 0.7**step for step in range(15)]
_HORIZON = 0.125  # plan for the stream to grow by this share
_RESERVE = 1.0  # standard deviations of the number of catches, kept back to avoid stalling


class Choice(NamedTuple):
    option: Option
    audit_rate: float

    @property
    def cost(self) -> float:
        return self.option.cost + self.audit_rate * self.option.skipped_cost


def choose(ledger: Ledger, options: Sequence[Option], true_share: float) -> Choice | None:
    """The cheapest choice that the ledger can start now, and can expect to keep up."""
    horizon = max(_HORIZON * ledger.totals.answers, 1)

    def affordable(term: Term, rate: float) -> float:
        """The share of items that may be wrong in a term's way, at an audit rate."""
        bound = ledger.bounds[term.name]
        if bound.mistakes(rate) > ledger.allowance(term):
            return 0.0
        later = ledger.allowance(term, horizon, horizon * true_share)
        catches = bound.catches_within(later, rate)
        return max(catches - _RESERVE * math.sqrt(catches), 0) / (rate * horizon)

    choices = []
    for rate in _AUDIT_RATES:
        room = [(term, affordable(term, rate)) for term in ledger.terms]
        choices += [
            Choice(option, rate)
            for option in options
            if all(option.wrong_under(term) <= share for term, share in room)
        ]
    return min(choices, key=lambda choice: choice.cost, default=None)
