"""GREEDY for a clause: ask next the check with the least cost per item settled.

Without shared resources this is within a factor 4 of the best order (Theorem 2.3).
"""

import heapq
import math
from collections.abc import Iterable, Iterator

from askless.planning.problem import Problem


def ratio(cost: float, probability: float) -> float:
    """The cost per item settled. It is zero for a free check, even one that settles nothing."""
    if cost == 0:
        return 0.0
    return cost / probability if probability > 0 else math.inf


def greedy(problem: Problem) -> list[int]:
    """Order a clause. A shared resource is priced together with the checks that it unlocks."""
    costs, mass = problem.costs, problem.sample.mass
    settles = problem.settles
    assert settles is not None
    rows = problem.sample.rows
    waiting = set(problem.checks)
    order: list[int] = []
    paid = 0

    def ranked(checks: Iterable[int], rows: int) -> Iterator[tuple[int, float, int]]:
        """Yield the best check, its ratio and the rows left open, over and over.

        Ratios only rise as rows settle, so a stale one is a lower bound (lazy greedy).
        """
        heap = [(costs.prices[check], costs.prices[check], check) for check in checks]
        heapq.heapify(heap)
        while heap:
            _, price, check = heapq.heappop(heap)
            settled = rows & settles[check]
            fresh = (ratio(price, mass(settled)), price, check)
            if heap and fresh > heap[0]:
                heapq.heappush(heap, fresh)
            else:
                rows ^= settled
                yield check, fresh[0], rows

    def bundle(resources: int) -> tuple[float, float, list[int]]:
        """The best ratio that buying some resources allows, their price, and the checks to ask."""
        unlocked = [c for c in waiting if (due := costs.needs[c] & ~paid) and not due & ~resources]
        start = before = mass(rows)
        spent = price = costs.total(resources)
        best, asked = (math.inf, price, unlocked), []
        for check, _, left in ranked(unlocked, rows):
            spent += costs.prices[check] * (before / start if start else 1)
            before = mass(left)
            asked.append(check)
            if len(asked) == 1 or ratio(spent, start - before) < best[0]:
                best = (ratio(spent, start - before), price, asked.copy())
        return best

    while waiting:
        free = [check for check in waiting if not costs.needs[check] & ~paid]
        due = {costs.needs[check] & ~paid for check in waiting} - {0}
        threshold, _, checks = min(map(bundle, due), default=(math.inf, 0.0, []))
        placed = len(order)
        for check, value, left in ranked(free, rows):
            if value > threshold:
                break
            order.append(check)
            rows = left
        # A bundle's ratio is stale once other checks have gone ahead of it.
        if len(order) == placed:
            order.append(checks[0])
            rows ^= rows & settles[checks[0]]
            for check in checks:
                paid |= costs.needs[check]
        waiting.difference_update(order[placed:])
    return order
