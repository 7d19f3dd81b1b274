"""The planners by name, each with the guarantee that it has on the input at hand."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from askless.errors import InputError
from askless.options import one_of
from askless.planning.inputs.distribution import Distribution
from askless.planning.methods.best_order import solve_order
from askless.planning.methods.best_tree import MAX_CHECKS, check_size, solve_tree
from askless.planning.methods.dense_tree import solve_dense_tree
from askless.planning.methods.depth_first import depth_first
from askless.planning.methods.greedy import greedy
from askless.planning.methods.greedy_prime import factor, order_by_estimates
from askless.planning.methods.interleave import interleave, normal_forms
from askless.planning.methods.k_of_n import count_to_k
from askless.planning.methods.ratio import sort_by_ratio
from askless.planning.methods.read_once import solve_terms, sort_terms
from askless.planning.methods.search import local_search
from askless.planning.methods.shapes import Unsupported, clause_literals, read_once_terms, threshold
from askless.planning.plans import Order, arrange
from askless.planning.tree import Tree

_SEARCH_EFFORT = 3_000_000
_SEARCH_SPAN = 3
_MAX_AUTO_TREE_CHECKS = 8  # checks
_BEST_PLAN = "No plan costs less"
_BEST_ORDER = "No order costs less"


class Solution(NamedTuple):
    """A planner's result: always an order, and perhaps a tree that runs in its place."""

    order: Order
    guarantee: str | None = None
    tree: Tree | None = None


def solve(dist: Distribution, method: str = "auto", **accuracy: float) -> tuple[str, Solution]:
    """Plan by a named method, or by the best that fits. `accuracy` is for greedy-prime."""
    if method == "auto":
        for name in _auto_methods(dist):
            with suppress(Unsupported):
                return name, METHODS[name](dist)
    one_of(method, "method", ["auto", *METHODS])
    try:
        return method, METHODS[method](dist, **accuracy)
    except Unsupported as error:
        message = f'The method "{method}" {error}. Use "search", which fits any rule, or "auto".'
        raise InputError(message) from None


def _auto_methods(dist: Distribution) -> Iterator[str]:
    """Methods that are exact on this input if they fit it, quickest first, and then search."""
    problem = dist.problem
    if dist.independent and _is_simple(dist):
        yield from ("ratio", "read-once", "k-of-n")
    # A scorecard gains most from a tree, and one is quick to find on true and false outcomes.
    limit = MAX_CHECKS if problem.formula.weighted and dist.two_valued else _MAX_AUTO_TREE_CHECKS
    if problem.settles is None and len(problem.checks) <= limit:
        yield "best-tree"
    yield "best-order"
    if _is_simple(dist) and dist.two_valued:
        yield "read-once"
    yield "search"


def _ratio(dist: Distribution) -> Solution:
    problem = dist.problem
    order = sort_by_ratio(clause_literals(problem.formula), problem.costs, dist.rates)
    exact = dist.independent and _is_simple(dist)
    return Solution(_runnable(dist, order), f"{_BEST_PLAN} (Theorem 2.1)." if exact else None)


def _greedy(dist: Distribution) -> Solution:
    problem = dist.problem
    literals = clause_literals(problem.formula)
    if dist.oracle is not None and _is_simple(dist):
        order, proven = order_by_estimates(literals, problem.costs, dist.oracle), True
    elif problem.settles is None:
        order, proven = depth_first(problem), False
    else:
        order, proven = greedy(problem), _is_simple(dist) and not dist.sampled
    guarantee = "At most 4 times the best order's cost (Theorem 2.3)."
    return Solution(_runnable(dist, order), guarantee if proven else None)


def _greedy_prime(dist: Distribution, epsilon: float = 0.2, gamma: float = 0.1) -> Solution:
    guarantee = (
        f"At most {factor(epsilon, gamma):.3g} times the best order's true cost, if each "
        f"conditional probability is right to {epsilon:.0%}, or is given as zero and is at most "
        f"{gamma / len(dist.problem.checks):.3g} (Theorem 2.4)."
    )
    solution = _greedy(dist)
    return Solution(solution.order, solution.guarantee and guarantee)


