"""Learns from exact answers where to stop early, and proposes the answers there."""

import math
import warnings
from collections import Counter

import numpy as np

from askless.budget.ledger import Ledger, Ticket
from askless.budget.spending import Choice, choose
from askless.budget.stops import Option, options, rearranged
from askless.budget.terms import Budget
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.planning.problem import Problem
from askless.stats.drift import DriftDetector
from askless.stats.evidence import Counts, Evidence
from askless.stats.mixture import Mixture
from askless.strategies.strategy import Strategy

_PATIENCE = 64
_GROWTH = 0.15  # look for new shortcuts when the evidence has grown by this share
_MEMORY = 100_000.0
_KEPT_AFTER_CHANGE = 16.0
_ALARM = 10.0  # a log likelihood ratio


class BudgetController:
    """Its choices affect only cost. The ledger alone decides what may go out."""

    def __init__(self, formula: Formula, budget: Budget) -> None:
        self.budget = budget
        self.choice: Choice | None = None
        self.warning: str | None = None
        self.evidence = Evidence()
        """Exact answers only. An audited one also stands for those that were not."""
        self._formula = formula
        self._options: list[Option] = []
        self._true_share = 0.0
        self._watch: DriftDetector | None = None
        self._patterns: Counter[Outcomes] = Counter()
        self._unreviewed = 0
        self._until_search = 0.0
        self._until_choice = 0.0
        self._surprise = 0.0

    def choose_again(self) -> None:
        self.choice, self._until_choice = None, 0

    def propose(self, outcomes: Outcomes) -> tuple[bool, float] | None:
        """An answer and its audit rate, for an item that stands at a stopping place."""
        if self.choice is None or (answer := self.choice.option.stops.get(outcomes)) is None:
            return None
        return answer, self.choice.audit_rate

    def observe(self, outcomes: Outcomes, ticket: Ticket | None, answer: bool | None) -> None:
        """Learn from a finished item, which held a ticket or did not."""
        self._patterns[outcomes] += 1
        self._unreviewed += 1
        if ticket is None:
            self.evidence.add({outcomes: 1})
        elif ticket.audited:
            self.evidence.add({outcomes: 1 / ticket.rate})
            self._weigh_audit(caught=answer is not ticket.answer)

    @property
    def due(self) -> bool:
        return self._unreviewed >= _PATIENCE or self._surprise > _ALARM

    def review(self, strategy: Strategy, costs: Costs, ledger: Ledger) -> None:
        """Follow the stream: forget it if it has changed, and choose again if it is time to."""
        self._until_search -= self._unreviewed
        self._until_choice -= self._unreviewed
        if self._has_changed(self._patterns):
            self.evidence.shrink(_KEPT_AFTER_CHANGE)
            self.choice, self._options, self._watch = None, [], None
            self._until_search = _PATIENCE
            self._surprise = 0.0
        self._patterns, self._unreviewed = Counter(), 0
        if self._until_search <= 0 and self.evidence.weights and self._formula.checks:
            self._search(strategy, costs)
            self._until_choice = 0
        if self._until_choice <= 0:
            self.choice = choose(ledger, self._options, self._true_share)
            self._until_choice = min(ledger.totals.answers, _MEMORY) / 64

    def _has_changed(self, patterns: Counts) -> bool:
        watched = self._watch is not None and self._watch.detects_change(patterns)
        return watched or self._surprise > _ALARM

    def _weigh_audit(self, caught: bool) -> None:
        """A cumulative sum test for shortcuts that are wrong far more often than was expected."""
        if self.choice is None:
            return
        option = self.choice.option
        expected = min(max(sum(option.wrong) / option.share, 0.002), 0.5)
        feared = min(max(6 * expected, 0.25), 0.9)
        odds = feared / expected if caught else (1 - feared) / (1 - expected)
        self._surprise = max(self._surprise + math.log(odds), 0.0)

    def _search(self, strategy: Strategy, costs: Costs) -> None:
        formula = self._formula
        self.evidence.shrink(_MEMORY)
        items = self.evidence.total
        self._until_search = _GROWTH * items
        model = Mixture(*self.evidence.table(len(formula.checks)))
        self._watch = DriftDetector(model, len(formula.checks), min(items, 1000))
        rows = int(min(max(4 * items, 256), 16_384, (1 << 21) / len(formula.checks)))
        problem = Problem(formula, costs, model.sample(rows, np.random.default_rng(0)))
        plans = list(rearranged(problem, strategy.order)) if strategy.flexible else [strategy.plan]
        permitted = set(filter(self.budget.permits, (False, True)))
        found = options(problem, plans, doubt=0.5 / items)
        self._options = [option for option in found if permitted.issuperset(option.answers)]

        answer = problem.complete[formula.root]
        self._true_share = problem.sample.mass(answer.true)
        self._warn_if_rare(True, self._true_share, items)
        self._warn_if_rare(False, problem.sample.mass(answer.false), items)

    def _warn_if_rare(self, answer: bool, share: float, items: float) -> None:
        limit = self.budget.max_error or 0
        protected = self.budget.min_recall if answer else self.budget.min_precision
        if self.warning or protected or (math.sqrt(share * items) + 1.5) ** 2 >= limit * items:
            return
        fix = "Add min_recall" if answer else "Add a min_precision near 1"
        self.warning = (
            f"Only {share:.2%} of recent answers are {answer}, so always answering {not answer} "
            f"would meet max_error={limit:g}. {fix} to protect them."
        )
        warnings.warn(self.warning, RareAnswerWarning, stacklevel=2)


class RareAnswerWarning(UserWarning):
    """`max_error` is larger than the share of the rarer answer, so it does not protect it."""
