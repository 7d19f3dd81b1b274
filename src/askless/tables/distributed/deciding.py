"""The goal of deciding a dataset: learn on its sample, and audit all its blocks as one list.

The table here is the sample. Once it has been learned from, it is one more block.
"""

from collections import Counter
from functools import partial, reduce
from typing import Any

import numpy as np

from askless.budget.guarantee.block_ledger import END, Account, before, pooled
from askless.budget.guarantee.table_ledger import Test, Verdict
from askless.budget.guarantee.table_limits import ANY, Bounds, Integers, Mistake, Tally, exceeded
from askless.tables.buying import Buyer, Outage, Rounds
from askless.tables.delivery import Decided, Given
from askless.tables.distributed.blocks import Blocks, Step
from askless.tables.distributed.steps import BlockTable, Summary, Terms
from askless.tables.goals.auditing import Audited
from askless.tables.goals.deciding import frozen_bias, is_large_enough, must_scale_down
from askless.tables.learning.learner import FEATURES_SHARE, Learner
from askless.tables.learning.planning import (
    as_bought,
    best_retry,
    plan_table,
    plan_within,
    risks_of,
)
from askless.tables.learning.study import Study, best_model
from askless.tables.memory import Memory
from askless.tables.table import Proposals, Status

_SUMMARY_ROWS = 100_000
_OVERSHOOT = 1.2  # since each step goes through all the blocks


def decide_blocks(blocks: Blocks, buyer: Buyer, memory: Memory) -> Rounds[Decided]:
    return _DecideBlocks(blocks, buyer, memory).run()


