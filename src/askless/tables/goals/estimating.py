"""The goal of a forecast: run the first rounds of learning as a pilot, and plan for the rest.

The pilot keeps a diary as any run does, so the real run retraces it for nothing.
"""

from collections import defaultdict
from itertools import chain, zip_longest
from textwrap import shorten
from typing import Any

import numpy as np

from askless.budget.guarantee.table_limits import Integers, Limits, Tally
from askless.reports.forecast import EVERYTHING, Example, Forecast, Option
from askless.runtime.evaluation import untagged
from askless.tables.buying import Buyer, Rounds
from askless.tables.delivery import first_failure
from askless.tables.goals.deciding import is_large_enough, open_diary
from askless.tables.goals.parts import restore_parts
from askless.tables.learning.learner import Learner
from askless.tables.learning.planning import plan_table, safest_first
from askless.tables.learning.study import Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Proposals, Status

_MOST_ANSWERS = 1000
_SMALLEST_PILOT = 8
_PILOT_SHARE = 0.1  # of the rows, and of a cap
_LEARNING = 0.2  # Risks fall as about this power of the labels, beside the rows that are bought.
_LEARNING_OF_LABELS = 0.3  # more for each e-fold of labels, since each has fewer examples
_RANGE = 1.5
_EXAMPLES = 6
_WIDTH = 80


def estimate(has_limits: bool, buyer: Buyer, memory: Memory) -> Rounds[Forecast]:
    table, engine, limits = buyer.table, buyer.engine, buyer.question.limits
    spent, calls = engine.accounts.spent, buyer.calls()
    if has_limits:
        restore_parts(table, memory, buyer.question)
    waiting, everything = table.having(Status.OPEN), table.uncovered
    checks = max(len(buyer.stops.expensive), 1)
    most = min(_MOST_ANSWERS / checks, max(_PILOT_SHARE * len(waiting), _SMALLEST_PILOT))
    most = int(min(most, 2 * _PILOT_SHARE * engine.accounts.affordable_items()))
    model = best_model(engine, memory)
    diary, scale = open_diary(buyer, memory, model), 1.0
    shuffled = np.random.default_rng(diary.seed).permutation(waiting)
    if buyer.need_screening(waiting).any():  # The pilot cannot pay to screen them all.
        scale = len(waiting) / max(min(most, len(waiting)), 1)
        table.uncovered = everything * (
            np.random.default_rng(diary.seed).random(len(table)) < 1 / scale
        )
        shuffled = shuffled[table.uncovered[shuffled] > 0][:most]
        yield from buyer.screen(shuffled, may_pay=True)
    screening = np.array([buyer.calls() - calls, engine.accounts.spent - spent]) * scale
    if diary.frozen or scale > 1:
        diary = memory.scratch_diary(diary.seed)
    study = Study(buyer, model, diary.evidence)
    learner = Learner(buyer, study, diary, most)
    before, answers = buyer.calls(), table.having(Status.EXACT)
    yield from learner.run()
    if not buyer.asked and not study.all_labels:
        yield from buyer.buy(shuffled[: min(most, _SMALLEST_PILOT)])
    learning = np.array(
        [buyer.calls() - before, engine.accounts.spent - spent - screening[1] / scale]
    )
    if table.has(Status.FAILED) and not table.has(Status.EXACT):
        raise first_failure(buyer)
    pool = table.proposals(shuffled)
    bought = np.setdiff1d(table.having(Status.EXACT), answers)
    rows = scale * (len(table.open_among(shuffled)) + len(bought)) - len(bought)
    price = float(pool.savings.mean()) if len(pool.rows) else buyer.stops.dearest
    each = np.array([learning[0] / buyer.asked if learning[0] else 1, price])
    features = np.array([0, buyer.stops.feature_cost * max(rows - len(pool.rows), 0)])
    known = table.tally(answers[:0]).plus(table.tally(answers), scale).plus(table.tally(bought))
    table.uncovered = everything

    def option(name: str, asked: float, *, is_sure: bool) -> Option:
        fixed = screening + learning + features * (not is_sure)
        shares = (1, 1, 1) if is_sure and scale == 1 else (1, 1 / _RANGE, _RANGE)
        totals = (np.clip(share * (asked + len(bought)) - len(bought), 0, rows) for share in shares)
        counts, costs = zip(*(fixed + each * total for total in totals), strict=True)
        return Option(name, *map(round, counts), *map(float, costs))

    options = {EVERYTHING: option(EVERYTHING, rows, is_sure=True)}
    for choice in [*limits.choices(), *[limits] * has_limits]:
        may_save = (
            len(pool.rows) and is_large_enough(table, choice) and not learner.are_features_dear
        )
        asked = rows
        if may_save:
            pace = _pace(pool, buyer.question.tolerance)
            asked = _rows_needed(pool, choice, known, rows, study.all_labels, pace)
        options[str(choice)] = option(str(choice), asked, is_sure=not may_save)
    chosen = options[str(limits) if has_limits else EVERYTHING]
    pilot = np.concatenate(
        [bought[:0], *(each.rows for each, _ in learner.history), bought, answers[:1000]]
    )
    return Forecast(
        items=len(table.row_of_item),
        limits=chosen.limits,
        calls=chosen.calls,
        low=chosen.low,
        high=chosen.high,
        cost=chosen.cost,
        pilot_calls=buyer.calls() - calls,
        pilot_cost=engine.accounts.spent - spent,
        options=sorted(options.values(), key=lambda each: (each.limits != EVERYTHING, -each.calls)),
        examples=_examples(buyer, pilot),
        is_priced=engine.accounts.estimator.priced,
        currency=engine.program.currency,
    )


