"""A lower bound on any method's cost: the mean cost of each item's cheapest certificate.

If each check and resource occurs once in the rule, costs can be summed from the leaves up. So we
enumerate which of the shared ones are paid for. If there are too many, the cheaper ones have their
cost split among their occurrences instead, which can only lower the bound. So can the way that a
wide scorecard is proved here, which may buy part of an operand's weight for that part of its cost.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import combinations, product

import numpy as np

from askless.logic.formula import Formula, Guarded, Literal, Node
from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE, UNASKED, members
from askless.planning.inputs.trace import Trace
from askless.stats.sample import Floats, Table

_BLOCK_CELLS = 1 << 22
_EFFORT = 1 << 28  # in cells
_CALL_OVERHEAD = 4000  # of one NumPy call, in cells
_MAX_EXACT_OPERANDS = 10  # of a scorecard
_SCORECARD_SLOWDOWN = 16
_ROUNDING = 1e-11  # must never make a score that is just enough seem to fall short


def certificate_lower_bound(trace: Trace) -> float:
    """A blank counts as whichever outcome is cheapest, and an item left unsettled as free."""
    formula, costs = trace.rule.formula, trace.rule.costs
    units = [costs.needs[check] | 1 << check for check in range(len(formula.checks))]
    mandatory = 0
    for check, atom in enumerate(formula.checks):
        if atom.always and atom.when is None:
            mandatory |= units[check]
    occurrences = list(_occurrences(formula.root))
    uses = Counter(unit for check in occurrences for unit in members(units[check] & ~mandatory))
    shared = [unit for unit, count in uses.items() if count > 1 and costs.prices[unit]]
    shared.sort(key=costs.prices.__getitem__, reverse=True)
    affordable = _EFFORT // ((len(trace.table) + _CALL_OVERHEAD) * (len(occurrences) + 1))
    affordable //= _SCORECARD_SLOWDOWN if formula.weighted else 1
    enumerated = shared[: max(affordable.bit_length() - 1, 0)]
    undivided = mandatory | sum(1 << unit for unit in enumerated)
    shares = [
        sum(costs.prices[u] / max(uses[u], 1) for u in members(m & ~undivided)) for m in units
    ]

    least = np.full(len(trace.table), np.inf)
    step = _BLOCK_CELLS // (len(occurrences) + 1)
    for start in range(0, len(least), step):
        columns = np.ascontiguousarray(trace.table[start : start + step].T)
        part = least[start : start + step]
        for bought in map(sum, product(*((0, 1 << unit) for unit in enumerated))):
            unpaid = undivided & ~mandatory & ~bought
            prices = [np.inf if m & unpaid else s for m, s in zip(units, shares, strict=True)]
            np.minimum(part, costs.total(bought) + _cheapest(formula, columns, prices), out=part)
    least[np.isinf(least)] = 0.0
    return costs.total(mandatory) + float(np.average(least, weights=trace.weights))


def _occurrences(part: Literal | Node) -> Iterator[int]:
    """Each check, as often as the formula mentions it."""
    if isinstance(part, Literal):
        yield part.check
    else:
        for each in (part.guard, part.literal) if isinstance(part, Guarded) else part.operands:
            yield from _occurrences(each)


def _cheapest(formula: Formula, columns: Table, prices: Sequence[float]) -> Floats:
    """For each row, the least cost of settling the rule, if each occurrence is paid for."""
    rows = columns.shape[1]

    @cache
    def proof(part: Literal | Node, value: int, or_unknown: bool = False) -> Floats:
        """The cost of showing that a part is true or false, or else that it is that or unknown."""
        if isinstance(part, Literal):
            costs = np.full(UNASKED + 1, prices[part.check], np.float64)
            costs[[value if part.negated else TRUE - value, FAILED]] = np.inf
            costs[MAYBE] = costs[MAYBE] if or_unknown else np.inf
            return np.asarray(costs[columns[part.check]], np.float64)
        if isinstance(part, Guarded):
            cost = proof(part.guard, TRUE) + proof(part.literal, value, or_unknown)
            if part.otherwise == value or (or_unknown and part.otherwise == MAYBE):
                cost = np.minimum(cost, proof(part.guard, FALSE, or_unknown))
            return np.minimum(cost, unknown(part.guard)) if or_unknown else cost
        count = part.count if value == TRUE else part.refuting
        if not 0 < count <= part.total:
            return np.full(rows, np.inf if count > 0 else 0.0)
        operands = np.stack([proof(each, value, or_unknown) for each in part.operands])
        if part.weighted and len(operands) <= _MAX_EXACT_OPERANDS:
            sums = (operands[cover].sum(axis=0) for cover in _covers(part.weights, count))
            least: Floats = reduce(np.minimum, sums)
            return least
        if part.weighted:
            return _cheapest_cover(operands, [min(each, count) / count for each in part.weights])
        if 1 < count < len(operands):
            operands = np.partition(operands, count - 1, axis=0)[:count]
        total: Floats = operands.min(axis=0) if count == 1 else operands.sum(axis=0)
        return total

    def unknown(node: Node) -> Floats:
        # The two halves of the proof may share checks, so only the larger cost is certain.
        return np.maximum(proof(node, TRUE, True), proof(node, FALSE, True))

    cost = np.minimum(proof(formula.root, TRUE), proof(formula.root, FALSE))
    if formula.guards or (columns == MAYBE).any():
        cost = np.minimum(cost, unknown(formula.root))
    proof.cache_clear()  # The closures form a cycle, which would keep these arrays alive.
    return cost


def _covers(weights: Sequence[int], count: int) -> Iterator[list[int]]:
    """Each set of operands whose weights reach `count` with none to spare."""
    for size in range(1, len(weights) + 1):
        for cover in combinations(range(len(weights)), size):
            chosen = [weights[at] for at in cover]
            if 0 <= sum(chosen) - count < min(chosen):
                yield list(cover)


def _cheapest_cover(costs: Floats, shares: Sequence[float]) -> Floats:
    """For each row, the cost of shares that add up to 1, bought by rising cost for their size."""
    column = np.array(shares)[:, None]
    ranks = np.argsort(costs / column, axis=0)
    costs, sizes = np.take_along_axis(costs, ranks, axis=0), column[ranks, 0]
    missing = 1 - _ROUNDING - (sizes.cumsum(axis=0) - sizes)
    total: Floats = (np.where(missing > 0, costs, 0) * np.clip(missing / sizes, 0, 1)).sum(axis=0)
    return total
