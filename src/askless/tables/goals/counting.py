"""The goal of counting: random samples in stages, each split by what the earlier ones taught.

A stage's split, size and weight are fixed before it is drawn, and its test is exact. So the stages
combine however they were chosen, and a useless stand-in costs nothing but time.
"""

import itertools
import math
from bisect import bisect_left
from dataclasses import dataclass
from operator import ge
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.risk import for_look
from askless.budget.guarantee.table_limits import NO_ANSWER, Flags, Integers
from askless.stats.intervals import PValue, Stratum, most_hits, p_value, score
from askless.stats.sample import Floats
from askless.tables.buying import Buyer, Rounds
from askless.tables.goals.sampling import Aim, Design, plain_design, split_designs
from askless.tables.learning.study import Block, Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Proposals, Status

_PILOT = 48
_STAGE_GROWTH = 1.5  # times all that has been drawn
_LARGEST_STAGE = 0.7  # of the weight that is left
_LAST_STAGE = 0.012  # of the whole weight, at most, since no later stage can make up for it
_LAST_MARGIN = 1.5  # times the size that it seems to need
_MARGIN = 1.015  # times the score that is needed, since the last stage moves the interval
_WORTH_SPLITTING = 0.93  # of a plain sample
_FOR_MANY_BLOCKS = 500  # answers, after which a table too large for memory is scored, once
_PLANNED_ITEMS = 4000


class Interval(NamedTuple):
    estimate: int
    low: int
    high: int


class _Tests(NamedTuple):
    """One stage's evidence on one answer."""

    too_many: PValue
    too_few: PValue
    """Of the count of all the other items."""
    estimate: float


@dataclass
class _Stage:
    weight: float
    tests: dict[int, _Tests]
    unseen: _Tests
    """For an answer that had not been met."""


def count(within: float, buyer: Buyer, memory: Memory) -> Rounds[dict[Any, Interval]]:
    """For each answer, an interval that is at most twice `within` wide, as a share of the items."""
    table, question = buyer.table, buyer.question
    name = memory.name_for(f"{within} {question.limits.confidence}", [table.hashes, table.copies])
    if saved := memory.counts(name):
        question.load(saved[1])
        found = {answer: Interval(*each) for answer, each in saved[0]}
    else:
        counter = _Counter(buyer, memory, within * len(buyer.items))
        if counter.are_narrow(found := (yield from counter.run())):
            memory.set_counts(name, [*found.items()], question.dump([*found]))
    return {question.meaning(answer): each for answer, each in found.items()}


