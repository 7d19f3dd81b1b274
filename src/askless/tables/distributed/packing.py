"""What is known of some rows, in a form that can go from one process's table to another's."""

import pickle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.table_limits import Integers
from askless.logic.outcomes import ANSWERS, UNKNOWN, Outcomes, members
from askless.runtime.steps import StepTree
from askless.stats.sample import Floats
from askless.tables.buying import Buyer
from askless.tables.distributed.exceptions import Raised, pickled
from askless.tables.trails import Trail

_ANSWERS = [pickle.dumps(UNKNOWN if each is None else each) for each in ANSWERS]


class _PackedTrail(NamedTuple):
    outcomes: Outcomes
    known: int
    values: dict[int, bytes]
    errors: dict[int, Raised]
    asked: tuple[str, ...]
    hits: tuple[int, ...]
    reason: str | None

    @classmethod
    def of(cls, trail: Trail) -> "_PackedTrail":
        step, values, errors, asked, hits, reason = trail
        # An outcome stands for a value that cannot go, such as a regular expression's match.
        sent = {unit: pickled(value) for unit, value in values.items()}
        data = _outcomes(step.outcomes) | {unit: each for unit, each in sent.items() if each}
        raised = {unit: Raised(error) for unit, error in errors.items()}
        return cls(step.outcomes, step.known, data, raised, asked, hits, reason)

    def on(self, tree: StepTree) -> Trail:
        step = tree.at(self.outcomes, self.known)
        step = step.cut(None) if self.reason else step
        errors = {unit: each.error() for unit, each in self.errors.items()}
        values = {unit: pickle.loads(each) for unit, each in self.values.items()}
        return Trail(step, values, errors, self.asked, self.hits, self.reason)


class PackedRows(NamedTuple):
    status: NDArray[np.uint8]
    answers: Integers
    labels: list[str]
    copies: Integers
    costs: Floats
    trail_numbers: Integers
    trails: list[_PackedTrail]

    @classmethod
    def of(cls, buyer: Buyer, rows: Integers) -> "PackedRows":
        table, trails = buyer.table, buyer.trails
        distinct, numbers = np.unique(trails.numbers[rows], return_inverse=True)
        return cls(
            table.status[rows],
            table.answers[rows],
            buyer.question.dump(table.answers[rows]),
            table.copies[rows],
            trails.costs[rows],
            numbers.astype(np.int32),
            [_PackedTrail.of(trails.all[number]) for number in distinct.tolist()],
        )

    def unpack(self, buyer: Buyer, rows: Integers) -> None:
        table, trails, tree = buyer.table, buyer.trails, buyer.engine.policy.tree
        buyer.question.load(self.labels)
        table.status[rows], table.answers[rows] = self.status, self.answers
        table.copies[rows], trails.costs[rows] = self.copies, self.costs
        ends = np.bincount(self.trail_numbers).cumsum()
        alike = np.split(rows[self.trail_numbers.argsort()], ends[:-1])
        for trail, own in zip(self.trails, alike, strict=False):
            trails[own] = trail.on(tree)


def _outcomes(outcomes: Outcomes) -> dict[int, bytes]:
    return {at: _ANSWERS[outcomes.of(at)] for at in members(outcomes.asked & ~outcomes.failed)}
