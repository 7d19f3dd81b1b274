"""Learning a clause with no known distribution, from answers that are sometimes wrong.

The members are asked on every item. Now and then one more check goes on trial, in last place,
where it is true only if it alone would change the answer. That shows its worth under any
correlation. Trials become rare as misses do, so a complete clause pays little for them.
"""

import math
from dataclasses import dataclass
from random import Random

from askless.api.clauses import Attempt, Clause
from askless.learn.clause.method import by_ratio
from askless.planning.costs import Costs

_TRIAL_RATE = 3  # trials, against the share of true answers that they might add
_LEAD_TO_JOIN = 2  # right answers, over wrong ones
_RETRIAL_SHARE = 0.05  # of the items at most, to see whether members are still needed
_MIN_FALSE_STREAK = 100  # asks
_STREAK_FACTOR = 10


@dataclass
class CheckHistory:
    """How a check fared when it was asked."""

    asks: int = 0
    right: int = 0
    wrong: int = 0
    false_streak: int = 0
    """Asks since it was last true."""
    log_evidence: float = 0.0
    """The log likelihood ratio that it is wrong more often than noise allows."""

    @property
    def probability(self) -> float:
        return (self.right + self.wrong + 1) / (self.asks + 2)

    @property
    def optimism(self) -> float:
        """An optimistic estimate of how often it is true and right."""
        return (self.right + 1) / (self.asks + 1)

    @property
    def is_redundant(self) -> bool:
        """Whether it has been false for far longer than it used to be."""
        usual_gap = (self.asks - self.false_streak) / max(self.right + self.wrong, 1)
        return self.false_streak > max(_MIN_FALSE_STREAK, _STREAK_FACTOR * usual_gap)

    def note_false(self) -> None:
        self.asks += 1
        self.false_streak += 1

    def note_true(self, answer: bool, noise: float) -> None:
        # This rate depends only on the past, so the ratio is a supermartingale for a good check.
        wrong_rate = max((self.wrong + 0.5) / (self.right + self.wrong + 1), noise)
        if answer:
            self.log_evidence += math.log((1 - wrong_rate) / (1 - noise))
            self.right += 1
        else:
            self.log_evidence += math.log(wrong_rate / noise) if noise else math.inf
            self.wrong += 1
        self.asks += 1
        self.false_streak = 0


class Robust:
    """Eliminates a check once more than `noise` of its true outcomes are surely wrong."""

    def __init__(self, size: int, noise: float, delta: float, coins: Random) -> None:
        self._noise = noise
        self._threshold = math.log(2 * size / delta)  # each check has two records
        self._coins = coins
        self.survivors = set(range(size))
        self._members: set[int] = set()
        self._overall = [CheckHistory() for _ in range(size)]
        self._alone = [CheckHistory() for _ in range(size)]
        """Of the items on which every other member was false."""
        self._trials = [0] * size
        self._items = self._true_answers = self._misses = 0

    def clause(self, costs: Costs) -> Clause:
        return by_ratio(self._members, [record.probability for record in self._overall], costs)

    def propose(self, costs: Costs) -> Clause:
        clause = self.clause(costs)
        trial = self._pick_trial(costs)
        if trial is None and clause and self._coins.random() < self._retrial_share:
            trial = self._coins.choice(clause)
        if trial is None:
            return clause
        return (*(check for check in clause if check != trial), trial)

    def learn(self, attempt: Attempt, answer: bool, costs: Costs) -> None:
        self._items += 1
        self._true_answers += answer
        self._misses += answer and attempt.trigger is None
        for check in attempt.passed:
            self._overall[check].note_false()
        if attempt.trigger is not None:
            self._note_true(self._overall, attempt.trigger, answer)
        if attempt.clause and attempt.passed.issuperset(attempt.clause[:-1]):
            self._judge_last(attempt, answer)

    @property
    def _retrial_share(self) -> float:
        return min(_RETRIAL_SHARE, 2 / math.sqrt(self._items + 1))

    def _pick_trial(self, costs: Costs) -> int | None:
        """A check to try, each in proportion to the share of true answers that it might add."""
        true_rate = (self._true_answers + 1) / (self._items + 1)
        threshold = self._coins.random() * true_rate / _TRIAL_RATE
        if threshold >= (self._misses + 1) / (self._items + 1):
            return None

        def priority(check: int) -> float:
            """Lower goes first: cheap checks, and those that have seldom been wrong."""
            record = self._alone[check]
            spent = (self._trials[check] + 1) * costs.alone(check)
            return spent * (record.wrong + 1) / (record.right + 1)

        outside = sorted(self.survivors - self._members)
        trial = min(
            (c for c in outside if self._alone[c].optimism > threshold), key=priority, default=None
        )
        if trial is not None:
            self._trials[trial] += 1
        return trial

    def _judge_last(self, attempt: Attempt, answer: bool) -> None:
        *ahead, last = attempt.clause
        record = self._alone[last]
        if attempt.trigger == last:
            self._note_true(self._alone, last, answer)
            if last in self.survivors and record.right - record.wrong >= _LEAD_TO_JOIN:
                self._members.add(last)
        elif last in attempt.passed and self._members.issuperset(ahead):
            record.note_false()
            if last in self._members and record.is_redundant:
                # The others cover it. It may join again, but must earn that anew.
                self._members.remove(last)
                self._alone[last] = CheckHistory(
                    asks=record.false_streak, log_evidence=record.log_evidence
                )

    def _note_true(self, records: list[CheckHistory], check: int, answer: bool) -> None:
        records[check].note_true(answer, self._noise)
        if records[check].log_evidence >= self._threshold:
            self.survivors.discard(check)
            self._members.discard(check)
