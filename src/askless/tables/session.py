"""One call on a whole table: from its items, through a goal, to a finished evaluation for each."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.auditor import LedgerSummary
from askless.budget.guarantee.ledger import ShortcutCounts, Totals
from askless.budget.guarantee.table_limits import (
    KINDS,
    WRONGLY_FALSE,
    WRONGLY_TRUE,
    Flags,
    Integers,
    RuleLimits,
)
from askless.budget.stream.stops import EarlyStops
from askless.runtime.edits.history import Code, Edits
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation, Tagged, untagged
from askless.runtime.items import Items
from askless.stand_ins.stand_in import StandIn
from askless.tables.buying import Buyer, Outage, Progress, Rounds
from askless.tables.deciding import DecideAll, Decided
from askless.tables.identity import Hashes, identify
from askless.tables.memory import Memory, Shelf
from askless.tables.proposing import RuleProposer
from askless.tables.table import Status, Table
from askless.tables.trails import Trail, Trails

_CHECKED_FOR_FIELDS = 64


class Leftovers(NamedTuple):
    """What a table with no store leaves in memory if it does not finish."""

    code: Code
    hashes: Hashes
    trails: Trails
    shelf: Shelf
    items: Items
    """Those that are known by their addresses must stay alive."""


class Session:
    """`leftovers` holds those of the rule's last table, if any, and gets this one's."""

    def __init__(
        self,
        engine: Engine,
        items: Items,
        leftovers: list[Leftovers],
        progress: Progress,
        concurrency: int = 1,
    ) -> None:
        assert engine.policy.auditor is not None
        self._engine, self._items, self._leftovers, self._progress = (
            engine,
            items,
            leftovers,
            progress,
        )
        self._limits = RuleLimits(engine.policy.auditor.budget)
        self._concurrency = concurrency

    def rounds(self) -> Rounds[None]:
        engine, program, items = self._engine, self._engine.program, self._items
        if program.reader:
            for item in items.take(np.arange(min(len(items), _CHECKED_FOR_FIELDS))):
                program.reader.check_fields(untagged(item))
        hashes, has_known, are_lasting = identify(items, program)
        self._table = table = Table(hashes, self._limits.watched)
        del hashes
        self._buyer = buyer = Buyer(engine, items, table, self._progress, self._concurrency)
        self._progress(0, len(table))
        look_up = has_known[table.first_items] | bool(
            engine.cache and engine.cache.store.has_results()
        )
        store = engine.cache.store if engine.cache else engine.books and engine.books.journal
        if store and are_lasting:
            shelf, edits = store.tables, engine.cache.edits if engine.cache else Edits(program)
        else:
            shelf, edits = self._take_leftovers(look_up), None
        goal = DecideAll(
            buyer,
            self._limits,
            Memory(shelf, program, edits),
            partial(RuleProposer, buyer),
        )
        try:
            with suppress(Outage):
                yield from buyer.screen(table.having(Status.OPEN), may_pay=False, look_up=look_up)
                self._count((yield from goal.run()))
        finally:
            self._leftovers.clear()
            if edits is None and table.has(Status.OPEN, Status.FAILED, Status.CAPPED):
                code = Edits(program).rule_code()
                self._leftovers.append(Leftovers(code, table.hashes, buyer.trails, shelf, items))

    def finished(self) -> Iterator[Evaluation]:
        """Every item in input order."""
        table, trails, program = self._table, self._buyer.trails, self._engine.program
        for places in self._items.chunks():
            rows = table.row_of_item[places]
            is_first = table.first_items[rows] == places
            columns = places, trails.numbers[rows], table.status[rows], table.answers[rows]
            for item, place, number, status, answer, chance, cost, has_paid in zip(
                self._items.take(places),
                *(column.tolist() for column in columns),
                (1 - table.risks[rows].astype(float)).round(6).tolist(),
                (trails.costs[rows] * is_first).tolist(),
                is_first.tolist(),
                strict=True,
            ):
                step, values, errors, asked, hits, reason = trails.all[number]
                evaluation = Evaluation(program, untagged(item), step)
                if status == _SHORTCUT:
                    evaluation.step, evaluation.chance = step.cut(bool(answer)), chance
                elif status == _FAILED and type(item) is not Tagged:
                    evaluation.place = place
                elif status == _OPEN:  # The first row of an outage has raised it already.
                    raise self._outage()
                evaluation.values, evaluation.errors, evaluation.cost = values, errors, cost
                if hits:
                    evaluation.hits = dict.fromkeys(hits, 0.0)
                if asked and has_paid:
                    evaluation.asked = [*asked]
                if reason:
                    evaluation.reason, evaluation.capped = reason, True
                yield evaluation

    def _outage(self) -> Exception:
        trail = self._buyer.trails[int(self._table.having(Status.FAILED)[0])]
        return next(iter(trail.errors.values()))

    def _take_leftovers(self, look_up: Flags) -> Shelf:
        """Their results count as known, unless the rule has been edited since."""
        for code, hashes, trails, shelf, _ in self._leftovers.copy():
            if len(self._table) and not Edits(self._engine.program).is_rule_edited(code):
                is_here, rows = self._table.find(hashes)
                own, root = self._buyer.trails, self._buyer.trails.all[0].step
                for row, number in zip(
                    rows.tolist(), trails.numbers[is_here].tolist(), strict=True
                ):
                    if values := trails.all[number].values:
                        own[row], look_up[row] = Trail(root, values, {}), True
                return shelf
        return {}

    def _count(self, decided: Decided) -> None:
        engine, table, trails = self._engine, self._table, self._buyer.trails
        rows = table.having(Status.SHORTCUT)
        kinds = 2 * trails.numbers[rows] + table.answers[rows]
        counts, copies = np.bincount(kinds), np.bincount(kinds, table.copies[rows])
        for kind in np.flatnonzero(counts).tolist():
            step = trails.all[kind // 2].step.cut(bool(kind % 2))
            engine.count_rows(step, int(counts[kind]), int(copies[kind]))
        engine.add_table(self._summary(decided, rows))

    def _summary(self, decided: Decided, rows: Integers) -> LedgerSummary:
        table, parts = self._table, decided.parts
        copies = table.copies[rows]
        by_answer: list[float] = np.bincount(table.answers[rows], copies, 2).tolist()
        bound = {
            kind: sum(part.bounds.get(kind, 0) for part in parts) for kind in self._limits.kinds
        }
        totals = Totals(
            answers=sum(part.tally.answers for part in parts),
            true=float(
                table.copies[
                    (table.answers == 1) & np.isin(table.status, (Status.EXACT, Status.SHORTCUT))
                ].sum()
            ),
            shortcuts=sum(by_answer),
            audits=decided.audits,
            catches=decided.catches,
            mistakes={term.name: bound[KINDS[term.answers]] for term in self._limits.budget.terms},
        )
        proposer = StandIn.name if self._engine.program.reader else EarlyStops.name
        wrong = [bound[WRONGLY_FALSE], bound[WRONGLY_TRUE]]
        counts = ShortcutCounts({proposer: totals.shortcuts} if len(rows) else {}, by_answer, wrong)
        rate = decided.audits / (decided.audits + totals.shortcuts) if len(rows) else None
        with_shortcuts = max(sum(part.tally.shortcuts > 0 for part in parts), 1)
        return LedgerSummary(totals, counts, rate, 0, with_shortcuts, decided.advice)


_OPEN, _SHORTCUT, _FAILED = map(int, (Status.OPEN, Status.SHORTCUT, Status.FAILED))
