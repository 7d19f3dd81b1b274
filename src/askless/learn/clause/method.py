"""What a way of learning a clause must offer. It sees checks as numbers, and never runs one."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from askless.api.clauses import Attempt, Clause
from askless.planning.costs import Costs
from askless.planning.methods.greedy import ratio


class Method(Protocol):
    def clause(self, costs: Costs) -> Clause:
        """What it has learned so far."""

    def propose(self, costs: Costs) -> Clause:
        """What to ask of the next item."""

    def learn(self, attempt: Attempt, answer: bool, costs: Costs) -> None:
        """Take the true answer for any earlier attempt."""


def by_ratio(checks: Iterable[int], probabilities: Sequence[float], costs: Costs) -> Clause:
    """Checks by rising cost over probability. A resource is free once an earlier one needs it."""
    order: list[int] = []
    waiting = list(checks)
    paid = 0

    def rank(check: int) -> tuple[float, float, int]:
        cost = costs.alone(check, paid)
        return ratio(cost, probabilities[check]), cost, check

    while waiting:
        waiting.sort(key=rank, reverse=True)
        before = paid
        while waiting and paid == before:
            order.append(waiting.pop())
            paid |= costs.needs[order[-1]]
    return tuple(order)
