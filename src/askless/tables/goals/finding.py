"""The goal of finding some matches: buy the likeliest rows, and learn from each round."""

import math

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.tables.buying import Buyer, Rounds
from askless.tables.learning.study import Block, Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Status

_SMALLEST_ROUND = 10
_ROUND_GROWTH = 0.08
_FIRST_PRICED_BLOCK = 8  # rows for each match that is wanted, where features cost money
_SPENT_BLOCK = 0.4  # of its best rate of matches, below which a fresh block is better


def find(wanted: int, buyer: Buyer, memory: Memory) -> Rounds[Integers]:
    """The places of so many items that are true, or of all that there are."""
    table, engine = buyer.table, buyer.engine
    study = Study(buyer, model := best_model(engine, memory))
    seed = engine.seed_for_table("find", len(table), model and model.labels)
    shuffled = np.random.default_rng(seed).permutation(len(table))
    waiting = table.open_among(shuffled)
    known = buyer.having_labels(shuffled[table.status[shuffled] == Status.EXACT])

    def matches(rows: Integers) -> int:
        return int(table.copies[rows[table.exact_answers(rows) == 1]].sum())

    def may_go_on() -> bool:
        has_failed = engine.raises and table.has(Status.FAILED)
        return missing > 0 and not (has_failed or table.has(Status.CAPPED))

    missing, start = wanted - matches(shuffled), 0
    most = _FIRST_PRICED_BLOCK * wanted if buyer.stops.are_features_costly else len(table)
    while may_go_on():
        is_fresh = start < len(waiting)
        if is_fresh:
            block, taken = yield from study.describe(waiting[start:], most)
            if len(known) and not start:
                study.recall((yield from study.describe(known, most))[0])
            start, most = start + taken, 2 * most
        elif len(rest := table.having(Status.OPEN)):
            block = Block(rest, None)
        else:
            break
        best_rate = 0.0
        while may_go_on() and len(table.open_among(block.rows)):
            if is_fresh:
                study.propose(block)
            places = np.flatnonzero(table.status[block.rows] == Status.OPEN)
            places = places[np.argsort(-table.chances[block.rows[places], 0], kind="stable")]
            size = max(_SMALLEST_ROUND, buyer.concurrency, engine.program.largest_check_batch)
            size = max(size, int(_ROUND_GROWTH * buyer.asked))
            rate = float(table.chances[block.rows[places[:size]], 0].mean())
            best_rate = max(best_rate, rate if study.labels > 4 * _SMALLEST_ROUND else 0)
            if start < len(waiting) and rate < _SPENT_BLOCK * best_rate:
                break
            buyer.expected = missing / max(rate, 1e-3)
            places = places[: min(size, math.ceil(missing / max(rate, 0.25)))]
            yield from buyer.buy(block.rows[places])
            missing -= matches(block.rows[places])
            if is_fresh:
                study.learn(block.part(places))
    is_true = table.exact_answers(np.arange(len(table))) == 1
    return np.flatnonzero(is_true[table.row_of_item])[:wanted]
