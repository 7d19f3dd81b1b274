"""A dataset whose blocks stay with the workers. Only a random sample of its rows comes here."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.runtime.evaluation import Tagged
from askless.runtime.items import Items
from askless.store.journal import Place
from askless.tables.buying import Buyer, Outage, Rounds
from askless.tables.delivery import first_failure
from askless.tables.distributed.crew import Bench, Crew, Task, WorkerBuyer, passes
from askless.tables.distributed.packing import PackedRows
from askless.tables.distributed.steps import SAMPLE, BlockTable, seed_for
from askless.tables.identity import hash_of, identify
from askless.tables.questions import Question
from askless.tables.table import Proposals, Status

Step = Callable[[BlockTable], Rounds[Any]]


class Block(Protocol):
    """A handle that any worker can read."""

    def __len__(self) -> int: ...

    def take(self, places: Integers) -> list[Any]: ...


Output = Callable[[Any, list[Any]], Any]
"""Makes a new block from an old one and its rows' answers."""


class _Portion(NamedTuple):
    block: Block
    number: int
    seed: int
    share: float
    """Of its rows, that are in the sample."""

    def is_sampled(self) -> Flags:
        coins = np.random.default_rng(seed_for(self.seed, self.number, SAMPLE))
        return coins.random(len(self.block)) < self.share


class _Rows(Items):
    """Each has its place, so that a journal can keep what is bought for it."""

    def __init__(self, portion: _Portion, *, sampled: bool) -> None:
        self._portion, self._places = portion, np.flatnonzero(portion.is_sampled() == sampled)

    def __len__(self) -> int:
        return len(self._places)

    def take(self, places: Integers) -> list[Tagged]:
        (block, number, *_), places = self._portion, self._places[places]
        return [
            Tagged(item, Place(number, at, int.from_bytes(hash_of(item, at, ())[:7])))
            for item, at in zip(block.take(places), places.tolist(), strict=True)
        ]


class _State(NamedTuple):
    row_of_item: Integers
    rows: PackedRows
    proposals: Proposals
    labels: list[str]
    """Those that were proposed."""


class Blocks:
    """Takes steps on the rows that are not in the sample, and holds a handle on each one's state.

    Attributes:
        share: Of the rows, that are in the sample. A small dataset is in it whole.
    """

    def __init__(self, blocks: Sequence[Block], crew: Crew, seed: int, sample_rows: int) -> None:
        self.rows, self.seed, self._crew = sum(map(len, blocks)), seed, crew
        self.share = min(sample_rows / self.rows, 1.0)
        self._portions = [_Portion(each, at, seed, self.share) for at, each in enumerate(blocks)]
        self._states: list[Any] = [None] * len(blocks)

    def __len__(self) -> int:
        return len(self._portions)

    def sample(self) -> Iterator[Tagged]:
        tasks = (Task(partial(_sample, each), len(each.block)) for each in self._portions)
        return (item for _, items in self._map(tasks, _sample) for item in items)

    def each(self, step: Step, buyer: Buyer, price: float, share: float = 1.0) -> Iterator[Any]:
        """The result of every block, or of the first `share` of them, in any order.

        Args:
            price: What the step may cost for each row.
        """
        waiting, rows = self._portions[: int(share * len(self))], 0
        for most, is_last in passes(self._crew, buyer, price, lambda: rows):  # noqa: B023
            tasks = (self._task(partial(_take_step, step, is_last), each) for each in waiting)
            done, short, rows = self._map(tasks, _take_step, most), [], 0
            for (task, (result, asked, refused)), portion in zip(done, waiting, strict=True):
                self._states[portion.number] = task.left
                buyer.note_asked(asked)
                rows += refused
                if refused:
                    short.append(portion)
                else:
                    yield result
            if not (waiting := short):
                return

    def outputs(self, buyer: Buyer, output: Output) -> list[Any]:
        """Handles on the new blocks."""
        table, start = buyer.table, 0

        def task(portion: _Portion) -> Task:
            nonlocal start
            rows = table.row_of_item[start : (start := start + portion.is_sampled().sum())]
            answers = _meanings(buyer.question, table.status[rows], table.answers[rows])
            return self._task(partial(_output, output, answers), portion)

        return [done.left for done, _ in self._map(map(task, self._portions), _output)]

    def _task(self, work: Callable[..., Any], portion: _Portion) -> Task:
        return Task(partial(work, portion), len(portion.block), self._states[portion.number])

    def _map(
        self, tasks: Iterable[Task], kind: Hashable, price: float = 0.0
    ) -> Iterator[tuple[Task, Any]]:
        waiting = iter(tasks)
        return self._crew.map(lambda size: next(waiting, None), kind, price)


def _sample(portion: _Portion, bench: Bench, state: None) -> tuple[list[Tagged], None]:
    return [*_Rows(portion, sampled=True)], None


def _take_step(
    step: Step, is_last: bool, portion: _Portion, bench: Bench, state: _State | None
) -> tuple[tuple[Any, int, int], _State]:
    items = _Rows(portion, sampled=False)
    keys = state.row_of_item if state else identify(items, bench.engine.program)[0]
    buyer = WorkerBuyer(bench, items, keys, state and state.rows, is_last)
    buyer.question.load(state.labels if state else ())
    block = BlockTable(buyer, portion.seed, portion.number, state and state.proposals)
    try:
        result = bench.drive(step(block))
    except Outage:
        result = None
    if buyer.engine.raises and buyer.table.has(Status.FAILED):
        raise first_failure(buyer, is_whole=False)
    labels = buyer.question.dump(block.proposals.answers)
    outcome = result, buyer.asked, len(buyer.refused)
    return outcome, _State(buyer.table.row_of_item, buyer.packed(), block.proposals, labels)


def _output(
    output: Output, sampled: Any, portion: _Portion, bench: Bench, state: _State | None
) -> tuple[None, Any]:
    answers, is_sampled = np.full(len(portion.block), None), portion.is_sampled()
    answers[is_sampled] = sampled
    if state:
        (question := bench.question()).load(state.rows.labels)
        meanings = _meanings(question, state.rows.status, state.rows.answers)
        answers[~is_sampled] = meanings[state.row_of_item]
    return None, output(portion.block, answers.tolist())


def _meanings(question: Question, status: Integers, answers: Integers) -> Any:
    """An array of objects, with `None` for a row that has no answer."""
    distinct, places = np.unique(answers, return_inverse=True)
    meanings = np.fromiter(map(question.meaning, distinct.tolist()), object, len(distinct))
    meanings = meanings[places]
    meanings[~np.isin(status, (Status.EXACT, Status.SHORTCUT))] = None
    return meanings
