"""Buys a table's doubtful rows and learns from them, until the rest can be left to an audit.

Doubtful rows would have to be bought anyway, and they teach the most. A table too large for
memory is taken a random block at a time, each of which is planned as a small copy of the whole.
"""

import math

import numpy as np

from askless.budget.guarantee.table_limits import Integers, Tally
from askless.tables.buying import Buyer, Rounds
from askless.tables.learning.planning import Plan, plan_table, safest_first
from askless.tables.learning.study import Block, Study
from askless.tables.memory import Diary, Purchase
from askless.tables.table import Proposals, Status

_RANDOM_SHARE = 0.07  # of each round, to calibrate the risks of the rows that seem safe
# Risks are taken to be lower, since the model will improve and a purchase cannot be returned.
_OPTIMISM, _OPTIMISM_IN_DOUBT = 0.8, 0.35
_LEFT_DECLINED = 0.35  # stop when what is declined costs this share of the audits
_LONG_ROUND = 12  # times the concurrency
_FEWEST_RANDOM = 4
_FEWEST_LABELS = 128  # With fewer, it cannot yet tell how often it is wrong.
_INVESTMENT = 0.9  # of what is still to be spent, up to which learning goes on in any case
_PILOT_CHECK = 0.15  # of a pilot, drawn at random at its end, since a forecast rests on the risks
_SMALLEST_CHECK = 100  # rows, for a pilot that ends early
_TRIAL_ROWS = 1500
FEATURES_SHARE = 0.5  # of a cap, at most
_LEARNING_SHARE = 1 / 3  # of a cap that cannot pay for all the audits
_AUDIT_RESERVE = 1.7  # times their hopeful forecast
_SMALL_SHORTFALL = 0.2  # of a cap

_QUEUED_ROUNDS = 4  # Audits take up to three more.
_FIRST_QUEUED = 1.5  # times the root of the rows
_QUEUED_RANDOM_SHARE = 0.12
_QUEUED_OPTIMISM = 0.55  # of the doubtful rows, since the rest will cease to be
_QUEUED_INVESTMENT = 1.5  # times the audits, up to which it learns in any case


