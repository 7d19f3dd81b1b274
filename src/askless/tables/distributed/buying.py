"""Keeps a table's arrays in this process, and has workers make its calls and encode its rows."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.runtime.engine import Engine
from askless.runtime.items import Items, at_hand
from askless.stand_ins.encoding import Encoded, Encoder
from askless.stand_ins.hashing import SLOTS, Slots
from askless.stand_ins.saved import SavedScales
from askless.tables.buying import Buyer, Progress, Reach, Rounds
from askless.tables.distributed.crew import Bench, Crew, Pass, Task, WorkerBuyer, passes
from askless.tables.distributed.packing import PackedRows
from askless.tables.questions import Question
from askless.tables.table import Status, Table

_CHUNKS_IN_A_TASK = 8
_WIDEST = 64  # chunks. More would not fit in a block


class CrewBuyer(Buyer):
    """It calls none of the rule's functions, so its rounds have no evaluations."""

    def __init__(
        self,
        engine: Engine,
        items: Items,
        table: Table,
        question: Question,
        progress: Progress,
        crew: Crew,
    ) -> None:
        super().__init__(engine, items, table, question, progress, crew.concurrency)
        self.crew, self._has_scales = crew, False

    def round(self, rows: Integers, reach: Reach) -> Rounds[None]:
        yield from ()
        for pass_ in passes(self.crew, self, self.stops.dearest, lambda: len(rows)):
            refused = [rows[:0]]
            for part, places in self._share_out(rows, reach, pass_, partial(_advance, reach)):
                refused.append(part[places])
                if reach.buys:
                    self.note_asked(int((~self._was_asked[part]).sum()))
                    self._was_asked[part] = True
            if not len(rows := np.concatenate(refused)):
                break
        self.question.check()

    def encode(
        self, rows: Integers, encoder: Encoder, words: Slots | None = None
    ) -> Rounds[tuple[Integers, Encoded | None]]:
        yield from ()
        work, sound, parts = partial(_encode, encoder.save(), words is not None), [rows[:0]], []
        pass_ = next(passes(self.crew, self, self.stops.dearest, rows.__len__))
        for part, (places, encoded, scales, seen) in self._share_out(rows, None, pass_, work):
            encoder.absorb(scales)
            self._has_scales, self.width = True, min(_CHUNKS_IN_A_TASK * self.crew.size, _WIDEST)
            sound.append(part[places])
            parts += [encoded] if encoded else []
            if words is not None:
                words += seen
        return np.concatenate(sound), Encoded.stacked(parts) if parts else None

    def _share_out(
        self,
        rows: Integers,
        reach: Reach | None,
        pass_: Pass,
        step: Callable[[WorkerBuyer], Rounds[Any]],
    ) -> Iterator[tuple[Integers, Any]]:
        """Each part of some rows with a step's result, once the table has what that found out."""
        waiting, parts, table = rows, deque[Integers](), self.table
        most = math.ceil(len(rows) / self.crew.size)
        # The first chunk to be encoded fixes the features' scales, so one worker has all of it.
        fewest = len(rows) if reach is None and not self._has_scales else 1

        def take(size: int) -> Task | None:
            nonlocal waiting
            part, waiting = np.split(waiting, [max(min(size, most), fewest)])
            if not len(part):
                return None
            parts.append(part)
            work = partial(_work, step, self.take(part), PackedRows.of(self, part), pass_.is_last)
            return Task(work, len(part))

        for _, (result, packed) in self.crew.map(take, reach, pass_.price):
            was_open = table.open_among(part := parts.popleft())
            packed.unpack(self, part)
            for answer in table.answers[was_open[table.status[was_open] == Status.EXACT]].tolist():
                self.question.note(self.question.meaning(answer))
            yield part, result


def _work(
    step: Callable[[WorkerBuyer], Rounds[Any]],
    items: list[Any],
    rows: PackedRows,
    is_last: bool,
    bench: Bench,
    state: None,
) -> tuple[tuple[Any, PackedRows], None]:
    buyer = WorkerBuyer(bench, at_hand(items), np.arange(len(items)), rows, is_last)
    return (bench.drive(step(buyer)), buyer.packed()), None


def _advance(reach: Reach, buyer: WorkerBuyer) -> Rounds[list[int]]:
    yield from buyer.round(np.arange(len(buyer.table)), reach)
    return buyer.refused


def _encode(
    scales: SavedScales, counts_words: bool, buyer: WorkerBuyer
) -> Rounds[tuple[Integers, Encoded | None, SavedScales, Slots | None]]:
    encoder, words = Encoder(), np.zeros(SLOTS, np.int32) if counts_words else None
    encoder.absorb(scales)
    places, encoded = yield from buyer.encode(np.arange(len(buyer.table)), encoder, words)
    return places, encoded, encoder.save(), words
