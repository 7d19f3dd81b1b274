"""A call through a provider's queue, which outlives the process that makes it.

A submission is recorded before it is sent, and is charged for in the transaction that keeps its
results and drops that record. So a stop at any moment neither loses it nor counts it twice.
"""

import random
import secrets
import tempfile
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import astuple
from itertools import accumulate
from typing import IO, Any, NamedTuple

from askless.runtime.calls.call import Call
from askless.runtime.calls.invoke import REFUSED, Result
from askless.runtime.costs.estimator import Overruns
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation
from askless.runtime.services import NotSubmitted, QueueFull, TryAgain
from askless.store.submissions import Submission

Pauses = Generator[float, None, None]

_WAIT_FOR_OTHERS = 1.0
_TELLING_CHARGES = 100
_FIRST_SHARE = 0.3
_WORTH_A_ROUND = 0.2  # of the largest so far, for what a cap still allows after it


class _Earlier(NamedTuple):
    """Stands for an item that a stopped run asked about, and this call does not."""

    keys: dict[int, bytes]


class QueuedCall(Call):
    """Go through its `pauses`, sleeping for each. Then `results` has one for every item."""

    def __init__(self, engine: Engine, unit: int, evaluations: Sequence[Evaluation]) -> None:
        super().__init__(engine, unit, evaluations)
        assert engine.cache and self.function.service.queue
        self._queue, self._store = self.function.service.queue, engine.cache.store
        self._number = engine.cache.number(unit)
        self._most, self._largest = len(evaluations), 0
        self._tries = Counter[Evaluation]()
        self._failures: dict[object, Result] = {}
        """By key, so that the copies of an item do not each take a round to fail."""

    def pauses(self) -> Pauses:
        everyone = self.waiting
        while pending := self._unanswered(everyone):
            self.waiting = pending
            try:
                yield from self._round()
            finally:
                self.close()

    def _unanswered(self, evaluations: Sequence[Evaluation]) -> list[Evaluation]:
        for each in evaluations:
            if each not in self.results and (failure := self._failures.get(each.keys[self.unit])):
                self.results[each] = failure
        return [each for each in evaluations if each not in self.results]

    def _collect_abandoned(self, items: Sequence[Evaluation]) -> Pauses:
        """They are paid for, so they count toward the cap before any more is sent."""
        for submission in self._store.submissions.of(self._number):
            with ExitStack() as stack:
                if not self._hold(submission, stack):
                    continue
                if submission not in self._store.submissions.of(self._number):
                    continue
                submission.id = submission.id or self._queue.find(submission.token, submission.time)
                if submission.id is None:
                    self._store.submissions.remove(submission)
                    continue
                self._go_on_from(submission)
                yield from self._collect(submission, items)

    def _go_on_from(self, submission: Submission) -> None:
        accounts = self._engine.accounts
        if (earlier := submission.spent - accounts.spent_by_all) > 0:
            self._engine.record(self.unit, Result(charged=earlier), 0)
        if not accounts.estimator.overruns[self.unit].count:
            accounts.estimator.overruns[self.unit] = Overruns(*submission.overruns)

    def _round(self) -> Pauses:
        group = self._uncached(blocks=False)
        yield from self._collect_abandoned(group)
        group = self._prudent([each for each in group if each not in self.results])
        if not self._admit(group[: self._most], REFUSED, may_wait=True):
            yield _WAIT_FOR_OTHERS * bool(self.waiting)
            return
        refused = [each for each in group if self.results.get(each) is REFUSED]
        self._largest = max(self._largest, len(self._group))
        if len(self._group) > _WORTH_A_ROUND * self._largest:  # It may cost less than is reserved.
            for each in refused:
                del self.results[each]
        with ExitStack() as stack:
            sent = [(self._submit(*file, stack), file[1]) for file in self._files()]
            for submission, items in sent:
                self._note_failures(items, *(yield from self._collect(submission, items)))

    def _prudent(self, group: list[Evaluation]) -> list[Evaluation]:
        """Until real charges are known, a random part that would use only some of a cap."""
        accounts = self._engine.accounts
        known, extra = (
            accounts.estimator.overruns[self.unit].count,
            accounts.estimator.most_overrun(self.unit),
        )
        if accounts.max_spend is None or known >= _TELLING_CHARGES or not self.function.price_of:
            return group
        group = random.Random(known).sample(group, len(group))
        share = max(known / _TELLING_CHARGES, _FIRST_SHARE)
        totals = [*accumulate(price + extra for price in self._prices(group) or ())]
        fitting = bisect_right(totals, share * accounts.left)
        return group[: max(fitting, 1)] if totals and totals[0] <= accounts.left else group

    def _files(self) -> Iterator[tuple[IO[bytes], list[Evaluation]]]:
        """The admitted items' requests, within the provider's limits on size."""
        queue, items = self._queue, list[Evaluation]()
        with tempfile.TemporaryFile() as file:
            for each in self._group:
                try:
                    line = queue.line(self._name(each), each.item)
                except Exception as error:
                    self.results[each] = Result(error=error)
                    continue
                is_full = file.tell() + len(line) > queue.most_bytes
                if items and (is_full or len(items) == queue.most_requests):
                    yield file, items
                    items = []
                    file.truncate(file.seek(0))
                file.write(line)
                items.append(each)
            if items:
                yield file, items

    def _submit(self, file: IO[bytes], items: list[Evaluation], stack: ExitStack) -> Submission:
        price = sum(self._prices(items) or ()) / len(items)
        accounts = self._engine.accounts
        so_far = accounts.spent_by_all, astuple(accounts.estimator.overruns[self.unit])
        submission = Submission(secrets.token_hex(16), self._number, time.time(), price, *so_far)
        self._hold(submission, stack)
        self._store.submissions.put(submission)
        file.seek(0)
        try:
            submission.id = self._queue.submit(file, submission.token)
        except NotSubmitted:
            self._store.submissions.remove(submission)
            raise
        self._store.submissions.put(submission)
        return submission

    def _hold(self, submission: Submission, stack: ExitStack) -> bool:
        """Whether no other live call is waiting for it."""
        claim = self._store.claim([submission.token.encode()])
        stack.callback(self._store.release, claim)
        return bool(claim.keys)

    def _collect(
        self, submission: Submission, items: Sequence[Evaluation]
    ) -> Generator[float, None, tuple[dict[str, Result], Exception]]:
        assert submission.id is not None
        by_name = {self._name(each): each for each in items}
        asked = {name: each.item for name, each in by_name.items()}
        results, otherwise = yield from self._queue.collect(submission.id, asked)
        bought: list[Any] = []
        for name, result in results.items():
            cost = self._engine.record(self.unit, result, 1, price=submission.price or None)
            if evaluation := by_name.get(name):
                evaluation.add_cost(self.unit, cost)
            if result.error is None:
                owner = evaluation or _Earlier({self.unit: bytes.fromhex(name)})
                bought.append((owner, result.value, cost))
                if evaluation:
                    self.results[evaluation] = result
        with self._store.writing():
            self._write(bought)
            self._store.submissions.remove(submission)
        return results, otherwise

    def _note_failures(
        self, items: list[Evaluation], results: dict[str, Result], otherwise: Exception
    ) -> None:
        """Those that are worth another try get no result, and so go in the next round."""
        if isinstance(otherwise, QueueFull):
            self._most = max(min(self._most, len(items) // 2), 1)
            return
        self._most += len(items)
        for each in items:
            result = results.get(self._name(each)) or Result(error=otherwise)
            self._tries[each] += 1
            error = result.error
            if error and self._tries[each] > (error.tries if isinstance(error, TryAgain) else 0):
                self._failures[each.keys[self.unit]] = result

    def _name(self, evaluation: Evaluation) -> str:
        key = evaluation.keys[self.unit]
        return key.hex() if isinstance(key, bytes) else ""
