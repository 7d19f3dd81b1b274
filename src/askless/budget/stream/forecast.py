"""What a budget would save on items like a sample's, without running it.

The real ledger and the real choice of shortcuts are driven by expected counts in place of coins.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from askless.budget.guarantee.ledger import Ledger
from askless.budget.guarantee.terms import Budget
from askless.budget.stream.choices import ChoiceGrid
from askless.budget.stream.proposals import Option, Proposal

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
    grid = ChoiceGrid(options, budget) if options else None
    items, spent, wrong = 0, 0.0, 0.0
    option = None
    while True:
        more = max(round(_GROWTH * items), 16)
        spent += more * exact_cost
        if grid and (choice := grid.choose(ledger, true_share)):
            option = choice.option
            spent += more * option.overhead
            for answer, risk, saving, share in option.proposals.tolist():
                rate = choice.audit_rate(Proposal(bool(answer), risk, saving))
                share *= choice.active
                spent -= more * share * (1 - rate) * saving
                ledger.shortcuts[int(answer)] += more * share * (1 - rate)
                wrong += more * share * (1 - rate) * risk
                for term in ledger.terms:
                    if answer in term.answers:
                        ledger.bounds[term.name].toss(rate)
                        ledger.bounds[term.name].catch(rate, more * share * rate * risk)
            for name, bound in ledger.bounds.items():
                ledger.totals.mistakes[name] = bound.mistakes()
        items += more
        ledger.deliver(True, more * true_share)
        ledger.deliver(False, more * (1 - true_share))
        yield Point(items, spent / items, wrong / items, option)
