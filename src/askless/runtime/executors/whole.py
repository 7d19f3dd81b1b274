"""Decides a whole table in rounds, which the batch executor or the async one carries out.

It buys the doubtful items of a sample and learns from them, proposes answers for all the rest,
audits those, and buys whatever the budget does not cover. Only then does any answer go out.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from askless.budget.table_auditor import TableAuditor
from askless.budget.table_plan import Indices, Proposals
from askless.runtime.calls.call import Gather
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation, Purpose
from askless.runtime.executors.batches import BatchExecutor
from askless.runtime.executors.table import Table
from askless.stats.sample import Floats

Progress = Callable[[int, int], None]
"""Is told how many items have been asked in full, and how many are expected to be in all."""
Rounds = Generator[Iterable[Evaluation]]

_SMALLEST_ROUND = 48
_FEWEST_MISTAKES = 6  # a budget that allows fewer cannot pay for its audits
_POOL_ITEMS = 60_000
_POOL_FOR_A_LABEL = 32
_POOL_SLOTS = 20_000_000  # about 240 MB
_TRIAL_ITEMS = 1500  # with which features show their worth, where they have a real price
_PROBE_ITEMS = 32  # which show what it costs to bring an item as far as a proposal
_CHUNK = 2048


def decide_whole(
    engine: Engine, items: Sequence[Any], progress: Progress, gather: Gather = list
) -> Generator[Evaluation]:
    """Decide every item now, and give them in input order."""
    whole = WholeTable(engine, items, progress)
    for evaluations in whole.rounds():
        deque(BatchExecutor(engine, gather).run(evaluations), maxlen=0)
    return whole.finished()


class WholeTable:
    """For a rule with a budget and a stand-in. Advance each round's evaluations before the next."""

    def __init__(
        self, engine: Engine, items: Sequence[Any], progress: Progress, concurrency: int = 1
    ) -> None:
        policy = engine.policy
        assert policy.auditor is not None and policy.stand_in is not None
        self._engine, self._stand_in, self._budget = engine, policy.stand_in, policy.auditor.budget
        self._table, self._size, self._progress = Table(engine, items), len(items), progress
        self._shuffler, coins = engine.coins_for_table()
        least = max(_SMALLEST_ROUND, 4 * concurrency, engine.program.largest_check_batch)
        self._auditor = TableAuditor(self._budget, self._table, coins, least)
        self._auditor.expected_purchases = len(items)
        self._bought = self._slots = 0

    def rounds(self) -> Rounds:
        auditor, table = self._auditor, self._table
        self._progress(0, self._size)
        if self._budget.most_mistakes(self._size) >= _FEWEST_MISTAKES:
            yield from self._learn_and_propose(self._shuffler.permutation(self._size))
            # An item without a proposal earns budget only once it has its answer. But near a cap
            # the audits come first, since each of them answers several items.
            unproposed = np.setdiff1d(table.open, table.proposals().items)
            if 2 * len(unproposed) <= self._engine.accounts.affordable_items():
                yield from self._buy(unproposed)
            for items, weights in auditor.audit_rounds(self._score):
                yield from self._buy(items, weights)
        for _ in range(2):  # The second time is for the shortcuts that settling has dropped.
            rest = np.setdiff1d(table.open, auditor.ledger.shortcuts)
            auditor.expected_purchases = len(rest)
            yield from self._buy(rest)
            auditor.settle()
        self._release()

    def finished(self) -> Generator[Evaluation]:
        yield from self._table.finished()

    def _learn_and_propose(self, shuffled: Indices) -> Rounds:
        """Learn within a pool that fits in memory. Then score each other item once."""
        seen = yield from self._probe(shuffled)
        shuffled = shuffled[: self._size]
        seen = yield from self._grow_pool(shuffled, seen, _TRIAL_ITEMS)
        if self._stand_in.has_real_price(self._table.proposals().savings):
            while (yield from self._learn(shuffled[:seen])):
                pass
            weight = self._weight(seen)
            if self._auditor.saving(self._table.proposals(), weight) <= self._stand_in.own_cost:
                return
        seen = yield from self._grow_pool(shuffled, seen, self._pool_size)
        while (yield from self._learn(shuffled[:seen])):
            seen = yield from self._grow_pool(shuffled, seen, self._pool_size)
        seen = yield from self._grow_pool(shuffled, seen, _POOL_ITEMS)
        for start in range(seen, self._size, _CHUNK):
            yield from self._get_features(chunk := shuffled[start : start + _CHUNK])
            for evaluation in self._score(chunk):
                evaluation.visit = None

    def _probe(self, shuffled: Indices) -> Generator[Iterable[Evaluation], None, int]:
        """Try a few items, and then leave out as many as would take over half of a spending cap."""
        accounts, probe = self._engine.accounts, shuffled[:_PROBE_ITEMS]
        left = accounts.left
        yield from self._get_features(probe)
        self._score(probe)
        if accounts.left < left:
            affordable = left / 2 / (left - accounts.left) * len(probe)
            self._size = max(int(min(self._size, affordable)), len(probe))
        return len(probe)

    def _grow_pool(
        self, shuffled: Indices, seen: int, most: int
    ) -> Generator[Iterable[Evaluation], None, int]:
        """Get features until `most` items wait for an answer. Returns how many have been seen."""
        while seen < self._size and self._slots < _POOL_SLOTS:
            if (room := most - self._table.count_open(shuffled[:seen])) <= 0:
                break
            chunk = shuffled[seen : seen + min(max(room, seen // 8), _CHUNK)]
            yield from self._get_features(chunk)
            self._slots += sum(each.visit.size for each in self._score(chunk) if each.visit)
            seen += len(chunk)
        return seen

    @property
    def _pool_size(self) -> int:
        """Every round scores the pool again, so it starts small and grows with the labels."""
        return min(max(_POOL_FOR_A_LABEL * self._table.labels, _TRIAL_ITEMS), _POOL_ITEMS)

    def _learn(self, pool: Indices) -> Generator[Iterable[Evaluation], None, bool]:
        """Buy one round of items to learn from, and return whether any were worth buying."""
        bought = self._bought
        proposals, weight = self._table.proposals(), self._weight(len(pool))
        for purchase in self._auditor.learning_round(proposals, weight):
            yield from self._buy(*purchase)
        if self._bought > bought:
            self._score(pool)
        return self._bought > bought

    def _weight(self, seen: int) -> float:
        """How many open items each proposal in a pool stands for."""
        proposals = len(self._table.proposals().items)
        return 1 + (self._size - seen) * (proposals + self._table.labels) / seen / max(proposals, 1)

    def _score(self, items: Indices) -> list[Evaluation]:
        indices, evaluations = self._table.waiting(items)
        self._table.propose(Proposals(indices, *self._engine.propose_all(evaluations)))
        return evaluations

    def _get_features(self, items: Indices) -> Rounds:
        yield self._table.round(items, Purpose.FEATURES)
        self._table.put_back(items)

    def _buy(self, items: Indices, weights: Floats | None = None) -> Rounds:
        """Answer some items exactly. A failure is raised in its turn, unless they all fail."""
        start = 0
        while start < len(items):
            chunk = slice(start, start := start + min(max(self._bought, 256), 32 * _CHUNK))
            part = None if weights is None else weights[chunk]
            yield self._counted(self._table.round(items[chunk], Purpose.EXACT, part))
            self._table.put_back(items[chunk])
            if len(items[chunk]) > 16 and (failed := self._table.all_failed(items[chunk])):
                self._engine.checked(failed)

    def _counted(self, evaluations: Iterator[Evaluation]) -> Iterator[Evaluation]:
        auditor = self._auditor
        for evaluation in evaluations:
            yield evaluation
            self._bought += 1
            auditor.expected_purchases = max(auditor.expected_purchases - 1, 0)
            self._progress(self._bought, self._bought + round(auditor.expected_purchases))

    def _release(self) -> None:
        ledger = self._auditor.ledger
        answers, true = self._auditor.answers_with(ledger)
        self._table.release(ledger.shortcuts)
        self._engine.add_table(*ledger.totals(answers, true))
