"""Random scorecards beside brute force and, with --times, the time that wide ones take."""

import math
import random
import statistics
import sys
import time
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from common import print_table

import askless

CARDS = 8
ITEMS = 2_000
WIDE_ITEMS = 300


class Card(NamedTuple):
    """Items come from equally common groups, and checks are independent within a group."""

    threshold: int
    weights: list[int]  # in tenths of a point, like the threshold
    costs: list[float]
    rates: np.ndarray  # for each group and check

    @classmethod
    def draw(cls, seed, checks, groups):
        rng = random.Random(seed)
        weights = [rng.randint(5, 50) * rng.choice((1, 1, 1, -1)) for _ in range(checks)]
        costs = [round(20 ** rng.random(), 2) for _ in weights]
        rates = np.array([[rng.uniform(0.05, 0.95) for _ in weights] for _ in range(groups)])
        spread = np.linalg.norm(weights) / 2
        threshold = round(rates.mean(axis=0) @ weights + rng.uniform(-1, 1) * spread)
        return cls(threshold, weights, costs, rates)

    def expression(self):
        checks = [
            askless.check(itemgetter(at), name=f"c{at}", cost=cost)
            for at, cost in enumerate(self.costs)
        ]
        weights = [weight / 10 for weight in self.weights]
        return askless.at_least(self.threshold / 10, checks, weights=weights)

    def items(self, count, seed):
        rng = np.random.default_rng(seed)
        rates = self.rates[rng.integers(len(self.rates), size=count)]
        return rng.random(rates.shape) < rates

    def chance(self, given):
        """The probability of some outcomes, as pairs of a check and a truth value."""
        return statistics.fmean(
            math.prod(rates[check] if true else 1 - rates[check] for check, true in given)
            for rates in self.rates.tolist()
        )

    def oracle(self, name, given):
        given = [(int(each[1:]), true) for each, true in given.items()]
        return self.chance([*given, (int(name[1:]), True)]) / self.chance(given)


def brute_force(card):
    """The best plan's mean cost and its cost for an item, found with no help from askless."""

    @cache
    def best(given):
        score = sum(card.weights[check] for check, true in given if true)
        left = set(range(len(card.weights))) - {check for check, _ in given}
        lowest = score + sum(min(card.weights[check], 0) for check in left)
        highest = score + sum(max(card.weights[check], 0) for check in left)
        if not lowest < card.threshold <= highest:
            return 0.0, None
        chance = card.chance(given)
        return min(
            (
                chance * card.costs[check]
                + best(given | {(check, False)})[0]
                + best(given | {(check, True)})[0],
                check,
            )
            for check in left
        )

    def cost(item):
        given = frozenset()
        while (check := best(given)[1]) is not None:
            given |= {(check, item[check])}
        return sum(card.costs[check] for check, _ in given)

    return best(frozenset())[0], cost


def spent(card, items, **options):
    rule = askless.Rule(card.expression(), seed=0, **options)
    assert list(rule.map(items.tolist())) == list(items @ card.weights >= card.threshold)
    return rule.report().spent


def ratios(seed, groups):
    card = Card.draw(seed, 10, groups)
    least, cost = brute_force(card)
    plan = askless.plan(card.expression(), oracle=card.oracle)
    items = card.items(ITEMS, seed)
    whole = sum(map(cost, items.tolist()))
    return {
        "`plan`": (plan.tree_cost or plan.expected_cost) / least,
        "The best fixed order": plan.expected_cost / least,
        f"`adaptive`, its first {ITEMS:,} items": spent(card, items) / whole,
        "`cheapest`": spent(card, items, strategy="cheapest") / whole,
        "`written`": spent(card, items, strategy="written") / whole,
    }


def small_rows():
    columns = [[ratios(seed, groups) for seed in range(CARDS)] for groups in (1, 3)]
    for name in columns[0][0]:
        cells = ([card[name] for card in column] for column in columns)
        yield [name, *(f"{statistics.mean(each):.3f} ({max(each):.3f})" for each in cells)]


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def wide_rows():
    for checks in (10, 200):
        card = Card.draw(0, checks, 1)
        items = card.items(WIDE_ITEMS, 0)
        rates = {f"c{at}": rate for at, rate in enumerate(card.rates[0])}
        plan, planning = timed(askless.plan, card.expression(), probabilities=rates)
        adaptive, running = timed(spent, card, items)
        written = spent(card, items, strategy="written")
        yield [
            checks,
            f"{planning:.1f}",
            f"{plan.written_cost / (plan.tree_cost or plan.expected_cost):.2f}×",
            f"{1000 * running / WIDE_ITEMS:.1f}",
            f"{written / adaptive:.2f}×",
        ]


if __name__ == "__main__":
    title = f"Cost over brute force on {CARDS} scorecards of 10 checks, mean (worst)"
    print_table([title, "Independent checks", "Correlated checks"], small_rows())
    if "--times" in sys.argv:
        header = ["Checks", "`plan`, CPU seconds", "Its saving over the written order"]
        header += [f"`adaptive`, CPU ms an item over {WIDE_ITEMS}", "Its saving"]
        print_table(header, wide_rows())
