"""Looks back on a table: what most limited its saving, and what looser limits would have cost."""

from statistics import fmean

import numpy as np

from askless.budget.guarantee.auditor import Advice
from askless.budget.guarantee.table_limits import ANY, Limits, RuleLimits
from askless.tables.goals.auditing import Audited, Trial
from askless.tables.learning.planning import plan_table
from askless.tables.table import Proposals, Status, Table

_LEAST_NOISE, _MOST_NOISE = 0.005, 0.15  # beyond which the features tell next to nothing
_BINDING = 0.7  # of max_error's own allowance
_TAUGHT = 1.4  # mistakes that are put right by learning from one
_FEWEST_LABELS = 250
_MOST_ROWS = 100_000  # to plan for. A larger table is thinned


class Hindsight:
    """A goal tells it how things went.

    Attributes:
        frozen: The last proposals, safest first.
    """

    def __init__(self, table: Table, limits: Limits) -> None:
        self.cause: str | None = None
        self.frozen: Proposals | None = None
        self.trial = Trial(0, 0, 0, 0)
        self._table, self._limits, self._noise = table, limits, 0.0
        self._history: list[tuple[Proposals, float]] = []

    def note_learning(
        self, history: list[tuple[Proposals, float]], noise: float, gave_up: bool
    ) -> None:
        self._history += history
        self._noise, self.cause = noise, "feature prices" if gave_up else None

    def advice(self, audited: Audited, asked: int) -> Advice | None:
        if not asked or self._table.has(Status.CAPPED) or not (self.cause or self.frozen):
            return None
        noise = audited.noise or self._noise
        if not audited.noise and self._history and 2 * asked > len(self._table):
            # So little was left that the last rounds had reached the safer rows.
            last = [
                (wrong, len(each.rows)) for each, wrong in self._history[-len(self._history) // 3 :]
            ]
            noise = max(noise, fmean(*zip(*last, strict=True)))
        advice = Advice(self.cause or self._cause(audited, asked, noise), asked, noise)
        if self.cause or not (looser := self._limits.loosened()):
            return advice
        forecast = self._asked_under(looser, asked)
        is_less = forecast < 0.9 * asked
        return advice._replace(looser=str(looser), asked_if_looser=forecast) if is_less else advice

    def _cause(self, audited: Audited, asked: int, noise: float) -> str:
        limits, tally = (
            self._limits,
            self._table.tally(self._table.having(Status.EXACT, Status.SHORTCUT)),
        )
        if audited.failures > audited.catches + 2:
            return "failures"
        allowances = limits.allowances(tally, audited.bounds)
        budget = limits.budget if isinstance(limits, RuleLimits) else None
        if (
            budget
            and budget.max_error is None
            and None in (budget.min_precision, budget.min_recall)
        ):
            counts = tally.answers - tally.given[0], tally.given[0]
            if 2 * sum(counts[answer] for answer in limits.withholdings[0]) > asked:
                return "one-sided limit"
        share = budget.max_error if budget and budget.protects_rarer else None
        if share and allowances[ANY] < _BINDING * share * tally.answers:
            return "rare answer"
        is_noise = _LEAST_NOISE < noise < _MOST_NOISE
        if is_noise and 2 * noise * tally.answers > sum(allowances.values()):
            return "noise"
        return "audits" if 2 * audited.audits > asked else "doubt"

    def _asked_under(self, looser: Limits, asked: int) -> int:
        """Plan again, as if the rounds that it learned from could be taken back, last first."""
        assert self.frozen is not None
        table, ratio = self._table, self.trial.surprise
        rounds = [
            each._replace(risks=np.full_like(each.risks, wrong * _TAUGHT))
            for each, wrong in reversed(self._history)
        ]
        pool = Proposals.joined([self.frozen._replace(risks=self.frozen.risks * ratio), *rounds])
        is_other = table.status == Status.EXACT
        is_other[pool.rows] = False
        step = len(pool.rows) // _MOST_ROWS + 1
        if not len((pool := pool.part(slice(None, None, step))).rows):
            return asked
        plan = plan_table(pool, looser, table.tally(np.flatnonzero(is_other)), 0, step)
        audits, declined = (cost / pool.savings.mean() for cost in (plan.audits, plan.declined))
        return int(audits + max(declined, audits, _FEWEST_LABELS))
