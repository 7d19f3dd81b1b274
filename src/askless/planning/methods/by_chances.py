"""An order for one item: the ratio rule on that item's own chances, nested like the formula."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from askless.logic.formula import Gate, Literal, Node
from askless.logic.outcomes import TRUE
from askless.logic.status import Status
from askless.planning.plans import Order, arrange

_TINY = 1e-9


class _Part(NamedTuple):
    chance: float
    cost: float
    order: list[int]


def order_by_chances(
    status: Status, chance: Callable[[int], float], prices: Sequence[float]
) -> Order:
    """Finish one operand at a time, first the one that costs least for its chance of settling.

    >>> from askless.logic.expression import Atom, any_of
    >>> from askless.logic.formula import Formula
    >>> from askless.logic.outcomes import Outcomes
    >>> status = Status(Formula(any_of(map(Atom, "abc"))), Outcomes())
    >>> order_by_chances(status, [0.1, 0.9, 0.6].__getitem__, [1, 4, 2]).order
    (2, 1, 0)
    """

    def estimate(part: Literal | Node) -> _Part:
        low, high = status.range(part)
        if low == high or not status.formula.mentions(part) & ~status.outcomes.asked:
            return _Part(float(low == TRUE), 0.0, [])
        if isinstance(part, Literal):
            true = chance(part.check)
            return _Part(1 - true if part.negated else true, prices[part.check], [part.check])
        if isinstance(part, Gate):
            return _in_turn(part.count, [estimate(operand) for operand in part.operands])
        guard, own = estimate(part.guard), estimate(part.literal)
        true = guard.chance * own.chance + (1 - guard.chance) * (part.otherwise == TRUE)
        return _Part(true, guard.cost + guard.chance * own.cost, guard.order + own.order)

    return Order(arrange(status.formula, estimate(status.formula.root).order))


def _in_turn(count: int, operands: list[_Part]) -> _Part:
    """At least `count` of some operands, asked so as to prove the likelier answer cheaply."""
    count -= sum(each.chance == 1 for each in operands if not each.order)
    operands = [each for each in operands if each.order]
    likely = count < len(operands) and (count == 1 or sum(o.chance for o in operands) >= count)
    operands.sort(key=lambda o: o.cost / ((o.chance if likely else 1 - o.chance) + _TINY))
    undecided, true, cost = {0: 1.0}, 0.0, 0.0  # by the number of true operands so far
    for at, operand in enumerate(operands):
        cost += operand.cost * sum(undecided.values())
        true += operand.chance * undecided.get(count - 1, 0.0)
        undecided = {
            trues: undecided.get(trues, 0.0) * (1 - operand.chance)
            + undecided.get(trues - 1, 0.0) * operand.chance
            for trues in range(max(count - (len(operands) - at - 1), 0), min(count, at + 2))
        }
    return _Part(true, cost, [check for operand in operands for check in operand.order])
