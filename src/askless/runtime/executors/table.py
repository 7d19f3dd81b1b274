"""The items of a whole table while they wait: each one's evaluation, and its proposal if any."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from askless.budget.guarantee.table_ledger import Flags
from askless.budget.table_plan import Indices, Proposals
from askless.logic.outcomes import FAILED, MAYBE, TRUE, UNASKED
from askless.runtime.engine import Engine
from askless.runtime.evaluation import Evaluation, Purpose, untagged
from askless.stats.sample import Floats

_SHORTCUT, _UNDECIDED = UNASKED + 1, UNASKED + 2


class Table:
    """An evaluation holds its item only during a round, so that the items may stay on disk."""

    def __init__(self, engine: Engine, items: Sequence[Any]) -> None:
        self._engine, self._items = engine, items
        self._evaluations: list[Evaluation | None] = [None] * len(items)
        self._results = np.full(len(items), UNASKED, np.uint8)
        """Each item's exact answer as a truth value, or what else has become of it."""
        self._answers = np.zeros(len(items), bool)
        self._risks, self._savings = np.zeros(len(items)), np.zeros(len(items))
        self.labels = 0
        """How many answers were bought, now or by an earlier run that left them in the cache."""

    @property
    def open(self) -> Indices:
        """The items that have no answer yet."""
        return np.flatnonzero(self._results == UNASKED)

    @property
    def unknown(self) -> int:
        return int((self._results == MAYBE).sum())

    def count_open(self, items: Indices) -> int:
        return int((self._results[items] == UNASKED).sum())

    def round(
        self, items: Indices, purpose: Purpose, weights: Floats | None = None
    ) -> Iterator[Evaluation]:
        """Evaluations for an executor to advance. Follow it with `put_back`."""
        for at, index in enumerate(items.tolist()):
            if (evaluation := self._evaluations[index]) is None:
                evaluation = self._evaluations[index] = self._engine.open(self._items[index])
            else:
                evaluation.item = untagged(self._items[index])
                self._engine.reopen(evaluation)
            evaluation.purpose = purpose
            if weights is not None and evaluation.visit:
                evaluation.visit.weight = float(weights[at])
            yield evaluation

    def put_back(self, items: Indices) -> None:
        for index, evaluation in self._each(items):
            evaluation.item = None
            if (step := evaluation.step).check is None:
                value = FAILED if step.failures else MAYBE if step.value is None else step.value
                self._results[index] = _UNDECIDED if evaluation.reason else value
                self.labels += evaluation.purpose is Purpose.EXACT or bool(evaluation.hits)

    def waiting(self, items: Indices) -> tuple[Indices, list[Evaluation]]:
        """Those of some items that are open and have features."""
        still_open = self._each(items[self._results[items] == UNASKED])
        pairs = [(at, each) for at, each in still_open if each.visit and each.visit.prediction]
        return np.array([at for at, _ in pairs], np.intp), [each for _, each in pairs]

    def propose(self, proposals: Proposals) -> None:
        items = proposals.items
        self._answers[items], self._risks[items], self._savings[items] = proposals[1:]

    def proposals(self, items: Indices | None = None) -> Proposals:
        if items is None:
            items = np.flatnonzero((self._results == UNASKED) & (self._savings > 0))
        return Proposals(items, self._answers[items], self._risks[items], self._savings[items])

    def agrees(self, proposals: Proposals) -> Flags:
        agreed: Flags = self._results[proposals.items] == TRUE * proposals.answers
        return agreed

    def position(self) -> tuple[int, int, float]:
        answered, true = self._results <= TRUE, self._results == TRUE
        return int(answered.sum()), int(true.sum()), self._engine.accounts.left

    def all_failed(self, items: Indices) -> Evaluation | None:
        """The first of some items, if every one of them has failed."""
        failed = len(items) and (self._results[items] == FAILED).all()
        return self._evaluations[items[0]] if failed else None

    def release(self, shortcuts: Indices) -> None:
        """Give some items their proposed answers."""
        for index, evaluation in self._each(shortcuts):
            evaluation.step = evaluation.step.cut(bool(self._answers[index]))
            self._engine.close(evaluation)
        self._results[shortcuts] = _SHORTCUT

    def finished(self) -> Iterator[Evaluation]:
        """Every item in input order, let go of as it is passed."""
        for index, evaluation in self._each(np.arange(len(self._items))):
            evaluation.item, self._evaluations[index] = untagged(self._items[index]), None
            yield evaluation

    def _each(self, items: Indices) -> Iterable[tuple[int, Evaluation]]:
        pairs = ((index, self._evaluations[index]) for index in items.tolist())
        return ((index, evaluation) for index, evaluation in pairs if evaluation is not None)
