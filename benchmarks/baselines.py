"""Orderings in the style of other systems, written from descriptions of them.

Each takes a trace of true and false outcomes and returns its mean cost for an item, or None if its
recipe does not cover the rule. They read exact costs where the real systems read a noisy clock, and
no check or resource is paid for twice on one item.
"""

import math
import random
from collections import defaultdict
from operator import truediv

from askless.logic.formula import Literal
from askless.logic.outcomes import members
from askless.planning.costs import cheapest_first


class Batch:
    """A run of items, as bits, with the bill for what has been asked of them."""

    def __init__(self, trace, start, stop):
        self.rows = (1 << (min(stop, len(trace.table)) - start)) - 1
        self.spent = 0.0
        self._problem, self._start = trace.problem, start
        self._paid = defaultdict(int)

    def ask(self, literal, rows):
        """Those of `rows` in which a literal is true."""
        costs = self._problem.costs
        for unit in (literal.check, *members(costs.needs[literal.check])):
            self.spent += costs.prices[unit] * (rows & ~self._paid[unit]).bit_count()
            self._paid[unit] |= rows
        return self._problem.sample.where(literal) >> self._start & rows


class Conjunction:
    """An `and` or `or` node of a vectorised engine, which orders its own children."""

    def __init__(self, gate, rank, **settings):
        self.is_or = gate.count == 1
        self.children = [
            part if isinstance(part, Literal) else type(self)(part, rank, **settings)
            for part in sorted(gate.operands, key=rank)
        ]

    def evaluate(self, batch, rows):
        """Those of `rows` in which the node is true."""
        undecided, start = rows, batch.spent
        for child in self.children:
            before = batch.spent
            is_leaf = isinstance(child, Literal)
            true = batch.ask(child, undecided) if is_leaf else child.evaluate(batch, undecided)
            decided = true if self.is_or else undecided ^ true
            self.child_ran(child, decided.bit_count(), batch.spent - before)
            undecided ^= decided
            if not undecided:
                break
        self.batch_ran(batch.spent - start)
        return rows ^ undecided if self.is_or else undecided

    def child_ran(self, child, decided, cost):
        pass

    def batch_ran(self, cost):
        pass

    @classmethod
    def run(cls, trace, batch, start, **settings):
        """The mean cost in batches of a size, from the "written" or the "cheapest" order."""
        formula, costs = trace.rule.formula, trace.rule.costs

        def rank(part):
            return sum(map(costs.alone, members(formula.mentions(part)))) * (start == "cheapest")

        root, spent = cls(formula.root, rank, **settings), 0.0
        for first in range(0, len(trace.table), batch):
            items = Batch(trace, first, first + batch)
            root.evaluate(items, items.rows)
            spent += items.spent
        return spent / len(trace.table)


class Velox(Conjunction):
    """After every batch, sorts children by lifetime cost for each row decided."""

    def __init__(self, gate, rank):
        super().__init__(gate, rank)
        self._cost, self._decided = defaultdict(float), defaultdict(int)

    def child_ran(self, child, decided, cost):
        self._cost[child] += cost
        self._decided[child] += decided

    def batch_ran(self, cost):
        self.children.sort(key=lambda child: self._cost[child] / (self._decided[child] or 1))


class DuckDB(Conjunction):
    """Times 20 batches, swaps two neighbours, and keeps the swap if the next 10 are quicker."""

    def __init__(self, gate, rank, seed):
        super().__init__(gate, rank, seed=seed)
        self._search = self._swaps(random.Random(seed))
        next(self._search)

    def batch_ran(self, cost):
        self._search.send(cost)

    def _swaps(self, rng):
        order, weights = self.children, [100] * (len(self.children) - 1)
        yield from _mean_of_next(5)
        while True:
            usual = yield from _mean_of_next(20)
            at, threshold = divmod(rng.randrange(100 * len(weights)), 100)
            if weights[at] > threshold:
                order[at], order[at + 1] = order[at + 1], order[at]
                if (yield from _mean_of_next(10)) < usual:
                    weights[at] = 100
                else:
                    order[at], order[at + 1] = order[at + 1], order[at]
                    weights[at] = max(weights[at] // 2, 1)


def _mean_of_next(batches):
    total = 0.0
    for _ in range(batches):
        total += yield
    return total / batches


def data_juicer(trace, probe, fuse):
    """Times every check on `probe` items, then goes fastest first. Flat rules only.

    With `fuse`, checks that need the same resources become one step that asks them all.
    """
    clause, costs = trace.rule.formula.clause, trace.rule.costs
    if clause is None:
        return None
    steps = defaultdict(list)
    for literal in clause:
        steps[(fuse and costs.needs[literal.check]) or literal].append(literal)
    probed, items = Batch(trace, 0, probe), Batch(trace, 0, len(trace.table))
    for literal in clause:
        probed.ask(literal, probed.rows)
    undecided = items.rows
    for step in sorted(steps.values(), key=lambda step: sum(costs.alone(c) for c, _ in step)):
        for decided in [items.ask(literal, undecided) for literal in step]:
            undecided &= ~decided
    return (probed.spent + items.spent) / len(trace.table)


def a_greedy(trace, profile, window, alpha, seed):
    """Asks everything of a share of the items settled, and stays greedy on a window of those.

    Flat rules only. It starts cheapest first. A check's price is its mean bill so far.
    """
    clause, costs, size = trace.rule.formula.clause, trace.rule.costs, len(trace.table)
    if clause is None:
        return None
    rng, order = random.Random(seed), cheapest_first(costs)
    history = [0] * len(clause)  # for each check, which of the profiled items it settles
    bills, calls = [0.0] * len(clause), [0] * len(clause)

    def ask(check, rows):
        before, settled = items.spent, items.ask(clause[check], rows)
        bills[check] += items.spent - before
        calls[check] += rows.bit_count()
        return settled

    start = 0
    for last in sorted({size - 1, *(row for row in range(size) if rng.random() < profile)}):
        items = Batch(trace, start, last + 1)
        undecided, profiled = items.rows, 1 << (last - start)
        start, settlers = last + 1, set()
        for check in order:
            rows = undecided | profiled if settlers else undecided
            settled = ask(check, rows) if rows else 0
            if settled & profiled and start < size:
                settlers.add(check)
            undecided &= ~settled
        if settlers:
            for check in order:
                history[check] = (history[check] << 1 | (check in settlers)) % (1 << window)
            _repair(order, history, list(map(truediv, bills, calls)), alpha)
    return sum(bills) / size


def _repair(order, history, prices, alpha):
    """Wherever a later check settles clearly more for its cost, move the best one in."""
    settled, gains = 0, order
    for at in range(len(order)):
        gains = {
            check: count / prices[check] if prices[check] else math.inf
            for check in gains
            if (count := (history[check] & ~settled).bit_count())
        }
        if not gains:
            return
        best = max(gains, key=gains.get)
        if gains.get(order[at], 0) < alpha * gains[best]:
            order.remove(best)
            order.insert(at, best)
        settled |= history[order[at]]
