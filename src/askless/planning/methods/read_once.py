"""Read-once DNF, and CNF by duality: some best order finishes one term at a time (Lemma 2.5).

For independent checks, two sorts find it, and no plan costs less (Theorem 2.6, part 1). For any
other distribution `solve_terms` finds it in exponential time. No quick planner here reaches the
factor 4 of the theorem's part 2. All of this needs true or false outcomes and no shared resource.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import and_

from askless.logic.outcomes import members
from askless.planning.costs import Costs
from askless.planning.methods.best_clause import solve_clause
from askless.planning.methods.greedy import ratio
from askless.planning.methods.ratio import chance_of, negate_all, sort_by_ratio
from askless.planning.methods.shapes import Term, Unsupported
from askless.planning.problem import Problem

MAX_TERMS = 8
LONGEST_TERM = 10


def gather_terms(order: Sequence[int], terms: Sequence[Term]) -> list[int]:
    """Lemma 2.5: bring each term's checks together at its last one. No item then costs more."""
    place = {check: at for at, check in enumerate(order)}
    blocks = [sorted((literal.check for literal in term), key=place.__getitem__) for term in terms]
    return [check for block in sorted(blocks, key=lambda b: place[b[-1]]) for check in block]


def sort_terms(terms: Sequence[Term], costs: Costs, rates: Sequence[float]) -> list[int]:
    """Sort each term to be refuted cheaply, and the terms by cost over the chance of holding.

    >>> from askless.logic.formula import Literal
    >>> a, b, c = (Literal(check, negated=False) for check in range(3))
    >>> sort_terms([[a, b], [c]], Costs([1, 2, 4], [0] * 3), [0.9, 0.5, 0.5])
    [1, 0, 2]
    """

    def ranked(term: Term) -> tuple[float, float, list[int]]:
        holds = {literal.check: chance_of(literal, rates[literal.check]) for literal in term}
        order = sort_by_ratio(negate_all(term), costs, rates)
        cost, reach = 0.0, 1.0
        for check in order:
            cost += reach * costs.alone(check)
            reach *= holds[check]
        return ratio(cost, reach), cost, order

    return [check for *_, order in sorted(map(ranked, terms)) for check in order]


def solve_terms(problem: Problem, terms: Sequence[Term]) -> list[int]:
    """The best sequence of terms, with each ordered afresh for the rows that reach it."""
    if len(terms) > MAX_TERMS or any(len(term) > LONGEST_TERM for term in terms):
        raise Unsupported(
            f"takes up to {MAX_TERMS} terms of {LONGEST_TERM} checks, unless they are independent"
        )
    sample, costs = problem.sample, problem.costs
    holds = [reduce(and_, map(sample.where, term)) for term in terms]

    @cache
    def finish(term: int, rows: int) -> tuple[float, list[int]]:
        refutes = {literal.check: sample.where(literal, False) for literal in terms[term]}
        order, cost = solve_clause(refutes, costs, sample, rows), 0.0
        for check in order:
            cost += costs.alone(check) * sample.mass(rows)
            rows &= ~refutes[check]
        return cost, order

    @cache
    def best(waiting: int, rows: int) -> tuple[float, list[int]]:
        options = []
        for term in members(waiting):
            cost, order = finish(term, rows)
            later_cost, later = best(waiting ^ 1 << term, rows & ~holds[term])
            options.append((cost + later_cost, order + later))
        return min(options, default=(0.0, []))

    return best((1 << len(terms)) - 1, sample.rows)[1]
