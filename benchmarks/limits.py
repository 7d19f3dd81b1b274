"""How near a `Limit` comes to its rate, whether it ever passes it, and whether it keeps order."""

import asyncio
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from common import print_table

import askless

RATES = [50, 200, 1000, 5000]
SECONDS = 2


def one_thread(note, items, limit):
    list(askless.Rule(askless.check(note, limit=limit)).map(items))


def threads(note, items, limit):
    rule = askless.Rule(askless.check(note, limit=limit))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(rule, items))


def tasks(note, items, limit):
    async def noted(item):
        return note(item)

    async def main():
        rule = askless.Rule(askless.check(noted, limit=limit))
        async for _ in rule.amap(items, concurrency=1000):
            pass

    asyncio.run(main())


def measure(name, callers, rate):
    starts, order = [], []

    def note(item):
        starts.append(time.monotonic())
        order.append(item)
        return True

    callers(note, range(SECONDS * rate), askless.Limit(rate=rate))
    starts.sort()
    reached = (len(starts) - 1) / (starts[-1] - starts[0])
    busiest = max(bisect_left(starts, start + 1) - at for at, start in enumerate(starts))
    in_order = sum(early < late for early, late in pairwise(order)) / (len(order) - 1)
    return (
        name,
        f"{rate:,}",
        f"{reached:,.0f}",
        f"{reached / rate:.0%}",
        f"{busiest:,}",
        f"{in_order:.1%}",
    )


def main():
    ways = {"One thread": one_thread, "8 threads": threads, "1,000 async calls": tasks}
    print_table(
        ["Callers", "`rate`", "Calls a second", "Share of the rate", "Busiest second", "In order"],
        (measure(name, callers, rate) for name, callers in ways.items() for rate in RATES),
    )


if __name__ == "__main__":
    main()