class _DecideBlocks:
    """Its choices affect only cost. The ledger alone decides what may go out."""

    _terms: Terms
    _summary: Proposals
    """A random share of the list, in its order."""
    _positions: Integers

    def __init__(self, blocks: Blocks, buyer: Buyer, memory: Memory) -> None:
        self._blocks, self._buyer, self._memory = blocks, buyer, memory
        self._limits, self._own = buyer.question.limits, BlockTable(buyer, blocks.seed, len(blocks))
        self._weight = max(blocks.rows / _SUMMARY_ROWS, 1)
        self._catches: dict[Test, Integers] = {}
        self._verdicts: dict[Test, Verdict] = {}
        self._ladders: list[list[Test]] = []
        self._done: list[Test] = []
        """The largest sample of each ladder that is to be bought."""
        self._cuts = dict.fromkeys(self._limits.kinds, END)
        self._audits = self._wrong = 0
        self._money = buyer.engine.accounts.left

    def run(self) -> Rounds[Decided]:
        self._plan(*(yield from self._propose()))
        yield from self._climb()
        self._cuts |= {test.kind: self._end(test.kind) for test in self._done}
        bounds = yield from self._settle()
        return (yield from self._release(bounds))

    def _propose(self) -> Rounds[tuple[list[Summary], float]]:
        """With the bias to give the risks."""
        buyer, engine, table = self._buyer, self._buyer.engine, self._buyer.table
        scale, share = 1 / self._blocks.share, 1 / self._weight
        if not is_large_enough(table, self._limits, scale):
            return [self._own.freeze(share)], 1.0
        spent = engine.accounts.spent
        yield from buyer.screen(table.having(Status.OPEN), may_pay=True)
        screening = (engine.accounts.spent - spent) / len(table)
        study = Study(buyer, best_model(engine, self._memory))
        # Nothing is kept of the blocks, so a diary of the sample alone would be of no use.
        diary = self._memory.scratch_diary(self._blocks.seed)
        yield from (learner := Learner(buyer, study, diary)).run(scale)
        self._stop_at_failure()
        if (frozen := study.frozen()).model and frozen.model.labels:
            engine.replace_stand_in(frozen.model)
            self._memory.set_model(frozen.model)
        summaries = [self._own.freeze(share)]
        if not (learner.are_features_dear or table.has(Status.CAPPED)):
            look_up = bool(engine.cache and engine.cache.store.has_results())
            step = partial(BlockTable.score, study=frozen, look_up=look_up, share=share)
            price, scored = screening + buyer.stops.feature_cost, 1.0
            if price and engine.spends_to_cap:
                scored = min(FEATURES_SHARE * engine.accounts.left / (price * self._blocks.rows), 1)
            summaries += self._blocks.each(step, buyer, price, max(scored, 0))
        return summaries, frozen_bias(study)

    def _plan(self, summaries: list[Summary], bias: float) -> None:
        limits, weight, rows = self._limits, self._weight, self._blocks.rows
        known = reduce(Tally.plus, (each.known for each in summaries))
        summary = Proposals.joined([each.proposals for each in summaries])
        # What a cache holds may give away how an earlier run's coins fell.
        engine = self._buyer.engine
        seed = engine.seed_for_table("audits", known.answers, self._blocks.seed)
        terms = Terms(known.plus(as_bought(summary), weight), seed)
        listed, positions = terms.listed(summary, limits, 0)
        plan = plan_table(listed, limits, known, 0, weight, bias)
        if must_scale_down(self._buyer, plan, self._money):
            listed, left = listed._replace(rows=positions), engine.accounts.left
            listed, plan = plan_within(listed, limits, known, 0, left, weight)
            ends = zip(listed.answers.tolist(), listed.rows.tolist(), strict=True)
            terms = terms._replace(ends=dict(sorted(ends)))
        self._ladders = plan.ladders(limits)
        self._done = [ladder[0] for ladder in self._ladders]
        tests = [test for ladder in self._ladders for test in ladder]
        self._terms = terms._replace(withheld=plan.withheld, tests=tests)
        self._summary, self._positions = self._terms.listed(summary, limits, 0)
        self._buyer.expected = plan.cost / summary.savings.mean() if len(summary.rows) else rows

    def _climb(self) -> Rounds[None]:
        """After the first samples, buy larger ones for as long as that promises to pay."""
        while self._done:
            yield from self._audit()
            larger = [*map(self._best_retry, self._done, self._ladders)]
            if not any(larger):
                return
            self._done = [new or old for new, old in zip(larger, self._done, strict=True)]

    def _audit(self) -> Rounds[None]:
        pairs = zip(self._done, self._ladders, strict=True)
        tests = [test for done, ladder in pairs for test in ladder if test.rate <= done.rate]
        found = yield from self._each(partial(BlockTable.audit, terms=self._terms, tests=tests))
        for test in tests:
            catches = [each.positions[test] for each in found]
            self._catches[test], self._verdicts[test] = pooled(test, catches)
        self._audits = sum(each.audits for each in found)
        self._wrong = sum(each.wrong for each in found)

    def _end(self, kind: Mistake) -> int:
        return max(each.end for test, each in self._verdicts.items() if test.kind == kind)

    def _best_retry(self, done: Test, ladder: list[Test]) -> Test | None:
        summary, positions = self._summary, self._positions
        costs = summary.savings * done.kind.may_befall(summary.answers)
        catches = np.minimum(positions.searchsorted(self._catches[done]), len(positions) - 1)
        end, tests = before(positions, self._end(done.kind)), [done, *ladder]
        return best_retry(summary, self._limits, costs, catches, tests, end, self._weight)[1]

    def _settle(self) -> Rounds[Bounds]:
        """If the allowances come out smaller than foreseen, go on until the bounds fit them."""
        withdrawn = 0
        while True:
            step = partial(
                BlockTable.settle, terms=self._terms, cuts=self._cuts, verdicts=self._verdicts
            )
            tallies, accounts = zip(*(yield from self._each(step)), strict=True)
            tally = reduce(Tally.plus, tallies)
            bounds: Bounds = reduce(Account.plus, accounts).bounds(self._verdicts)
            if not (over := exceeded(self._limits, tally, bounds)):
                return bounds
            kind = over[0]
            excess = bounds.get(kind, bounds[ANY]) - self._limits.allowances(tally, bounds)[kind]
            cut, rows = self._lower_cut(kind, excess, withdrawn)
            if self._enlarge_sample(kind, withdrawn + rows):
                yield from self._audit()
            else:
                self._cuts[kind], withdrawn = cut, withdrawn + rows

    def _lower_cut(self, kind: Mistake, mistakes: float, fewest: int) -> tuple[int, int]:
        """One that should find some mistakes, and how many of the summary's rows it gives up."""
        summary = self._summary.part(slice(before(self._positions, self._cuts[kind])))
        places = np.flatnonzero(kind.may_befall(summary.answers))[::-1]
        risks = (risks_of(kind, summary, self._limits) * summary.copies)[places]
        enough = (self._weight * risks.cumsum(dtype=float)).searchsorted(_OVERSHOOT * mistakes)
        rows = min(max(int(enough), fewest) + 1, len(places))
        return int(self._positions[places[rows - 1]]) if rows < len(places) else 0, rows

    def _enlarge_sample(self, kind: Mistake, instead_of: int) -> bool:
        """If that would cost less than buying some of the summary's rows."""
        exposed = kind.may_befall(self._summary.answers).sum()
        for at, (done, ladder) in enumerate(zip(self._done, self._ladders, strict=True)):
            for test in (each for each in ladder if done.kind == kind and each.rate > done.rate):
                if (test.rate - done.rate) * exposed < instead_of:
                    self._done[at] = test
                    return True
        return False

    def _release(self, bounds: Bounds) -> Rounds[Decided]:
        rate = min((test.rate for test in self._done), default=0)
        step = partial(BlockTable.release, terms=self._terms, cuts=self._cuts, rate=rate)
        given, pairs = Given(), Counter[tuple[int, int]]()
        for each in (yield from self._each(step)):
            self._buyer.question.load(each.labels)
            given.update(each.given)
            pairs.update(each.confusions)
        confusions = [(*pair, count * (1 - rate) / rate) for pair, count in pairs.items()]
        shortcuts = self._buyer.table.having(Status.SHORTCUT)
        audited = Audited(shortcuts, bounds, self._audits, self._wrong, confusions=confusions)
        return Decided([audited], audited, None, given)

    def _each(self, step: Step) -> Rounds[list[Any]]:
        own = yield from step(self._own)
        self._stop_at_failure()
        price = self._buyer.stops.dearest * self._buyer.expected / self._blocks.rows
        return [own, *self._blocks.each(step, self._buyer, price)]

    def _stop_at_failure(self) -> None:
        if self._buyer.engine.raises and self._buyer.table.has(Status.FAILED):
            raise Outage
