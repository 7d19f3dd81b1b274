"""What a budget would save on items like a sample's, without running it.

The real ledger and the real choice of shortcuts are driven by expected counts in place of coins.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from askless.budget.ledger import Ledger
from askless.budget.spending import choose
from askless.budget.stops import Option
from askless.budget.terms import Budget

_GROWTH = 1 / 24


class Point(NamedTuple):
    """Where a stream stands. Figures are means over all its items so far."""

    items: int
    cost: float
    error: float
    option: Option | None


def forecast(
    budget: Budget, options: Sequence[Option], exact_cost: float, true_share: float
) -> Iterator[Point]:
    """Ever longer streams, without end."""
    ledger = Ledger(budget, b"")
    permitted = [option for option in options if all(map(budget.permits, option.answers))]
    items, spent, wrong = 0, 0.0, 0.0
    while True:
        more = max(round(_GROWTH * items), 16)
        choice = choose(ledger, permitted, true_share)
        spent += more * (choice.cost if choice else exact_cost)
        if choice:
            option, rate = choice
            wrong += more * (1 - rate) * sum(option.wrong)
            for term in ledger.terms:
                bound = ledger.bounds[term.name]
                bound.toss(rate)
                bound.catch(rate, more * rate * option.wrong_under(term))
                ledger.totals.mistakes[term.name] = bound.mistakes()
        items += more
        ledger.deliver(True, more * true_share)
        ledger.deliver(False, more * (1 - true_share))
        yield Point(items, spent / items, wrong / items, choice.option if choice else None)
