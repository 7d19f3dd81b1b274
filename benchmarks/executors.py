"""Batches, dataframes and async calls, beside DuckDB and Polars given the same functions."""

import asyncio
import statistics
import time

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from common import print_table

import askless

ROWS = 20_000
UNEVEN = ([100, 30, 10, 3, 1], [0.95, 0.9, 0.7, 0.5, 0.1])
EVEN = ([1, 2, 3, 4, 5], [0.99, 0.97, 0.9, 0.6, 0.05])


def table(rows, columns=5, seed=0):
    values = np.random.default_rng(seed).random((columns, rows))
    return pl.DataFrame({f"x{at}": column for at, column in enumerate(values)})


def best_cost(frame, costs, rates):
    spent = 0
    for at in sorted(range(len(costs)), key=lambda at: costs[at] / (1 - rates[at])):
        spent += costs[at] * len(frame)
        frame = frame.filter(pl.col(f"x{at}") < rates[at])
    return spent


def cost_ratios(costs, rates, batch, seeds=5):
    """The worst ratio to the best order, on a frame and on a stream of rows."""

    def on_frame(at):
        return lambda rows: rows[f"x{at}"] < rates[at]

    def on_list(at):
        return lambda rows: [row[at] < rates[at] for row in rows]

    def ratio(function, run, seed):
        frame = table(ROWS, seed=seed)
        rule = askless.Rule(
            askless.all_of(
                askless.check(function(at), name=f"c{at}", cost=cost, batch=batch)
                for at, cost in enumerate(costs)
            )
        )
        run(rule, frame)
        return rule.report().spent / best_cost(frame, costs, rates)

    ways = [(on_frame, askless.Rule.mask), (on_list, lambda r, f: list(r.map(f.iter_rows())))]
    return [f"{max(ratio(*way, seed) for seed in range(seeds)):.3f}×" for way in ways]


def alternate(contenders, repeats=5):
    """Median wall seconds of each. They must all keep the same number of rows."""
    times, kept = {name: [] for name in contenders}, set()
    for _ in range(repeats):
        for name, contender in contenders.items():
            start = time.perf_counter()
            kept.add(contender())
            times[name].append(time.perf_counter() - start)
    assert len(kept) == 1
    return {name: statistics.median(taken) for name, taken in times.items()}


def giving(column_type, function):
    return lambda column: column_type(function(column))


def against_engines():
    """Each function burns its cost in CPU microseconds a row. askless is told no costs."""

    def spinning(cost, rate):
        def function(column):
            until = time.thread_time() + cost * 1e-6 * len(column)
            while time.thread_time() < until:
                pass
            return column.to_numpy() < rate

        return function

    functions = {f"x{at}": spinning(*pair) for at, pair in enumerate(zip(*UNEVEN, strict=True))}
    frame = table(ROWS)
    connection = duckdb.connect()
    connection.register("items", frame.to_arrow())
    for name, f in functions.items():
        connection.create_function(
            f"f_{name}", giving(pa.array, f), ["DOUBLE"], "BOOLEAN", type="arrow"
        )

    def ours():
        checks = (
            askless.check(lambda rows, f=f, name=name: f(rows[name]), name=name, batch=2048)
            for name, f in functions.items()
        )
        return len(askless.Rule(askless.all_of(checks)).filter(frame))

    def duck():
        where = " and ".join(f"f_{name}({name})" for name in functions)
        return connection.sql(f"select count(*) from items where {where}").fetchall()[0][0]

    def predicates():
        for name, f in functions.items():
            yield pl.col(name).map_batches(giving(pl.Series, f), pl.Boolean, is_elementwise=True)

    def polars_chain():
        rows = frame
        for predicate in predicates():
            rows = rows.filter(predicate)
        return len(rows)

    times = alternate(
        {
            "askless": ours,
            f"DuckDB {duckdb.__version__}": duck,
            f"Polars {pl.__version__}, chained filters": polars_chain,
            f"Polars {pl.__version__}, lazy": lambda: len(
                frame.lazy().filter(*predicates()).collect()
            ),
        },
        repeats=3,
    )
    return [[name, f"{t:.3f} s", f"{t / times['askless']:.1f}×"] for name, t in times.items()]


def cheap_checks(frame, select):
    rates = UNEVEN[1]
    functions = [lambda rows, at=at: rows[f"x{at}"] < rates[at] for at in range(len(rates))]

    def ours():
        checks = (askless.check(f, name=f"c{i}", batch=1 << 20) for i, f in enumerate(functions))
        return len(askless.Rule(askless.all_of(checks)).filter(frame))

    def by_hand():
        rows = frame
        for function in reversed(functions):
            rows = select(rows, function(rows))
        return len(rows)

    times = alternate({"ours": ours, "by hand": by_hand}, repeats=7)
    return [
        *(f"{t * 1e3:.0f} ms" for t in times.values()),
        f"{times['ours'] / times['by hand']:.2f}×",
    ]


async def async_throughput(items=5000, slots=50, seconds=0.02):
    async def slow(item):
        await asyncio.sleep(seconds)
        return item % 2

    rule = askless.Rule(askless.check(slow))
    start = time.perf_counter()
    answers = [answer async for answer in rule.amap(range(items), concurrency=slots)]
    assert sum(answers) == items // 2
    return items * seconds / slots / (time.perf_counter() - start)


def main():
    print_table(
        ["Costs", "Batch", "`mask`, over the best order", "`map`, over the best order"],
        (
            ["/".join(map(str, costs)), batch, *cost_ratios(costs, rates, batch)]
            for costs, rates in (UNEVEN, EVEN)
            for batch in (64, 2048)
        ),
    )
    print_table(["Engine", "Wall time", "Over askless"], against_engines())
    large = table(10_000_000)
    in_pandas = pd.DataFrame({name: large[name].to_numpy() for name in large.columns})
    print_table(
        ["10 million rows in", "`rule.filter`", "By hand, in the best order", "Ratio"],
        [
            ["Polars", *cheap_checks(large, pl.DataFrame.filter)],
            ["pandas", *cheap_checks(in_pandas, lambda rows, mask: rows[mask])],
        ],
    )
    print(f"`amap`, 50 slots, 20 ms: {asyncio.run(async_throughput()):.0%} of the ideal throughput")


if __name__ == "__main__":
    main()
