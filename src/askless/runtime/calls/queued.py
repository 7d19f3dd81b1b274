"""A call through a provider's queue, which outlives the process that makes it.

A submission is recorded before it is sent, and is charged for in the transaction that keeps its
results and drops that record. So a stop at any moment neither loses it nor counts it twice.
"""

import random
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import astuple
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
        self._tries, self._held = Counter[Evaluation](), set[str]()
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

    def _round(self) -> Pauses:
        group, accounts = self._uncached(blocks=False), self._engine.accounts
        if not (yield from self._collect_abandoned(group)):
            yield _WAIT_FOR_OTHERS
            return
        group = self._unanswered(group)
        if accounts.max_spend is not None:
            prices = zip(group, self._prices(group) or (), strict=False)
            self._refuse(each for each, price in prices if price > accounts.left)
            # The first charges must speak for the rest.
            random.Random(0).shuffle(group := self._unanswered(group))
        is_admitted = self._admit(group[: self._most], REFUSED, may_wait=True)
        refused = [each for each in group if self.results.get(each) is REFUSED]
        self._largest = max(self._largest, len(self._group))
        if len(self._group) > _WORTH_A_ROUND * self._largest:  # It may cost less than is reserved.
            for each in refused:
                del self.results[each]
        else:
            self._refuse(refused)
        if not is_admitted:
            yield _WAIT_FOR_OTHERS * bool(self._unanswered(self.waiting))
            return
        with ExitStack() as stack:
            sent = [(self._submit(*file, stack), file[1]) for file in self._files()]
            for submission, items in sent:
                self._note_failures(items, *(yield from self._collect(submission, items)))

    def _refuse(self, evaluations: Iterable[Evaluation]) -> None:
        self._failures |= {each.keys[self.unit]: REFUSED for each in evaluations}

    def _collect_abandoned(self, items: Sequence[Evaluation]) -> Generator[float, None, bool]:
        """They are paid for, so they count toward the cap before any more is sent.

        Returns false if another call is collecting them, since they may be for these items.
        """
        submissions = self._store.submissions
        with ExitStack() as stack:
            if submissions.of(self._number) and not self._hold(f"abandoned {self._number}", stack):
                return False
            for each in submissions.of(self._number):
                self._hold(each.token, stack)
            while found := [e for e in submissions.of(self._number) if e.token in self._held]:
                self._go_on_from(each := found[0])
                each.id = each.id or self._queue.find(each.token, each.time)
                if each.id is None:
                    submissions.remove(each)
                    continue
                results, otherwise = yield from self._collect(each, items)
                if named := [item for item in items if self._name(item) in results]:
                    self._note_failures(named, results, otherwise)
        return True

    def _go_on_from(self, submission: Submission) -> None:
        accounts = self._engine.accounts
        earlier = submission.spent - accounts.spent_by_all
        if earlier > 0 and submission.cap == accounts.max_spend:
            self._engine.record(self.unit, Result(charged=earlier), 0)
        if not accounts.estimator.overruns[self.unit].count:
            accounts.estimator.overruns[self.unit] = Overruns(*submission.overruns)

    def _so_far(self) -> tuple[float, Any]:
        accounts = self._engine.accounts
        return accounts.spent_by_all, astuple(accounts.estimator.overruns[self.unit])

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
        submission = Submission(
            secrets.token_hex(16), self._number, time.time(), price, *self._so_far()
        )
        submission.cap = self._engine.accounts.max_spend
        self._hold(submission.token, stack)
        self._store.submissions.put(submission)
        file.seek(0)
        try:
            submission.id = self._queue.submit(file, submission.token)
        except NotSubmitted:
            self._store.submissions.remove(submission)
            raise
        self._store.submissions.put(submission)
        return submission

    def _hold(self, token: str, stack: ExitStack) -> bool:
        """Whether no other live call has it."""
        claim = self._store.claim([token.encode()])
        stack.callback(self._store.release, claim)
        self._held.update([token] * bool(claim.keys))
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
            for other in self._store.submissions.of(self._number):
                if other.token in self._held and other.cap == self._engine.accounts.max_spend:
                    other.spent, other.overruns = self._so_far()
                    self._store.submissions.put(other)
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
