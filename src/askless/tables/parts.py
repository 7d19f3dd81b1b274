"""A table that has grown is in parts: each run's new items, with the bounds that that run proved.

A part's shortcuts stand again if its bounds fit the allowances of its items that are still here.
"""

from typing import NamedTuple

import numpy as np

from askless.budget.guarantee.table_limits import (
    NO_ANSWER,
    Bounds,
    Flags,
    Integers,
    Limits,
    Tally,
    exceeded,
)
from askless.tables.memory import Array, Memory, SavedPart
from askless.tables.table import Status, Table, tally_of


class Part(NamedTuple):
    tally: Tally
    bounds: Bounds


def new_part(
    table: Table, memory: Memory, limits: Limits, shortcuts: Integers, bounds: Bounds
) -> SavedPart:
    is_shortcut = np.zeros(len(table), bool)
    is_shortcut[shortcuts] = True
    rows = (is_shortcut | (table.status == Status.EXACT)) & (table.uncovered > 0)
    columns = table.hashes, table.uncovered, is_shortcut, table.answers, table.risks
    hashes, copies, flags, answers, risks = (Array.of(column[rows]) for column in columns)
    return SavedPart(
        memory.code, limits.confidence, [*bounds.items()], hashes, copies, flags, answers, risks
    )


def restore_parts(table: Table, memory: Memory, limits: Limits) -> tuple[list[Part], Integers]:
    """Cover what earlier parts can, largest first. Returns them, and each row's earlier shortcut.

    A row that has gained copies stays open. They are new items, whose answer must be the old one.
    """
    earlier, parts = np.full(len(table), NO_ANSWER, np.int32), []
    sizes = {name: len(table.find(part.hashes.read())[1]) for name, part in memory.parts()}
    for name in sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name]):
        if (saved := memory.part(name)) is None or saved.confidence < limits.confidence:
            continue
        is_here, rows = table.find(saved.hashes.read())
        columns = saved.copies, saved.is_shortcut, saved.answers, saved.risks
        copies, was_shortcut, answers, risks = (column.read()[is_here] for column in columns)
        is_exact = table.status[rows] == Status.EXACT
        is_shortcut: Flags = was_shortcut & (table.status[rows] == Status.OPEN)
        is_shortcut &= (earlier[rows] == NO_ANSWER) | (earlier[rows] == answers)
        copies = np.minimum(copies, table.uncovered[rows]) * (is_exact | is_shortcut)
        # Mending a shortcut breaks no limit, so the part is judged by the answers that it gave.
        tally = tally_of(answers, copies, was_shortcut, limits.watched)
        if not (is_shortcut & (copies > 0)).any() or exceeded(limits, tally, dict(saved.bounds)):
            continue
        is_shortcut &= copies > 0
        table.uncovered[rows] -= copies
        earlier[rows[is_shortcut]], table.risks[rows[is_shortcut]] = (
            answers[is_shortcut],
            risks[is_shortcut],
        )
        given = np.where(is_exact, table.answers[rows], answers)
        parts.append(Part(tally_of(given, copies, is_shortcut, limits.watched), dict(saved.bounds)))
    is_covered = (earlier != NO_ANSWER) & (table.uncovered == 0)
    table.status[is_covered], table.answers[is_covered] = Status.SHORTCUT, earlier[is_covered]
    return parts, earlier
