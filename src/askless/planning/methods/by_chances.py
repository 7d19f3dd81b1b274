"""An order for one item: the ratio rule on that item's own chances, nested like the formula."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from askless.logic.formula import Gate, Literal, Node
from askless.logic.outcomes import TRUE
from askless.logic.status import Status
from askless.planning.plans import Order, arrange

_TINY = 1e-9
_MEAN_WEIGHT = 8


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
            count, operands = _in_turn(part, [estimate(operand) for operand in part.operands])
            if part is status.formula.root:  # Nothing is ranked by its chance or its cost.
                return _Part(0.0, 0.0, [check for each, _ in operands for check in each.order])
            return _priced(count, operands)
        guard, own = estimate(part.guard), estimate(part.literal)
        true = guard.chance * own.chance + (1 - guard.chance) * (part.otherwise == TRUE)
        return _Part(true, guard.cost + guard.chance * own.cost, guard.order + own.order)

    return Order(arrange(status.formula, estimate(status.formula.root).order))


def _in_turn(gate: Gate, estimates: list[_Part]) -> tuple[int, list[tuple[_Part, int]]]:
    """The weight still needed, and the open operands so as to prove the likelier answer cheaply."""
    pairs = list(zip(estimates, gate.weights, strict=True))
    count = gate.count - sum(w for each, w in pairs if each.chance == 1 and not each.order)
    pairs = [(each, weight) for each, weight in pairs if each.order]
    total, mean = sum(w for _, w in pairs), sum(each.chance * w for each, w in pairs)
    likely = count < total and (count == 1 or mean >= count)
    needed = max(count if likely else total - count + 1, 1)

    def cost_of_progress(pair: tuple[_Part, int]) -> float:
        each, weight = pair
        chance = each.chance if likely else 1 - each.chance
        return each.cost / ((chance + _TINY) * min(weight, needed))

    return count, sorted(pairs, key=cost_of_progress)


def _priced(count: int, operands: list[tuple[_Part, int]]) -> _Part:
    """Some operands, asked in turn until the weight of the true ones reaches `count` or cannot."""
    left = sum(weight for _, weight in operands)
    # Fine weights are rounded, since each sum of them would otherwise be a case of its own.
    unit = max(left // (_MEAN_WEIGHT * len(operands) or 1), 1)
    weights, count = [round(weight / unit) for _, weight in operands], -(-count // unit)
    left = sum(weights)
    undecided, true, cost = {0: 1.0}, 0.0, 0.0  # by the weight of true operands so far
    for (operand, _), weight in zip(operands, weights, strict=True):
        cost += operand.cost * sum(undecided.values())
        left -= weight
        earlier, undecided = undecided, defaultdict(float)
        for score, share in earlier.items():
            for after, chance in ((score, 1 - operand.chance), (score + weight, operand.chance)):
                if after >= count:
                    true += share * chance
                elif after + left >= count:
                    undecided[after] += share * chance
    return _Part(true, cost, [check for operand, _ in operands for check in operand.order])
