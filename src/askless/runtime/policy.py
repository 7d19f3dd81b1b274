"""Chooses, for each item, the next check to ask or the answer to give."""

from collections import Counter, OrderedDict
from collections.abc import Callable

from askless.budget.auditor import Auditor
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.planning.plans import Plan
from askless.runtime.evaluation import Evaluation
from askless.runtime.steps import StepTree
from askless.strategies.strategy import Strategy

_CACHED_PLANS = 2  # after a trial, a strategy often goes back to the plan that it had


class Policy:
    """Follows the strategy's plan, and takes the shortcuts that the auditor allows."""

    def __init__(
        self, formula: Formula, strategy: Strategy, name: str, auditor: Auditor | None
    ) -> None:
        self.strategy, self.strategy_name = strategy, name
        self.auditor = auditor
        self.tree = StepTree(formula, strategy.plan)
        """The plan that new items start on."""
        self._trees = OrderedDict({strategy.plan: self.tree})
        self._unreviewed: Counter[Outcomes] = Counter()
        self._unreviewed_items = 0

    @property
    def until_review(self) -> int:
        """How many more items the strategy can wait for."""
        return self.strategy.patience - self._unreviewed_items

    def next_unit(self, evaluation: Evaluation) -> int | None:
        """The check or resource to call. None if the item has its answer, or waits for its turn."""
        auditor = self.auditor
        while (check := evaluation.step.check) is not None:
            if auditor and auditor.has_shortcut(evaluation, evaluation.step.outcomes):
                if not evaluation.is_next:
                    return None
                if (answer := auditor.release(evaluation)) is not None:
                    evaluation.step = evaluation.step.cut(answer)
                    return None
            if (unit := evaluation.unit_for(check)) is not None:
                return unit
        if auditor:
            auditor.end_audit(evaluation, evaluation.answer)
        return None

    def count(self, outcomes: Outcomes, items: int) -> None:
        self._unreviewed[outcomes] += items
        self._unreviewed_items += items

    def review(self, costs: Callable[[], Costs]) -> bool:
        """Learn from the latest items, if it is time to. Returns whether the stream has changed."""
        changed = False
        if self.until_review <= 0:
            counts, self._unreviewed, self._unreviewed_items = self._unreviewed, Counter(), 0
            changed = self.strategy.observe(counts, costs())
            self.update_plan()
        if self.auditor and self.auditor.due:
            self.auditor.review(self.strategy, costs())
            self.update_plan()
        return changed

    def update_plan(self) -> None:
        plan = self.strategy.plan
        if self.auditor and self.strategy.flexible:
            plan = self.auditor.plan or plan
        if plan is not self.tree.plan:
            self.tree = self._tree_for(plan)

    def _tree_for(self, plan: Plan) -> StepTree:
        if plan not in self._trees:
            self._trees[plan] = StepTree(self.tree.formula, plan)
            if len(self._trees) > _CACHED_PLANS:
                self._trees.popitem(last=False)
        self._trees.move_to_end(plan)
        return self._trees[plan]
