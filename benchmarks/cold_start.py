"""What the default strategy pays for its first 200 items, over what the written order pays.

Each rule is an `and` of two to five independent checks, whose costs span a factor of up to 1,000.
A well-ordered rule is written in the best order for the checks' true rates, and a badly ordered one
in the reverse. Time is simulated, and one check's first call takes a hundred times too long.
"""

import asyncio
import random
from contextvars import ContextVar
from itertools import product
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from common import print_table

import askless
from askless.runtime.calls import invoke

ITEMS = 200
SEEDS = range(20)
RUN = 50  # items in a stretch of a bursty stream
GATHERS = ([200], [1, 199], [2, 8, 40, 150], [50] * 4)
CLOCK = ContextVar("clock", default=0.0)


class Filter(NamedTuple):
    cost: float
    rejects: float


def well_ordered(rng):
    drawn = [
        Filter(10 ** rng.uniform(-3, 0), rng.uniform(0.05, 0.9)) for _ in range(rng.randint(2, 5))
    ]
    return sorted(drawn, key=lambda each: each.cost / each.rejects)


def stream(filters, rng, bursty):
    """In a bursty stream, each check's rejections come together within each stretch."""
    columns = []
    for each in filters:
        column = []
        for _ in range(ITEMS // RUN):
            stretch = [rng.random() >= each.rejects for _ in range(RUN)]
            start = rng.randrange(RUN)
            column += (sorted(stretch) * 2)[start : start + RUN] if bursty else stretch
        columns.append(column)
    return list(zip(*columns, strict=True))


def cost(filters, rows, prices, gathers, seed):
    """In a mixed rule the dearer half have prices, and the rest are timed."""
    calls, slow = [0] * len(filters), seed % len(filters)
    middle = sorted(each.cost for each in filters)[len(filters) // 2]

    def check(at, each):
        def ask(row):
            CLOCK.set(CLOCK.get() + each.cost * (100 if at == slow and not calls[at] else 1))
            calls[at] += 1
            return row[at]

        async def ask_later(row):
            await asyncio.sleep(0)
            return ask(row)

        priced = prices == "priced" or (prices == "mixed" and each.cost >= middle)
        function = ask_later if gathers else ask
        return askless.check(function, name=f"c{at}", cost=each.cost if priced else None)

    async def gathered():
        left = iter(rows)
        for size in gathers:
            await asyncio.gather(*(rule.adecide(next(left)) for _ in range(size)))

    expression = askless.all_of(check(*each) for each in enumerate(filters))
    rule = askless.Rule(expression, price_per_second=1, seed=seed)
    with patch.object(invoke, "perf_counter", CLOCK.get):
        asyncio.run(gathered()) if gathers else list(rule.map(rows))
    return sum(count * each.cost for count, each in zip(calls, filters, strict=True))


def written_cost(filters, rows):
    return sum(each.cost for row in rows for at, each in enumerate(filters) if all(row[:at]))


def ratios(seed, prices, bursty, gathered):
    """The costs of a well-ordered rule and of its reverse, over the well-ordered written cost."""
    rng = random.Random(seed)
    filters = well_ordered(rng)
    rows = stream(filters, rng, bursty)
    gathers = GATHERS[seed % len(GATHERS)] if gathered else None
    reverse = filters[::-1], [row[::-1] for row in rows]
    costs = cost(filters, rows, prices, gathers, seed), cost(*reverse, prices, gathers, seed)
    return [each / written_cost(filters, rows) for each in (*costs, written_cost(*reverse))]


def rows():
    for prices, bursty, gathered in product(("priced", "unpriced", "mixed"), (0, 1), (0, 1)):
        results = [ratios(seed, prices, bursty, gathered) for seed in SEEDS]
        well, badly, unmended = zip(*results, strict=True)
        figures = mean(well), max(well), mean(badly), mean(unmended)
        names = prices, ("shuffled", "bursty")[bursty], ("sync", "gathered")[gathered]
        yield [*names, *(f"{figure:.3f}×" for figure in figures)]


if __name__ == "__main__":
    header = ["Costs", "Stream", "Calls", "Well ordered, mean", "Worst"]
    print_table([*header, "Reversed, mean", "Reversed, as written"], rows())