def _read_once(dist: Distribution) -> Solution:
    problem = dist.problem
    terms = read_once_terms(problem.formula)
    if dist.independent:
        order = sort_terms(terms, problem.costs, dist.rates)
        guarantee, proven = f"{_BEST_PLAN} (Theorem 2.6).", True
    else:
        order = solve_terms(problem, terms)
        guarantee, proven = (f"{_BEST_ORDER} (Lemma 2.5).", dist.two_valued and not dist.sampled)
    return Solution(_runnable(dist, order), guarantee if proven and _is_simple(dist) else None)


def _depth_first(dist: Distribution) -> Solution:
    return Solution(_runnable(dist, depth_first(dist.problem)))


def _search(dist: Distribution) -> Solution:
    problem = dist.problem
    start = Solution(Order(()))
    if problem.settles is not None:
        start = _greedy(dist)
    # Effort counts operations on sets of rows, whose time grows with the rows.
    size = problem.sample.size
    slowdown = 1 + size / 10_000 if problem.sample.weights is None else 4 + size / 500
    starts = [start.order.order, problem.checks]
    order = local_search(problem, _SEARCH_EFFORT / slowdown, starts, _SEARCH_SPAN)
    # A gain on sampled rows may be noise, so keep the guaranteed start if it is cheaper.
    if start.guarantee and dist.mean_cost(start.order) < dist.mean_cost(order):
        return start
    return Solution(order, start.guarantee)


def _best_order(dist: Distribution) -> Solution:
    guarded = " with guards ahead of what they guard" if dist.problem.formula.guards else ""
    proven = not (dist.sampled or dist.has_guarded_always)
    return Solution(solve_order(dist.problem), f"No order{guarded} costs less." if proven else None)


def _best_tree(dist: Distribution) -> Solution:
    problem = dist.problem
    check_size(problem)
    order, guarantee, _ = _best_order(dist)
    tree = (solve_dense_tree if dist.two_valued else solve_tree)(problem, order)
    if dist.two_valued and not dist.sampled:
        guarantee = "No plan that asks only what matters costs less."
    gains = dist.mean_cost(tree)[0] < dist.mean_cost(order)[0] * (1 - 1e-9)
    return Solution(order, guarantee, tree if gains else None)


def _k_of_n(dist: Distribution) -> Solution:
    problem = dist.problem
    threshold(problem.formula)  # Refuse before the work of finding an order.
    order = _any_order(dist)
    tree = count_to_k(problem.formula, problem.costs, dist.rates, order)
    exact = dist.independent and _is_simple(dist)
    return Solution(order, f"{_BEST_PLAN} than the tree." if exact else None, tree)


def _interleave(dist: Distribution) -> Solution:
    problem = dist.problem
    forms, order = normal_forms(problem.formula), _any_order(dist)
    uniform = dist.independent and set(dist.rates) == {0.5}
    equal_costs = len(set(map(problem.costs.alone, problem.checks))) == 1
    times = 4 * (1 + math.log(max(len(forms.terms), len(forms.clauses))))
    guarantee = f"The tree costs at most {times:.3g} times the cheapest certificate (Theorem 2.7)."
    tree = interleave(problem.formula, forms, problem.costs, order)
    return Solution(
        order, guarantee if uniform and equal_costs and _is_simple(dist) else None, tree
    )


def _any_order(dist: Distribution) -> Order:
    """The order that goes with a tree: the best one, where that is quick to find."""
    with suppress(Unsupported):
        check_size(dist.problem)
        return solve_order(dist.problem)
    return _search(dist).order


def _is_simple(dist: Distribution) -> bool:
    """Whether the rule has no guards, `always` checks or shared resources, as theorems assume."""
    formula = dist.problem.formula
    return not (formula.guards or formula.always or dist.problem.costs.shared)


def _runnable(dist: Distribution, order: Iterable[int]) -> Order:
    return Order(arrange(dist.problem.formula, order))


METHODS: dict[str, Callable[..., Solution]] = {
    "ratio": _ratio,
    "greedy": _greedy,
    "greedy-prime": _greedy_prime,
    "read-once": _read_once,
    "depth-first": _depth_first,
    "interleave": _interleave,
    "k-of-n": _k_of_n,
    "search": _search,
    "best-order": _best_order,
    "best-tree": _best_tree,
}
