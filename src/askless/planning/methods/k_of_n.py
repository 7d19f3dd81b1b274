"""The policy of Salloum, Breuer and Ben-Dov for `at_least(k, ...)`.

Some check is both among the k best for proving the rule and among the n − k + 1 best for refuting
it. Ask that one, and repeat. For independent checks that share no resource, no plan costs less.
"""

from collections.abc import Sequence

from askless.logic.formula import Formula
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.methods.ratio import negate_all, sort_by_ratio
from askless.planning.methods.shapes import threshold
from askless.planning.plans import Order
from askless.planning.tree import Tree, build_tree, residual_key


def count_to_k(formula: Formula, costs: Costs, rates: Sequence[float], fallback: Order) -> Tree:
    """The policy as a tree. `rates` has each check's chance of true.

    >>> from askless.logic.expression import Atom, at_least
    >>> majority = Formula(at_least(2, map(Atom, "abc")))
    >>> tree = count_to_k(majority, Costs([1] * 3, [0] * 3), [0.9, 0.5, 0.1], Order((0, 1, 2)))
    >>> tree.forks[0].check
    1
    """
    count, literals = threshold(formula)
    proving = sort_by_ratio(literals, costs, rates)
    refuting = sort_by_ratio(negate_all(literals), costs, rates)
    negated = sum(literal.negated << literal.check for literal in literals)
    plain = sum(1 << literal.check for literal in literals) ^ negated

    def choose(status: Status) -> int | None:
        true = status.outcomes.true & plain | status.outcomes.false & negated
        needed = count - true.bit_count()
        best = [check for check in proving if status.askable >> check & 1][: max(needed, 1)]
        return next((check for check in refuting if check in best), fallback.choose(status))

    return build_tree(formula, choose, fallback, key=residual_key)
