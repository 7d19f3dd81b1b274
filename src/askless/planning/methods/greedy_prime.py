"""GREEDY′ for a clause: greedy on conditional probabilities that may only be estimates.

An estimate is valid if it is within a factor 1 ± ε of the truth, or is zero where the truth is at
most γ/n. With valid estimates and no shared resource, the order is within `factor(ε, γ)` of the
best one (Theorem 2.4). Exact probabilities make it GREEDY, with its factor of 4.
"""

from collections.abc import Iterable

from askless.errors import InputError
from askless.logic.formula import Literal
from askless.logic.outcomes import FALSE, TRUE, Outcomes
from askless.planning.costs import Costs
from askless.planning.inputs.oracle import Oracle
from askless.planning.methods.greedy import ratio
from askless.planning.methods.ratio import chance_of


def order_by_estimates(literals: Iterable[Literal], costs: Costs, estimate: Oracle) -> list[int]:
    """Order literals that each settle the rule, with at most n(n+1)/2 estimates.

    >>> clause = [Literal(check, negated=False) for check in range(3)]
    >>> order_by_estimates(clause, Costs([1, 4, 3], [0] * 3), lambda check, given: 0.5)
    [0, 2, 1]
    """
    waiting, order = set(literals), []
    given, paid, reachable = Outcomes(), 0, True
    while waiting:
        ranks = []
        for literal in waiting:
            # No oracle can say what follows an event that never happens.
            settles = chance_of(literal, estimate(literal.check, given)) if reachable else 0.0
            cost = costs.alone(literal.check, paid)
            ranks.append((ratio(cost, settles), cost, literal, settles))
        *_, best, settles = min(ranks)
        waiting.remove(best)
        order.append(best.check)
        given = given.after(best.check, TRUE if best.negated else FALSE)
        paid |= costs.needs[best.check]
        reachable = reachable and settles < 1
    return order


def factor(epsilon: float, gamma: float) -> float:
    """How many times the best order's cost GREEDY′ can pay.

    >>> round(factor(0.2, 0.1), 9)
    7.5
    """
    if not (0 <= epsilon < 1 and 0 <= gamma < 0.5):
        raise InputError(
            f"epsilon is {epsilon} and gamma is {gamma}. Keep 0 ≤ epsilon < 1 and 0 ≤ gamma < 0.5."
        )
    return 4 * (1 + epsilon) / ((1 - epsilon) * (1 - 2 * gamma))
