"""The goal of counting: a pilot trains the stand-in, which splits the rest for an exact sample.

The pilot's rows count as they are. The split and the sample's size are fixed before it is drawn,
so a useless stand-in costs calls and nothing else.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from askless.budget.guarantee.risk import for_look
from askless.budget.guarantee.table_limits import NO_ANSWER, Flags, Integers
from askless.stats.intervals import Stratum, fewest_hits, most_hits
from askless.stats.sample import Floats
from askless.tables.buying import Buyer, Rounds
from askless.tables.goals.sampling import Aim, Design, plain_design, split_design
from askless.tables.learning.study import Block, Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Proposals, Status

_FIRST_ROUND = 48
_ROUND_GROWTH = 0.25
_TRIAL_SHARE = 0.04  # of the sample, to spend before the stand-in has shown its worth
_PILOT_SHARE = 0.25  # once it has
_WORTH_SPLITTING = 0.93  # of a plain sample
_PLANNED_ROWS = 4000
_ANOTHER_LOOK = 1.03  # times the size that it seems to need


class Interval(NamedTuple):
    estimate: int
    low: int
    high: int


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
        self._is_rule = not buyer.engine.program.gives_labels
        self._pilot: list[Proposals] = []
        """Each round, as it was proposed."""

    def run(self) -> Rounds[dict[int, Interval]]:
        table, buyer = self._table, self._buyer
        designs = yield from self._learn()
        known = table.status == Status.EXACT
        items = self._coins.permutation(table.row_of_item[~known[table.row_of_item]])
        proposals, unsplit = table.columns(items), np.zeros(len(items), bool)
        splits = {at: self._chances(proposals, at) > each.threshold for at, each in designs.items()}
        # A rule's strata are drawn apart. Those of labels are made from one sample afterward.
        upper = splits.get(1, unsplit) if self._is_rule else unsplit
        shares = np.max([each.shares for each in designs.values()] or [np.ones(2)], axis=0)
        found: dict[int, Interval] = {}
        for look in itertools.count():
            is_drawn, is_short = self._draw(upper, shares)
            buyer.expected = len(rows := table.open_among(np.unique(items[is_drawn])))
            yield from buyer.buy(self._coins.permutation(rows))
            for answer in buyer.question.known_answers:
                strata = self._strata(answer, items, splits.get(answer, unsplit), is_drawn)
                certain = int(table.copies[known & (table.answers == answer)].sum())
                new = _interval(certain, *strata, self._aim(look).risk)
                found[answer] = _narrower(new, found.get(answer, new))
            is_short |= table.has(Status.CAPPED) or (
                buyer.engine.raises and table.has(Status.FAILED)
            )
            if is_short or is_drawn.all() or self.are_narrow(found):
                break
            reach = max(each.high - each.low for each in found.values()) / 2
            more = (reach / max(self._reach, 0.1) * self._aim(look + 1).z / self._aim(look).z) ** 2
            shares = _ANOTHER_LOOK * shares * more / (1 - np.minimum(shares, 1) + shares * more)
        return found

    def are_narrow(self, intervals: dict[int, Interval]) -> bool:
        return all(each.high - each.low <= 2 * self._reach for each in intervals.values())

    def _learn(self) -> Rounds[dict[int, Design]]:
        """Buy random rounds, for as long as they are a small part of the whole."""
        table, buyer, study = self._table, self._buyer, self._study
        waiting = self._coins.permutation(table.having(Status.OPEN))
        block, taken = Block(waiting, None), len(waiting)
        if len(waiting) and not buyer.stops.are_features_costly:
            block, taken = yield from study.describe(waiting)
        if block.encoded and len(known := buyer.having_labels(table.having(Status.EXACT))):
            study.recall((yield from study.describe(self._coins.permutation(known)))[0])
        bought, wanted, designs = 0, 1.0, dict[int, Design]()
        while bought < min(wanted, len(block.rows)) and not table.has(Status.CAPPED):
            size = max(int(_ROUND_GROWTH * bought), _FIRST_ROUND, buyer.least)
            size = max(int(min(size, self._affordable / 4)), 1)
            places = np.arange(bought, bought := min(bought + size, len(block.rows)))
            self._pilot.append(table.columns(block.rows[places]))
            yield from buyer.buy(block.rows[places])
            if block.encoded:
                study.learn(block.part(places))
                study.propose(block)
            designs, share = self._designs(block)
            buyer.expected = max((each.size for each in designs.values()), default=len(waiting))
            wanted = min(share * buyer.expected, self._affordable / 4)
        while taken < len(waiting) and any(math.isfinite(e.threshold) for e in designs.values()):
            block, more = yield from study.describe(waiting[taken:])
            study.propose(block)
            taken += more
        return designs

    def _designs(self, block: Block) -> tuple[dict[int, Design], float]:
        """One for each answer, and the share of their size that the pilot may have."""
        table, aim, pilot = self._table, self._aim(0), Proposals.joined(self._pilot)
        exact = table.exact_answers(pilot.rows)
        answers = self._buyer.question.known_answers
        plain = {answer: plain_design(aim, exact == answer) for answer in answers}
        others = table.columns(table.open_among(block.rows)[:_PLANNED_ROWS])
        if not (block.encoded and len(others.rows) and answers):
            return plain, _TRIAL_SHARE
        split = {
            at: split_design(aim, exact == at, self._chances(pilot, at), self._chances(others, at))
            for at in answers
        }
        size, plain_size = (max(each.size for each in way.values()) for way in (split, plain))
        return (
            (split, _PILOT_SHARE) if size < _WORTH_SPLITTING * plain_size else (plain, _TRIAL_SHARE)
        )

    def _chances(self, proposals: Proposals, answer: int) -> Floats:
        """That each row has an answer. Of a label, it knows only whether that is proposed."""
        if self._is_rule:
            return proposals.chances[:, 0].astype(float)
        is_proposed = proposals.answers == answer
        share = is_proposed.sum() / max(len(is_proposed), 1)
        return np.where(is_proposed, 1 - proposals.risks, share * proposals.risks).astype(float)

    def _aim(self, look: int) -> Aim:
        items = float(self._table.copies[self._table.status != Status.EXACT].sum())
        risk = for_look(1 - self._buyer.question.limits.confidence, look)
        return Aim(items, self._reach, risk, is_even=not self._is_rule)

    @property
    def _affordable(self) -> float:
        return self._buyer.engine.accounts.left / max(self._buyer.stops.dearest, 1e-300)

    def _draw(self, upper: Flags, shares: Floats) -> tuple[Flags, bool]:
        """The first items of each stratum, and whether the cap made them fewer than wanted."""
        sides = np.flatnonzero(~upper), np.flatnonzero(upper)
        sizes = np.ceil(np.minimum(shares, 1) * [*map(len, sides)])
        room = (
            self._affordable + self._buyer.asked - sum(len(e.rows) for e in self._pilot)
        ) * 0.999
        is_drawn, share = np.zeros(len(upper), bool), min(room / max(sizes.sum(), 1), 1.0)
        for side, size in zip(sides, sizes, strict=True):
            is_drawn[side[: int(size * share)]] = True
        return is_drawn, share < 1

    def _strata(
        self, answer: int, items: Integers, upper: Flags, is_drawn: Flags
    ) -> tuple[list[Stratum], list[Stratum]]:
        """With the fewest hits and with the most, since a row with no answer may have any."""
        exact, sides = self._table.exact_answers(items[is_drawn]), upper[is_drawn]
        sizes, drawn = (np.bincount(each, minlength=2).tolist() for each in (upper, sides))
        fewest, most = (
            [*map(Stratum, sizes, drawn, np.bincount(sides[hits], minlength=2).tolist())]
            for hits in (exact == answer, (exact == answer) | (exact == NO_ANSWER))
        )
        return fewest, most


def _interval(certain: int, fewest: list[Stratum], most: list[Stratum], risk: float) -> Interval:
    low, high = fewest_hits(fewest, risk / 2), most_hits(most, risk / 2)
    guess = round(sum(each.size * each.hits / each.drawn for each in fewest if each.drawn))
    return Interval(certain + min(max(guess, low), high), certain + low, certain + high)


def _narrower(new: Interval, old: Interval) -> Interval:
    low, high = max(new.low, old.low), min(new.high, old.high)
    return Interval(min(max(new.estimate, low), high), low, high) if low <= high else new
