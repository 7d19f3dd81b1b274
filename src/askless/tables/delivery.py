"""A decided table's answers, as an evaluation for each item and as figures for the report."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.auditor import Advice, LabelTotals, LedgerSummary
from askless.budget.guarantee.ledger import ShortcutCounts, Totals
from askless.budget.guarantee.table_limits import ANY, WRONGLY_FALSE, WRONGLY_TRUE
from askless.budget.stream.stops import EarlyStops
from askless.runtime.evaluation import Evaluation, Tagged, untagged
from askless.stand_ins.stand_in import StandIn
from askless.tables.buying import Buyer
from askless.tables.goals.auditing import Audited
from askless.tables.goals.parts import Part
from askless.tables.table import Status

_OPEN, _SHORTCUT, _FAILED = map(int, (Status.OPEN, Status.SHORTCUT, Status.FAILED))

Given = Counter[tuple[int, bool]]
"""The items with each answer, by whether they had it from a shortcut."""


class Decided(NamedTuple):
    parts: list[Part | Audited]
    """Those that have shortcuts."""
    audited: Audited
    advice: Advice | None
    given: Given


def finished(buyer: Buyer) -> Iterator[Evaluation]:
    """Every item in input order."""
    table, trails, program = buyer.table, buyer.trails, buyer.engine.program
    for places in buyer.items.chunks():
        rows = table.row_of_item[places]
        is_first = table.first_items[rows] == places
        chances = (1 - table.risks[rows].astype(float)).round(6)
        columns = places, trails.numbers[rows], table.status[rows], table.answers[rows], chances
        for item, place, number, status, answer, chance, cost, has_paid in zip(
            buyer.items.take(places),
            *(each.tolist() for each in (*columns, trails.costs[rows] * is_first, is_first)),
            strict=True,
        ):
            step, values, errors, asked, hits, reason = trails.all[number]
            evaluation = Evaluation(program, untagged(item), step)
            if status == _SHORTCUT:
                evaluation.guess = guess = buyer.question.meaning(answer)
                evaluation.step = step.cut(None if guess is None else answer != 0)
                evaluation.chance = chance
            elif status == _FAILED and type(item) is not Tagged:
                evaluation.place = place
            elif status == _OPEN:  # There was an outage.
                raise first_failure(buyer)
            evaluation.values, evaluation.errors, evaluation.cost = values, errors, cost
            if hits:
                evaluation.hits = dict.fromkeys(hits, 0.0)
            if asked and has_paid:
                evaluation.asked = [*asked]
            if reason:
                evaluation.reason, evaluation.capped = reason, True
            yield evaluation


def first_failure(buyer: Buyer, *, is_whole: bool = True) -> Exception:
    """It says which item it was, if the table `is_whole`: by its number, or by a job's tag."""
    row = int(buyer.table.having(Status.FAILED)[0])
    evaluation = Evaluation(buyer.engine.program, None, (trail := buyer.trails[row]).step)
    evaluation.values, evaluation.errors = trail.values, trail.errors
    tag = item.tag if type(item := buyer.take(np.array([row]))[0]) is Tagged else None
    evaluation.place = int(buyer.table.first_items[row]) if is_whole and not tag else None
    error = evaluation.failure()
    if tag:
        vars(error)["askless_tag"] = tag
    return error


def count_shortcuts(buyer: Buyer) -> Given:
    """Add them to the rule's counts. Returns all the table's answers."""
    engine, table, trails = buyer.engine, buyer.table, buyer.trails
    rows = table.having(Status.SHORTCUT)
    unknown = [
        each for each in buyer.question.known_answers if buyer.question.meaning(each) is None
    ]
    answers = table.answers[rows]
    kinds = 3 * trails.numbers[rows] + (answers != 0) + np.isin(answers, unknown)
    counts, copies = np.bincount(kinds), np.bincount(kinds, table.copies[rows])
    for kind in np.flatnonzero(counts).tolist():
        step = trails.all[kind // 3].step.cut((False, True, None)[kind % 3])
        engine.count_rows(step, int(counts[kind]), int(copies[kind]))
    given = Given()
    for status in (Status.EXACT, Status.SHORTCUT):
        rows = table.having(status)
        distinct, places = np.unique(table.answers[rows], return_inverse=True)
        items = np.bincount(places, table.copies[rows]).astype(int).tolist()
        for answer, count in zip(distinct.tolist(), items, strict=True):
            given[answer, status is Status.SHORTCUT] = count
    return given


def ledger_summary(buyer: Buyer, decided: Decided) -> LedgerSummary:
    program, (parts, audited, advice, given) = buyer.engine.program, decided
    by_answer = [0.0, 0.0]
    for (answer, is_shortcut), items in given.items():
        by_answer[answer != 0] += items * is_shortcut
    wrong = [
        min(sum(part.bounds.get(kind, part.bounds[ANY]) for part in parts), shortcuts)
        for kind, shortcuts in zip((WRONGLY_FALSE, WRONGLY_TRUE), by_answer, strict=True)
    ]
    totals = Totals(
        answers=float(given.total()),
        true=float(sum(items for (answer, _), items in given.items() if answer > 0)),
        shortcuts=(shortcuts := sum(by_answer)),
        audits=audited.audits,
        catches=audited.catches,
        mistakes={"max_error": min(sum(part.bounds[ANY] for part in parts), sum(wrong))},
    )
    proposer = StandIn.name if program.reader or program.gives_labels else EarlyStops.name
    counts = ShortcutCounts({proposer: shortcuts} if shortcuts else {}, by_answer, wrong)
    counts.audited_items, counts.audited_calls = 1, _checks_skipped(buyer)
    rate = audited.audits / (audited.audits + shortcuts) if shortcuts else None
    labels = _labels(buyer, decided) if program.gives_labels else None
    return LedgerSummary(totals, counts, rate, 0, max(len(parts), 1), advice, labels)


def _checks_skipped(buyer: Buyer) -> float:
    """By a shortcut, on average. The random sample shows how many an item would have had."""
    table, trails = buyer.table, buyer.trails
    shortcuts = table.having(Status.SHORTCUT)
    sample = buyer.having_labels(np.flatnonzero(table.is_sample))
    if not (len(sample) and len(shortcuts)):
        return 1.0
    asked = np.array([each.asked.bit_count() for each in trails.outcomes])
    return max(
        float(asked[trails.groups[sample]].mean() - asked[trails.groups[shortcuts]].mean()), 1.0
    )


def _labels(buyer: Buyer, decided: Decided) -> LabelTotals:
    meaning, totals = buyer.question.meaning, LabelTotals(Counter(), Counter())
    for (answer, _), items in sorted(decided.given.items()):
        totals.given[meaning(answer)] += items
    for part in decided.parts:
        totals.confusions.update(
            {(meaning(a), meaning(b)): round(n) for a, b, n in part.confusions}
        )
    return totals