class _Counter:
    def __init__(self, buyer: Buyer, memory: Memory, reach: float) -> None:
        self._buyer, self._table, self._reach = buyer, buyer.table, reach
        self._study = Study(buyer, model := best_model(buyer.engine, memory))
        known = len(self._table), len(self._table.having(Status.OPEN)), model and model.labels
        self._coins = np.random.default_rng(buyer.engine.seed_for_table("count", *known))
        self._is_rule, self._size = not buyer.engine.program.gives_labels, len(buyer.items)
        self._block: Block | None = None
        """The open rows, if they have features and fit in memory."""
        self._is_scored = False
        self._last = self._table.columns(np.empty(0, int))
        """The latest sample, as it was proposed."""

    def run(self) -> Rounds[dict[int, Interval]]:
        table, buyer = self._table, self._buyer
        yield from self._prepare()
        found: dict[int, Interval] = {}
        for look in itertools.count():
            risk = for_look(1 - buyer.question.limits.confidence, look) / 2
            stages = yield from self._stages(-NormalDist().inv_cdf(risk))
            for answer in buyer.question.known_answers:
                new = self._interval(stages, answer, risk)
                found[answer] = _narrower(new, found.get(answer, new))
            is_stuck = (
                table.has(Status.CAPPED) or self._affordable < 2 or not table.has(Status.OPEN)
            )
            if (
                is_stuck
                or self.are_narrow(found)
                or (buyer.engine.raises and table.has(Status.FAILED))
            ):
                break
        return found

    def are_narrow(self, intervals: dict[int, Interval]) -> bool:
        return all(each.high - each.low <= 2 * self._reach for each in intervals.values())

    def _prepare(self) -> Rounds[None]:
        """Learn from what is known, and buy a few rows to size the first stage by."""
        table, buyer, study = self._table, self._buyer, self._study
        waiting = self._coins.permutation(table.having(Status.OPEN))
        if len(waiting) and not buyer.stops.are_features_costly:
            block, taken = yield from study.describe(waiting)
            self._block = block if block.encoded and taken == len(waiting) else None
            if block.encoded and len(known := buyer.having_labels(table.having(Status.EXACT))):
                study.recall((yield from study.describe(self._coins.permutation(known)))[0])
        yield from self._buy(waiting[: int(min(_PILOT, self._affordable / 4))])

    def _stages(self, needed: float) -> Rounds[list[_Stage]]:
        """Draw until the weights are used up, aiming at a score that is `needed` at the ends."""
        table, stages, left = self._table, list[_Stage](), 1.0
        while left > 0:
            items = self._coins.permutation(
                table.row_of_item[table.status[table.row_of_item] != Status.EXACT]
            )
            answers = self._buyer.question.known_answers
            variances = {at: self._variance(stages, at, needed, left) for at in answers}
            designs = {at: self._design(stages, at, items, variances[at]) for at in answers}
            whole = min(
                max((each.size for each in designs.values()), default=_PILOT), self._affordable
            )
            drawn, self._buyer.expected = max(self._buyer.asked, _PILOT), whole
            is_last = left <= _LAST_STAGE or self._affordable < _PILOT or whole > 0.9 * len(items)
            part = 1.0 if is_last else min(_STAGE_GROWTH * drawn / whole, _LARGEST_STAGE)
            share = _LAST_MARGIN if is_last else part
            designs = {at: self._design(stages, at, items, variances[at] / share) for at in answers}
            stages.append(
                (
                    yield from self._draw(
                        items, designs, math.sqrt(part * left), min(share * whole, self._affordable)
                    )
                )
            )
            left *= 1 - part
        return stages

    def _variance(self, stages: list[_Stage], answer: int, needed: float, left: float) -> float:
        """What one more stage with all the weight that is `left` may have."""
        needed, so_far, width = needed * _MARGIN, 0.0, min(int(2 * self._reach), self._size)
        tests, weights = _tests_of(stages, answer), [stage.weight for stage in stages]

        def ends(low: int) -> tuple[float, float]:
            """The scores against the counts that lie just outside an interval."""
            above = score([each.too_many for each in tests], weights, low + width + 1)
            return above, score([each.too_few for each in tests], weights, self._size - low + 1)

        if stages:
            low = bisect_left(range(self._size - width), True, key=lambda low: ge(*ends(low)))
            so_far = float(np.clip(max(min(ends(low)), min(ends(low - 1))), -needed, 2 * needed))
        return (self._reach / max(needed - so_far, 0.1 * needed * left)) ** 2 * left

    def _estimate(self, stages: list[_Stage], answer: int) -> float:
        if not stages:
            hits = self._table.exact_answers(self._last.rows) == answer
            return self._size * float(hits.sum() + 1) / (len(hits) + 2)
        estimates = [each.estimate for each in _tests_of(stages, answer)]
        return float(np.average(estimates, weights=[stage.weight**2 for stage in stages]))

    def _design(
        self, stages: list[_Stage], answer: int, items: Integers, variance: float
    ) -> Design:
        table, aim = self._table, Aim(len(items), variance, is_even=not self._is_rule)
        hits = self._estimate(stages, answer) - self._certain(answer)
        least = min(self._reach / 2 + 0.5, len(items) / 2) / max(len(items), 1)
        plain = plain_design(
            aim, float(np.clip(hits / max(len(items), 1), least + 1e-9, 1 - least - 1e-9))
        )
        if not (self._is_scored and len(items)):
            return plain
        seen = table.exact_answers(self._last.rows) == answer
        chances = self._chances(table.columns(items[:_PLANNED_ITEMS]), answer)
        designs = split_designs(aim, seen, self._chances(self._last, answer), chances)
        best = min(designs, key=lambda design: design.size, default=plain)
        return best if best.size < _WORTH_SPLITTING * plain.size else plain

    def _draw(
        self, items: Integers, designs: dict[int, Design], weight: float, size: float
    ) -> Rounds[_Stage]:
        """A rule's strata are drawn apart. Those of labels are made from one sample afterward."""
        proposals, unsplit = self._table.columns(items), np.zeros(len(items), bool)
        splits = {at: self._chances(proposals, at) > each.threshold for at, each in designs.items()}
        upper = splits[1] if self._is_rule else unsplit
        sides = np.flatnonzero(~upper), np.flatnonzero(upper)
        shares = np.max([each.shares for each in designs.values()] or [np.ones(2)], axis=0)
        sizes, is_drawn = np.ceil(shares * [*map(len, sides)]), unsplit.copy()
        most = size if size > self._affordable / 2 or not designs else self._affordable
        for side, wanted in zip(sides, sizes * min(most / max(sizes.sum(), 1), 1), strict=True):
            is_drawn[side[: int(wanted)]] = True
        before = self._table.status == Status.EXACT
        yield from self._buy(items[is_drawn])

        def tests(answer: int) -> _Tests:
            split, exact = splits.get(answer, unsplit), self._table.exact_answers(items[is_drawn])
            certain, luck = self._certain(answer, before), self._coins.random()
            return _tests(
                certain,
                self._size - len(items) - certain,
                split,
                split[is_drawn],
                exact,
                answer,
                luck,
            )

        return _Stage(
            weight, {at: tests(at) for at in self._buyer.question.known_answers}, tests(-3)
        )

    def _buy(self, rows: Integers) -> Rounds[None]:
        table, study = self._table, self._study
        self._last = table.columns(rows)
        rows = self._coins.permutation(table.open_among(np.unique(rows)))
        yield from self._buyer.buy(rows)
        if self._block:
            study.learn(self._block.part(np.flatnonzero(np.isin(self._block.rows, rows))))
            study.propose(self._block)
            self._is_scored = True
        elif study.corpus and not self._is_scored:
            study.learn((yield from study.describe(rows))[0])
            waiting = table.having(Status.OPEN)
            self._is_scored = study.labels >= _FOR_MANY_BLOCKS
            while self._is_scored and len(waiting):
                block, taken = yield from study.describe(waiting)
                study.propose(block)
                waiting = waiting[taken:]

    def _chances(self, proposals: Proposals, answer: int) -> Floats:
        """That each row has an answer. Of a label, it knows only whether that is proposed."""
        if self._is_rule:
            return proposals.chances[:, 0].astype(float)
        is_proposed = proposals.answers == answer
        share = is_proposed.sum() / max(len(is_proposed), 1)
        return np.where(is_proposed, 1 - proposals.risks, share * proposals.risks).astype(float)

    def _certain(self, answer: int, is_exact: Flags | None = None) -> int:
        table = self._table
        is_exact = table.status == Status.EXACT if is_exact is None else is_exact
        return int(table.copies[is_exact & (table.answers == answer)].sum())

    @property
    def _affordable(self) -> float:
        return max(self._buyer.engine.accounts.left, 0) / max(self._buyer.stops.dearest, 1e-300)

    def _interval(self, stages: list[_Stage], answer: int, risk: float) -> Interval:
        table, size, certain = self._table, self._size, self._certain(answer)
        tests, weights = _tests_of(stages, answer), [stage.weight for stage in stages]
        possible = certain + int(table.copies[table.status != Status.EXACT].sum())
        high = most_hits([each.too_many for each in tests], weights, size, risk)
        low = size - most_hits([each.too_few for each in tests], weights, size, risk)
        low, high = sorted(min(max(each, certain), possible) for each in (low, high))
        return Interval(min(max(round(self._estimate(stages, answer)), low), high), low, high)


def _tests(
    certain: int,
    others: int,
    upper: Flags,
    drawn_upper: Flags,
    exact: Integers,
    answer: int,
    luck: float,
) -> _Tests:
    """`certain` items are known to have the answer, and `others` not to. A failure may have any."""
    sizes, drawn = (np.bincount(each, minlength=2).tolist() for each in (upper, drawn_upper))
    fewest, most = (
        [*map(Stratum, sizes, drawn, np.bincount(drawn_upper[hits], minlength=2).tolist())]
        for hits in (exact == answer, (exact == answer) | (exact == NO_ANSWER))
    )
    too_many, too_few = p_value(most, luck), p_value([each.reversed() for each in fewest], 1 - luck)
    estimate = certain + sum(each.size * each.hits / each.drawn for each in fewest if each.drawn)
    return _Tests(lambda n: too_many(n - certain), lambda n: too_few(n - others), estimate)


def _tests_of(stages: list[_Stage], answer: int) -> list[_Tests]:
    return [stage.tests.get(answer, stage.unseen) for stage in stages]


def _narrower(new: Interval, old: Interval) -> Interval:
    low, high = max(new.low, old.low), min(new.high, old.high)
    return Interval(min(max(new.estimate, low), high), low, high) if low <= high else new
