"""How long a cache hit takes, with few entries in the file and with a million."""

import random
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from common import print_table

import askless

BOUGHT = 20_000
SIZES = [BOUGHT, 1_000_000]
LOOKUPS = 4_000
REPEATS = 5
PAD = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
INSERT INTO results
SELECT randomblob(length(key)), function, value, cost FROM numbers, (SELECT * FROM results LIMIT 1)
WHERE n <= :count ORDER BY 1
"""


def paper(number):
    return {"id": number, "title": f"On search, part {number}", "abstract": "Some words. " * 80}


def rule(path, function, **options):
    return askless.Rule(askless.check(function, name="judge", cost=1, **options), cache=path)


def judge(item):
    """Takes a batch too, which fills the file with one transaction for many results."""
    return [True] * len(item) if isinstance(item, list) else True


def fill(path, size):
    """Keys are hashes, so random ones spread the bought entries over the file as real ones do."""
    with closing(sqlite3.connect(path)) as database:
        database.execute(PAD, {"count": size - BOUGHT})
        database.commit()
        database.execute("PRAGMA wal_checkpoint")
        assert database.execute("SELECT count(*) FROM results").fetchone() == (size,)


def microseconds(path, way):
    """The median of some runs, each by a new rule on entries that the others did not read."""
    times, numbers = [], random.Random(0).sample(range(BOUGHT), BOUGHT)
    for first in range(0, REPEATS * LOOKUPS, LOOKUPS):
        items = list(map(paper, numbers[first : first + LOOKUPS]))
        cached = rule(path, judge)
        start = time.process_time()
        way(cached, items)
        times.append((time.process_time() - start) / LOOKUPS * 1e6)
        assert cached.report().cache_hits == (LOOKUPS if path else 0)
    return sorted(times)[REPEATS // 2]


def measure(size):
    ways = [
        lambda rule, items: list(rule.map(items)),
        lambda rule, items: [*map(rule.decide, items)],
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "paid.db"
        sum(rule(path, judge, batch=250).map(map(paper, range(BOUGHT))))
        fill(path, size)
        times = [microseconds(path, way) for way in ways]
        uncached = microseconds(None, ways[1])
        megabytes = path.stat().st_size / 1e6
    cells = (f"{each:.0f} µs" for each in [uncached, *times])
    return f"{size:,}", f"{megabytes:.1f} MB", *cells


def main():
    header = [
        "Entries",
        "File",
        "`decide` with no cache",
        "A hit in `map`",
        "A hit in `decide`",
    ]
    print_table(header, map(measure, SIZES))


if __name__ == "__main__":
    main()
