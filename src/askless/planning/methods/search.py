"""A good order for any rule: the best of a few starts, improved by moving checks."""

from collections.abc import Iterable, Iterator, Sequence

from askless.planning.methods.depth_first import depth_first
from askless.planning.methods.greedy import greedy
from askless.planning.plans import Order, arrange
from askless.planning.problem import Problem

_MIN_GAIN = 1e-9


def local_search(
    problem: Problem, effort: float, starts: Iterable[Sequence[int]] = (), span: int = 1
) -> Order:
    """Move runs of up to `span` checks while that lowers the cost and `effort` lasts."""
    limit = problem.effort + effort
    quick = depth_first(problem) if problem.settles is None else greedy(problem)
    candidates = [Order(arrange(problem.formula, start)) for start in (*starts, quick)]
    best = min(candidates, key=problem.cost)
    cost = problem.cost(best)
    improved = True
    while improved:
        improved = False
        for move in _moves(len(best.order), span):
            if problem.effort >= limit:
                return best
            candidate = Order(arrange(problem.formula, _moved(best.order, *move)))
            if (new_cost := problem.cost(candidate)) < cost * (1 - _MIN_GAIN):
                best, cost, improved = candidate, new_cost, True
    return best


def _moves(size: int, span: int) -> Iterator[tuple[int, int, int]]:
    """Neighbouring runs to exchange, one of them short. Early ones matter most, so go first."""
    for start in range(size - 1):
        for stop in range(start + 2, size + 1):
            near_start = range(start + 1, min(start + span + 1, stop))
            near_stop = range(max(stop - span, near_start.stop), stop)
            for middle in (*near_start, *near_stop):
                yield start, middle, stop


def _moved(order: tuple[int, ...], start: int, middle: int, stop: int) -> tuple[int, ...]:
    return order[:start] + order[middle:stop] + order[start:middle] + order[stop:]
