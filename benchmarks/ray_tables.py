"""Whole tables on a local Ray, beside one process: the calls, the driver's memory and the speed."""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import large_table
import pyarrow as pa
import pyarrow.parquet as pq
from common import print_table
from judged import COLUMNS, SEEDS, read_judged, run
from local_ray import local_ray

import askless

SHARD = 250_000
SLOW_ROWS, LOOPS = 30_000, 25_000


def on_ray(rule, dataset, workers=2):
    from askless.integrations.ray import filter_dataset

    return filter_dataset(rule, dataset, whole=True, workers=workers)


def savings(data):
    import ray

    for name, column in [*COLUMNS[:2], ("waimai_api", "baidu_positive"), ("reuters", "acq")]:
        judged = read_judged(data, name, column)
        dataset = ray.data.from_arrow(pa.Table.from_pylist(judged.items))
        alone = [run(judged, seed, whole=True, max_error=0.02).saving for seed in SEEDS]
        rules = [
            askless.Rule(judged.check(), features="text", max_error=0.02, seed=s) for s in SEEDS
        ]
        for rule in rules:
            on_ray(rule, dataset)
        spread = [len(judged.items) / rule.report().checks[column].asked for rule in rules]
        yield [judged.label, *(f"{statistics.mean(each):.2f}×" for each in (alone, spread))]


def slowly(item):
    sum(step * step for step in range(LOOPS))
    return item["text"]


def slow_rule():
    return large_table.new_rule().replace(features=slowly)


def features_alone(items, workers):
    """The most that this machine's second core can give."""
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(slowly, items, chunksize=100))


def speeds(folder):
    import ray

    items, path = list(large_table.records(SLOW_ROWS)), Path(folder, "slow.jsonl")
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    dataset = ray.data.from_arrow(pa.Table.from_pylist(items))
    ways = {
        "Ray": lambda workers: on_ray(slow_rule(), dataset, workers),
        "`--whole --workers`": lambda workers: askless.run(
            slow_rule(), path, output=Path(folder, f"{workers}.jsonl"), whole=True, workers=workers
        ),
        "The features alone, in a plain pool": lambda workers: features_alone(items, workers),
    }
    for name, way in ways.items():
        runs = [[timed(way, workers)[1] for workers in (1, 2)] for _ in range(2)]
        one, two = map(min, zip(*runs, strict=True))
        yield [name, f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}×"]


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def write_shards(folder, size):
    source = large_table.records(size)
    for number in range(size // SHARD):
        shard = pa.Table.from_pylist([*islice(source, SHARD)])
        pq.write_table(shard, Path(folder, f"{number:03}.parquet"))


def at_size(folder, size):
    import ray

    with local_ray(megabytes=2500):
        ray.data.DataContext.get_current().execution_options.preserve_order = True  # to repeat
        paths = sorted(map(str, Path(folder).glob("*.parquet")))[: size // SHARD]
        dataset, rule = ray.data.read_parquet(paths).materialize(), large_table.new_rule()
        kept, seconds = timed(on_ray, rule, dataset)
        memory = large_table.peak_megabytes()
        wrong = kept.count() + dataset.sum("answer") - 2 * kept.sum("answer")
    calls = rule.report().checks["judge"].asked
    return [
        f"{size:,}",
        f"{calls:,}",
        f"{wrong / size:.2%}",
        f"{seconds:.0f} s",
        f"{memory:,.0f} MB",
    ]


def alone(function, *arguments):
    """A process's peak memory never falls, so each size gets a new one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        alone(write_shards, folder, max(arguments.rows))
        sizes = [alone(at_size, folder, size) for size in arguments.rows]
        with local_ray():
            print_table(["Judge", "One process", "Ray"], savings(arguments.data))
            print_table(["Slow features", "One worker", "Two", "Speed-up"], speeds(folder))
    print_table(["Texts", "Calls", "Wrong", "Time", "The driver's peak memory"], sizes)


if __name__ == "__main__":
    main()
