"""What a table needs of its workers, and what each of them has to work with."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation, Refusal
from askless.runtime.items import Items
from askless.tables.buying import Buyer, Reach, Rounds
from askless.tables.distributed.packing import PackedRows
from askless.tables.questions import Question
from askless.tables.table import Table

_LOAN = 2  # times a row's expected cost. A lost worker's loan is lost with it, so it is small


class Bench(NamedTuple):
    """A worker's own copy of the rule."""

    engine: Engine
    question: Callable[[], Question]
    concurrency: int
    drive: Callable[[Rounds[Any]], Any]


@dataclass
class Task:
    """`work` takes a `state`, and gives a result and a new state. It may be done twice.

    Attributes:
        left: Once it is done, a handle on the new state, which stays with the workers.
    """

    work: Callable[[Bench, Any], tuple[Any, Any]]
    rows: int
    state: Any = None
    left: Any = None

    def __len__(self) -> int:
        return self.rows


class Crew(Protocol):
    """By the time that it gives a result, the table's rule has counted what that cost."""

    size: int
    concurrency: int
    """Of all its workers together."""
    can_top_up: bool

    def map(
        self, take: Callable[[int], Task | None], kind: Hashable, price: float = math.inf
    ) -> Iterator[tuple[Task, Any]]:
        """Each task with its result, in order.

        Args:
            take: Gives the next task, given the number of rows that suits its `kind`.
            price: The most to lend for each row.
        """


class Pass(NamedTuple):
    price: float
    is_last: bool
    """Whether a row that its worker cannot pay for is left undecided."""


def passes(crew: Crew, buyer: Buyer, expected: float, left: Callable[[], int]) -> Iterator[Pass]:
    """A worker may use up its loan while the cap has room. Its rows then need another pass.

    Args:
        expected: The cost for each row.
        left: Gives how many rows the last pass could not pay for.
    """
    if buyer.engine.accounts.max_spend is not None and not crew.can_top_up:
        yield Pass(_LOAN * expected, is_last=False)
        before = math.inf
        while left() < before:
            before = left()
            yield Pass(math.inf, is_last=False)
    yield Pass(math.inf, is_last=True)


class WorkerBuyer(Buyer):
    """Buys for some rows of another process's table, which alone sees enough to check the question.

    Attributes:
        refused: The rows that its loan could not pay for. They stay open.
    """

    def __init__(
        self, bench: Bench, items: Items, keys: Integers, rows: PackedRows | None, is_last: bool
    ) -> None:
        """Items with the same key are identical."""
        question = bench.question()
        table = Table(keys.astype(np.uint64), question.limits.watched, question.answer_type)
        super().__init__(bench.engine, items, table, question, lambda *_: None, bench.concurrency)
        self.delivers, question.needs_a_look = True, False
        self.refused, self._is_last = list[int](), is_last
        if rows:
            rows.unpack(self, np.arange(len(table)))

    def round(self, rows: Integers, reach: Reach) -> Rounds[None]:
        yield from self._evaluate(rows, reach)

    def packed(self) -> PackedRows:
        return PackedRows.of(self, np.arange(len(self.table)))

    def _put_back(self, row: int, evaluation: Evaluation, is_describing: bool) -> None:
        refusals = [at for at, error in evaluation.errors.items() if isinstance(error, Refusal)]
        if (evaluation.capped or refusals) and not self._is_last:
            evaluation.follow(evaluation.step.tree)
            evaluation.reason = None
            evaluation.errors = {at: e for at, e in evaluation.errors.items() if at not in refusals}
            self.refused.append(row)
        super()._put_back(row, evaluation, is_describing)
