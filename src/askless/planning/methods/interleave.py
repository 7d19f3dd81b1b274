"""CNF/DNF interleaving: work on proving a monotone rule and on refuting it, in turn.

With equal costs, and checks that are independent and true half the time, the mean cost is at most
4(1 + ln m) times that of the cheapest certificate, where m is the size of the longer form
(Theorem 2.7). With unequal costs each side takes its least cost for each set, with no guarantee.
"""

from typing import NamedTuple

from askless.logic.formula import Formula, Guarded, Literal, Node
from askless.logic.outcomes import members
from askless.logic.status import Status
from askless.planning.costs import Costs
from askless.planning.methods.greedy import ratio
from askless.planning.methods.shapes import Unsupported, refuse_weights
from askless.planning.plans import Order
from askless.planning.tree import Tree, build_tree

MAX_SETS = 500


class NormalForms(NamedTuple):
    """A rule's minimal DNF and CNF, as masks of checks."""

    terms: list[int]
    clauses: list[int]
    negated: int


def interleave(formula: Formula, forms: NormalForms, costs: Costs, fallback: Order) -> Tree:
    """Ask the check in most live terms, then that in most unsatisfied clauses, and so on.

    >>> from askless.logic.expression import Atom
    >>> a, b, c = map(Atom, "abc")
    >>> formula = Formula(a & b | c & b)
    >>> tree = interleave(formula, normal_forms(formula), Costs([1] * 3, [0] * 3), Order((0, 1, 2)))
    >>> formula.names[tree.forks[0].check]
    'b'
    """

    def choose(status: Status) -> int:
        asked = status.outcomes.asked
        held = status.outcomes.true ^ asked & forms.negated
        sets, done = (forms.clauses, held) if asked.bit_count() % 2 else (forms.terms, asked ^ held)
        live = [each for each in sets if not each & done]

        def rank(check: int) -> tuple[float, float]:
            cost = costs.alone(check)
            return ratio(cost, sum(each >> check & 1 for each in live)), cost

        return min(members(status.askable), key=rank)

    return build_tree(formula, choose, fallback)


def normal_forms(formula: Formula) -> NormalForms:
    """Both forms come from the one rule, so they cannot disagree. Guards are ignored."""
    refuse_weights(formula)
    signs: dict[int, bool] = {}

    def expand(part: Literal | Node, true: bool) -> list[int]:
        if isinstance(part, Guarded):
            part = part.literal
        if isinstance(part, Literal):
            if signs.setdefault(part.check, part.negated) != part.negated:
                raise Unsupported(
                    'takes rules in which no check stands both with and without "not"'
                )
            return [1 << part.check]
        count = part.count if true else part.refuting
        spare = len(part.operands) - count
        reached: list[list[int]] = [[0], *([] for _ in range(count))]
        for seen, operand in enumerate(part.operands):
            sets = expand(operand, true)
            for level in range(min(seen + 1, count), max(seen - spare, 0), -1):
                joined = {old | new for old in reached[level - 1] for new in sets}
                reached[level] = _minimal({*reached[level], *joined})
        return reached[count]

    terms, clauses = expand(formula.root, true=True), expand(formula.root, true=False)
    return NormalForms(terms, clauses, sum(negated << check for check, negated in signs.items()))


def _minimal(sets: set[int]) -> list[int]:
    kept: list[int] = []
    for each in sorted(sets, key=int.bit_count):
        if all(smaller & ~each for smaller in kept):
            kept.append(each)
        if len(kept) > MAX_SETS:
            raise Unsupported(f"takes rules with up to {MAX_SETS} terms and as many clauses")
    return kept
