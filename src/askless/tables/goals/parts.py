"""A table that has grown is in parts: each run's new items, with the bounds that that run proved.

A part's shortcuts stand again if its bounds fit the allowances of its items that are still here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import (
    NO_ANSWER,
    Bounds,
    Flags,
    Integers,
    Limits,
    exceeded,
    forbidden,
)
from askless.tables.goals.auditing import Audited, Confusion
from askless.tables.memory import Array, Memory, SavedPart
from askless.tables.questions import Question
from askless.tables.table import Status, Table, tally_of


class Part(NamedTuple):
    rows: Integers
    copies: Integers
    answers: Integers
    is_shortcut: Flags
    bounds: Bounds
    confusions: Sequence[Confusion]

    def fits(self, limits: Limits, counted: Flags) -> bool:
        """Mending a shortcut breaks no limit, so it is judged by the answers that it gave."""
        tally = tally_of(self.answers, self.copies * counted, self.is_shortcut, limits.watched)
        return not exceeded(limits, tally, self.bounds)


def new_part(table: Table, memory: Memory, question: Question, audited: Audited) -> SavedPart:
    rows = np.isin(table.status, (Status.EXACT, Status.SHORTCUT)) & (table.uncovered > 0)
    named = [answer for given, exact, _ in audited.confusions for answer in (given, exact)]
    return SavedPart(
        code=memory.code,
        confidence=question.limits.confidence,
        bounds=[*audited.bounds.items()],
        hashes=Array.of(table.hashes[rows]),
        copies=Array.of(table.uncovered[rows]),
        is_shortcut=Array.of(table.status[rows] == Status.SHORTCUT),
        answers=Array.of(table.answers[rows]),
        risks=Array.of(table.risks[rows]),
        is_sample=Array.of(table.is_sample[rows]),
        confusions=[*audited.confusions],
        labels=question.dump(np.append(table.answers[audited.shortcuts], np.array(named, int))),
    )


def restore_parts(table: Table, memory: Memory, question: Question) -> tuple[list[Part], Integers]:
    """Cover what earlier parts can, largest first. Returns them, and each row's earlier shortcut.

    A row that has gained copies stays open. They are new items, whose answer must be the old one.
    """
    limits, parts = question.limits, []
    earlier = np.full(len(table), NO_ANSWER, table.answers.dtype)
    sizes = {name: len(table.find(part.hashes.read())[1]) for name, part in memory.parts()}
    for name in sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name]):
        if (saved := memory.part(name)) is None or saved.confidence < limits.confidence:
            continue
        is_here, rows = table.find(saved.hashes.read())
        columns = saved.copies, saved.is_shortcut, saved.answers, saved.risks, saved.is_sample
        copies, was_shortcut, answers, risks, is_sample = (each.read()[is_here] for each in columns)
        copies = np.minimum(copies, table.uncovered[rows])
        stands = was_shortcut & (table.status[rows] == Status.OPEN) & (copies > 0)
        stands &= (earlier[rows] == NO_ANSWER) | (earlier[rows] == answers)
        stands &= ~np.isin(answers, forbidden(limits))
        copies *= stands | ~was_shortcut | (table.status[rows] == Status.EXACT)
        part = Part(rows, copies, answers, was_shortcut, dict(saved.bounds), saved.confusions)
        if stands.any() and part.fits(limits, copies > 0):
            question.load(saved.labels)
            table.uncovered[rows] -= copies
            table.is_sample[rows] |= is_sample
            earlier[rows[stands]], table.risks[rows[stands]] = answers[stands], risks[stands]
            parts.append(part)
    is_covered = (earlier != NO_ANSWER) & (table.uncovered == 0)
    table.status[is_covered], table.answers[is_covered] = Status.SHORTCUT, earlier[is_covered]
    return parts, earlier