class Learner:
    """Its choices affect only cost.

    Attributes:
        history: The proposals of each round, and the share of them that proved wrong.
        are_features_dear: Whether it gave up on them, since they cost more than they saved.
    """

    def __init__(self, buyer: Buyer, study: Study, diary: Diary, most: float = math.inf) -> None:
        """A pilot buys at `most` so many rows, all from the first block."""
        self.history: list[tuple[Proposals, float]] = []
        self.are_features_dear = False
        self._buyer, self._table, self._accounts = buyer, buyer.table, buyer.engine.accounts
        self._study, self._limits, self._diary = study, buyer.question.limits, diary
        self._most, self._has_checked = most, math.isinf(most)
        self._for_features = FEATURES_SHARE * self._accounts.left

    def run(self, scale: float = 1.0) -> Rounds[None]:
        """Leave a proposal for each open row that could get one. Each stands for `scale` rows."""
        table, stops = self._table, self._buyer.stops
        shuffled = np.random.default_rng(self._diary.seed).permutation(len(table)).astype(np.int32)
        # A run that was stopped retraces its rounds, which come free, and so ends as it would have.
        is_waiting = table.status == Status.OPEN
        for purchase in self._diary.rounds:
            is_waiting[purchase.proposals.rows] = True
        waiting = shuffled[is_waiting[shuffled] & (table.uncovered[shuffled] > 0)]
        known = shuffled[(table.status[shuffled] == Status.EXACT) & ~is_waiting[shuffled]]
        tally, known = table.tally(known), self._buyer.having_labels(known)
        tally, whole = tally.plus(tally, scale - 1), scale * len(waiting)
        start, most = 0, _TRIAL_ROWS if stops.are_features_costly else len(table)
        while start < len(waiting) and not table.has(Status.CAPPED):
            if not (most := min(most, self._affordable_rows())):
                return
            block, taken = yield from self._describe(waiting[start:], most)
            if len(known) and not start:
                self._study.recall((yield from self._describe(known, most))[0])
            plan = yield from self._learn_within(block, tally, weight := whole / taken)
            saving = weight * table.proposals(block.rows).savings.sum() - (plan.cost if plan else 0)
            if stops.are_features_costly and saving <= whole * stops.feature_cost:
                self.are_features_dear = True
                return
            if math.isfinite(self._most):
                return
            start, most = start + taken, 4 * most
            del block  # Two would not fit.

    @property
    def _bought(self) -> int:
        return sum(len(each.rows) for each, _ in self.history)

    def _describe(self, rows: Integers, most: int) -> Rounds[tuple[Block, int]]:
        described = yield from self._study.describe(rows, most)
        self._for_features -= described[1] * self._buyer.stops.feature_cost
        return described

    def _affordable_rows(self) -> int:
        price, size = self._buyer.stops.feature_cost, len(self._table)
        if price >= self._buyer.stops.dearest:
            self.are_features_dear = True
            return 0
        is_limited = price and self._buyer.engine.spends_to_cap
        return int(min(max(self._for_features, 0) / price, size)) if is_limited else size

    def _learn_within(self, block: Block, known: Tally, weight: float) -> Rounds[Plan | None]:
        """`known` is the tally of the rows in no block, and each row here stands for `weight`."""
        table, rows, plan = self._table, block.rows, None
        while not table.has(Status.CAPPED):
            if not (purchase := self._retraced(rows)):
                self._study.propose(block)
                tally = known.plus(table.tally(rows[table.status[rows] == Status.EXACT]), weight)
                pool = safest_first(table.proposals(rows), self._limits, tally)
                if not len(pool.rows):
                    break
                bias = _OPTIMISM - _OPTIMISM_IN_DOUBT * self._study.doubt
                plan = plan_table(pool, self._limits, tally, self._diary.attempt, weight, bias)
                if not (purchase := self._choose(pool, plan, weight)):
                    break
                self._diary.add_round(purchase)
            yield from self._buy(block, purchase)
        return plan

    def _retraced(self, rows: Integers) -> Purchase | None:
        upcoming = self._diary.rounds[len(self.history) :][:1]
        return next((each for each in upcoming if np.isin(each.proposals.rows, rows).all()), None)

    def _choose(self, pool: Proposals, plan: Plan, weight: float) -> Purchase | None:
        """The next rows to learn from, unless learning no longer pays."""
        price, labels = float(pool.savings.mean()), self._study.all_labels
        is_declined, least = plan.declines(pool), self._buyer.least
        declined, audits = int(is_declined.sum()), plan.audits / price
        self._buyer.expected = min(plan.cost, self._accounts.left) / price
        is_withheld = np.isin(pool.answers, plan.withheld)
        avoidable = audits + weight * (is_declined & ~is_withheld).sum()
        size = max(int(self._buyer.question.round_growth * self._bought), least)
        # Calls wind down at the end of each round, so once it is cheap to, rounds grow longer.
        width = self._buyer.concurrency
        size = max(size, min(self._bought, _LONG_ROUND * width)) // width * width
        # Other rows are worth buying too, until learning has cost a fair share of what is to come.
        is_learning = any(wrong for _, wrong in self.history[-2:])
        invests = labels < _FEWEST_LABELS or (is_learning and labels < _INVESTMENT * avoidable)
        if self._buyer.is_queued:
            size, least = self._queued_size(declined, audits), _FEWEST_RANDOM
        elif labels and (not invests or 2 * size > len(pool.rows)):
            size = min(size, int(declined - _LEFT_DECLINED * audits / weight) * 2 // 3)
        size = int(
            min(size, len(pool.rows), self._spare(plan, price) / price, self._most - self._bought)
        )
        share = _RANDOM_SHARE if labels >= _FEWEST_LABELS else 0.5 if labels else 1
        if self._buyer.is_queued:
            share, self._has_checked = (_QUEUED_RANDOM_SHARE if labels else 1), True
        elif self._bought >= (1 - _PILOT_CHECK) * self._most:
            share = 1
        if size < min(least, len(pool.rows)) / 2:
            if self._has_checked or self._bought >= (1 - _PILOT_CHECK) * self._most:
                return None
            size = int(min(_SMALLEST_CHECK, self._most - self._bought, len(pool.rows)))
            share, self._has_checked = 1, True
        drawn = min(max(math.ceil(share * size), _FEWEST_RANDOM), size)
        others, doubtful = np.split(
            is_declined.argsort(kind="stable"), [len(pool.rows) - size + drawn]
        )
        coins = np.random.default_rng([self._diary.seed, len(self.history)])
        chances = np.sqrt(pool.risks[others], dtype=float) + 1e-9
        random = coins.choice(others, drawn, replace=False, p=chances / chances.sum())
        return Purchase(pool.part(np.concatenate([random, doubtful])), drawn)

    def _queued_size(self, declined: int, audits: float) -> int:
        """Rounds grow by one factor, so that the last leaves few rows that are doubtful."""
        left, labels = _QUEUED_ROUNDS - len(self.history), self._study.all_labels
        if left <= (0 if math.isinf(self._most) else _QUEUED_ROUNDS // 2):
            return 0
        if not labels:
            return int(_FIRST_QUEUED * math.sqrt(min(len(self._table), 100_000)))
        wanted = max(_QUEUED_OPTIMISM * declined, _QUEUED_INVESTMENT * audits - labels, 0)
        # Early risks are the least to be trusted, so early rounds are never small.
        least = self._bought * (left > 1)
        return int(max(labels * ((1 + wanted / labels) ** (1 / left) - 1), least))

    def _spare(self, plan: Plan, price: float) -> float:
        """What a cap leaves for learning. Audits come first, since each answers several rows."""
        left = self._accounts.left
        whole = left + price * self._bought
        if plan.declined + _AUDIT_RESERVE * plan.audits <= left or not makes_do(
            self._buyer, plan.cost, whole
        ):
            return math.inf
        return left - min(_AUDIT_RESERVE * plan.audits, (1 - _LEARNING_SHARE) * whole)

    def _buy(self, block: Block, purchase: Purchase) -> Rounds[None]:
        table, (proposals, drawn) = self._table, purchase
        is_one_round = self._buyer.is_queued or len(self._buyer.stops.expensive) == 1
        in_full = len(proposals.rows) if is_one_round else drawn
        yield from self._buyer.buy(proposals.rows[:in_full])
        yield from self._buyer.advance(proposals.rows[in_full:])
        is_exact = table.status[proposals.rows] == Status.EXACT
        wrong = self._limits.differ(proposals.answers, table.answers[proposals.rows]) & is_exact
        expected = (proposals.risks * is_exact)[:drawn].sum()
        self._study.check_risks(float(expected), int(wrong[:drawn].sum()))
        self._study.learn(block.part(np.flatnonzero(np.isin(block.rows, proposals.rows))))
        self.history.append((proposals, float(wrong.mean())))


def makes_do(buyer: Buyer, cost: float, whole: float) -> bool:
    """Whether to plan for what the cap has left of a `whole` amount, or as if it would be raised.

    Making do would cost more in the end, which matters if the cap is an error and is far too low.
    """
    engine = buyer.engine
    return engine.spends_to_cap or cost - engine.accounts.left <= _SMALL_SHORTFALL * whole