def _pace(pool: Proposals, tolerance: float | None) -> float:
    """Labels that are seldom proposed leave little to learn, and scores are learned as one."""
    shares = np.unique(pool.answers, return_counts=True)[1] / len(pool.rows)
    beyond_two = max(-float(shares @ np.log(2 * shares)), 0.0)
    return _LEARNING + _LEARNING_OF_LABELS * beyond_two * (tolerance is None)


def _rows_needed(
    pool: Proposals, limits: Limits, known: Tally, rows: float, labels: float, power: float
) -> float:
    """The model will improve as the doubtful rows are bought, and fewer will then be doubtful."""
    pool, weight, total = safest_first(pool, limits, known), rows / len(pool.rows), max(labels, 1)
    price = float(pool.savings.mean())
    for _ in range(5):
        bias = (max(labels, 1) / total) ** power
        plan = plan_table(pool, limits, known, 0, weight, bias)
        total = (total * (max(labels, 1) + weight * plan.declines(pool).sum())) ** 0.5
    return float(plan.cost / price)


def _examples(buyer: Buyer, rows: Integers) -> list[Example]:
    """The first few with each answer in turn."""
    table, by_answer = buyer.table, defaultdict[int, list[int]](list)
    for row in dict.fromkeys(rows[table.status[rows] == Status.EXACT].tolist()):
        by_answer[int(table.answers[row])].append(row)
    mixed = [row for row in chain(*zip_longest(*by_answer.values())) if row is not None]
    shown = np.array(sorted(mixed[:_EXAMPLES], key=table.answers.__getitem__), int)
    reader = buyer.engine.program.reader

    def text(item: Any) -> str:
        fields = reader.read_fields(item).values() if reader and reader.fields else [item]
        whole = buyer.items.summary(item) or " | ".join(str(each)[: 4 * _WIDTH] for each in fields)
        return (
            shorten(whole, _WIDTH, placeholder="...") if " " in whole[:_WIDTH] else whole[:_WIDTH]
        )

    answers = map(buyer.question.meaning, table.answers[shown].tolist())
    return [*map(Example, map(text, map(untagged, buyer.take(shown))), answers)]
