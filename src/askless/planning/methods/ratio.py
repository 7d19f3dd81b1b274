"""The ratio order for a clause: by rising cost over the chance of settling it.

For independent checks that share no resource, no plan costs less (Theorem 2.1).
"""

from collections.abc import Iterable, Sequence

from askless.logic.formula import Literal
from askless.planning.costs import Costs
from askless.planning.methods.greedy import ratio


def sort_by_ratio(literals: Iterable[Literal], costs: Costs, rates: Sequence[float]) -> list[int]:
    """Order literals that each settle the rule. `rates` has each check's chance of true.

    >>> clause = [Literal(check, negated=False) for check in range(3)]
    >>> sort_by_ratio(clause, Costs([1, 4, 3], [0, 0, 0]), [0.1, 0.8, 0.5])
    [1, 2, 0]
    """

    def rank(literal: Literal) -> tuple[float, float, int]:
        cost = costs.alone(literal.check)
        return ratio(cost, chance_of(literal, rates[literal.check])), cost, literal.check

    return [literal.check for literal in sorted(literals, key=rank)]


def chance_of(literal: Literal, rate: float) -> float:
    """The probability that a literal holds, given that of its check being true."""
    return 1 - rate if literal.negated else rate


def negate_all(literals: Iterable[Literal]) -> list[Literal]:
    return [Literal(check, not negated) for check, negated in literals]
