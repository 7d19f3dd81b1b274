"""The planners by name, each with the guarantee that it has on the input at hand."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from askless.errors import InputError
from askless.options import one_of
from askless.planning.inputs.knowledge import Knowledge
from askless.planning.methods.best_order import solve_order
from askless.planning.methods.best_tree import check_size, solve_tree
from askless.planning.methods.depth_first import depth_first
from askless.planning.methods.greedy import greedy
from askless.planning.methods.greedy_prime import factor, order_by_estimates
from askless.planning.methods.interleave import interleave, normal_forms
from askless.planning.methods.k_of_n import count_to_k
from askless.planning.methods.ratio import sort_by_ratio
from askless.planning.methods.read_once import solve_terms, sort_terms
from askless.planning.methods.search import local_search
from askless.planning.methods.shapes import Unfit, clause_literals, read_once_terms, threshold
from askless.planning.plans import Order, arrange
from askless.planning.tree import Tree

_SEARCH_EFFORT = 3_000_000
_SEARCH_SPAN = 3
_QUICK_TREE = 8  # checks
_BEST_PLAN = "No plan costs less"
_BEST_ORDER = "No order costs less"


class Choice(NamedTuple):
    """What a planner gives: always an order, and perhaps a tree that runs in its place."""

    order: Order
    guarantee: str | None = None
    tree: Tree | None = None


def choose(known: Knowledge, method: str = "auto", **accuracy: float) -> tuple[str, Choice]:
    """Plan by a named method, or by the best that fits. `accuracy` is for greedy-prime."""
    if method == "auto":
        for name in _promising(known):
            with suppress(Unfit):
                return name, METHODS[name](known)
    one_of(method, "method", ["auto", *METHODS])
    try:
        return method, METHODS[method](known, **accuracy)
    except Unfit as error:
        message = f'The method "{method}" {error}. Use "search", which fits any rule, or "auto".'
        raise InputError(message) from None


def _promising(known: Knowledge) -> Iterator[str]:
    """Methods that are exact on this input if they fit it, quickest first, and then search."""
    problem = known.problem
    if known.independent and _plain(known):
        yield from ("ratio", "read-once", "k-of-n")
    if problem.settles is None and len(problem.checks) <= _QUICK_TREE:
        yield "best-tree"
    yield "best-order"
    if _plain(known) and known.two_valued:
        yield "read-once"
    yield "search"


def _ratio(known: Knowledge) -> Choice:
    problem = known.problem
    order = sort_by_ratio(clause_literals(problem.formula), problem.costs, known.rates)
    exact = known.independent and _plain(known)
    return Choice(_runnable(known, order), f"{_BEST_PLAN} (Theorem 2.1)." if exact else None)


def _greedy(known: Knowledge) -> Choice:
    problem = known.problem
    literals = clause_literals(problem.formula)
    if known.oracle is not None and _plain(known):
        order, proven = order_by_estimates(literals, problem.costs, known.oracle), True
    elif problem.settles is None:
        order, proven = depth_first(problem), False
    else:
        order, proven = greedy(problem), _plain(known) and not known.drawn
    guarantee = "At most 4 times the best order's cost (Theorem 2.3)."
    return Choice(_runnable(known, order), guarantee if proven else None)


def _greedy_prime(known: Knowledge, epsilon: float = 0.2, gamma: float = 0.1) -> Choice:
    guarantee = (
        f"At most {factor(epsilon, gamma):.3g} times the best order's true cost, if each "
        f"conditional probability is right to {epsilon:.0%}, or is given as zero and is at most "
        f"{gamma / len(known.problem.checks):.3g} (Theorem 2.4)."
    )
    choice = _greedy(known)
    return Choice(choice.order, choice.guarantee and guarantee)


def _read_once(known: Knowledge) -> Choice:
    problem = known.problem
    terms = read_once_terms(problem.formula)
    if known.independent:
        order = sort_terms(terms, problem.costs, known.rates)
        guarantee, proven = f"{_BEST_PLAN} (Theorem 2.6).", True
    else:
        order = solve_terms(problem, terms)
        guarantee, proven = f"{_BEST_ORDER} (Lemma 2.5).", known.two_valued and not known.drawn
    return Choice(_runnable(known, order), guarantee if proven and _plain(known) else None)


def _depth_first(known: Knowledge) -> Choice:
    return Choice(_runnable(known, depth_first(known.problem)))


def _search(known: Knowledge) -> Choice:
    problem = known.problem
    start = Choice(Order(()))
    if problem.settles is not None:
        start = _greedy(known)
    # Effort counts operations on sets of rows, whose time grows with the rows.
    size = problem.sample.size
    slowness = 1 + size / 10_000 if problem.sample.weights is None else 4 + size / 500
    starts = [start.order.order, problem.checks]
    order = local_search(problem, _SEARCH_EFFORT / slowness, starts, _SEARCH_SPAN)
    # A gain on drawn rows may be luck, which must not cost the start its guarantee.
    if start.guarantee and known.price(start.order) < known.price(order):
        return start
    return Choice(order, start.guarantee)


def _best_order(known: Knowledge) -> Choice:
    guarded = " with guards ahead of what they guard" if known.problem.formula.guards else ""
    proven = not (known.drawn or known.asks_out_of_turn)
    return Choice(solve_order(known.problem), f"No order{guarded} costs less." if proven else None)


def _best_tree(known: Knowledge) -> Choice:
    problem = known.problem
    check_size(problem)
    order, guarantee, _ = _best_order(known)
    tree = solve_tree(problem, order)
    if known.two_valued and not known.drawn:
        guarantee = "No plan that asks only what matters costs less."
    gains = known.price(tree)[0] < known.price(order)[0] * (1 - 1e-9)
    return Choice(order, guarantee, tree if gains else None)


def _k_of_n(known: Knowledge) -> Choice:
    problem = known.problem
    threshold(problem.formula)  # Refuse before the work of finding an order.
    order = _any_order(known)
    tree = count_to_k(problem.formula, problem.costs, known.rates, order)
    exact = known.independent and _plain(known)
    return Choice(order, f"{_BEST_PLAN} than the tree." if exact else None, tree)


def _interleave(known: Knowledge) -> Choice:
    problem = known.problem
    forms, order = normal_forms(problem.formula), _any_order(known)
    uniform = known.independent and set(known.rates) == {0.5}
    equal_costs = len(set(map(problem.costs.alone, problem.checks))) == 1
    times = 4 * (1 + math.log(max(len(forms.terms), len(forms.clauses))))
    guarantee = f"The tree costs at most {times:.3g} times the cheapest certificate (Theorem 2.7)."
    tree = interleave(problem.formula, forms, problem.costs, order)
    return Choice(order, guarantee if uniform and equal_costs and _plain(known) else None, tree)


def _any_order(known: Knowledge) -> Order:
    """The order that goes with a tree: the best one, where that is quick to find."""
    with suppress(Unfit):
        check_size(known.problem)
        return solve_order(known.problem)
    return _search(known).order


def _plain(known: Knowledge) -> bool:
    """Whether checks are as the theorems have them: optional, unguarded and priced apart."""
    formula = known.problem.formula
    return not (formula.guards or formula.always or known.problem.costs.shared)


def _runnable(known: Knowledge, order: Iterable[int]) -> Order:
    return Order(arrange(known.problem.formula, order))


METHODS: dict[str, Callable[..., Choice]] = {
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
