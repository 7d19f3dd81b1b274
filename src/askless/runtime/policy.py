"""Chooses, for each item, the next check to ask or the answer to give."""

from collections import Counter, OrderedDict

from askless.budget.auditor import Auditor
from askless.budget.proposals import Item
from askless.logic.outcomes import Outcomes
from askless.planning.plans import Plan
from askless.runtime.calls.invoke import Result
from askless.runtime.costs.accounts import Accounts
from askless.runtime.evaluation import Evaluation
from askless.runtime.program import Program
from askless.runtime.steps import StepTree
from askless.stand_ins.stand_in import StandIn
from askless.strategies.strategy import Strategy

_CACHED_PLANS = 2  # after a trial, a strategy often goes back to the plan that it had


class Policy:
    """Follows the strategy's plan, and takes the shortcuts that the auditor allows."""

    def __init__(
        self,
        program: Program,
        accounts: Accounts,
        strategy: Strategy,
        name: str,
        auditor: Auditor | None,
        stand_in: StandIn | None,
    ) -> None:
        self.strategy, self.strategy_name = strategy, name
        self.auditor, self.stand_in = auditor, stand_in
        self._program, self._accounts = program, accounts
        self.tree = StepTree(program.formula, strategy.plan)
        """The plan that new items start on."""
        self._trees = OrderedDict({strategy.plan: self.tree})
        self._unreviewed: Counter[Outcomes] = Counter()
        self._unreviewed_items = 0
        self.update_plan()

    @property
    def until_review(self) -> int:
        """How many more items the strategy can wait for."""
        return self.strategy.patience - self._unreviewed_items

    def next_unit(self, evaluation: Evaluation) -> int | None:
        """The check or resource to call. None if the item has its answer, or waits for its turn."""
        auditor = self.auditor
        while (check := evaluation.step.check) is not None:
            if (
                self.stand_in
                and (unit := self._feature_unit(self.stand_in, evaluation)) is not None
            ):
                return unit
            if auditor and not evaluation.lacks_features and auditor.has_shortcut(evaluation):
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

    def close(self, evaluation: Evaluation) -> None:
        """Settle a finished item with the auditor."""
        step = evaluation.step
        if evaluation.reason:
            self.abandon(evaluation)
        elif self.auditor:
            self.auditor.close(
                evaluation, evaluation.answer, exact=step.exact, failed=bool(step.failures)
            )

    def abandon(self, evaluation: Evaluation) -> None:
        if self.auditor:
            self.auditor.abandon(evaluation)
        if self.stand_in:
            self.stand_in.forget(evaluation)

    def count(self, outcomes: Outcomes, items: int) -> None:
        self._unreviewed[outcomes] += items
        self._unreviewed_items += items

    def review(self) -> None:
        """Learn from the latest items, if it is time to."""
        if self.until_review <= 0:
            counts, self._unreviewed, self._unreviewed_items = self._unreviewed, Counter(), 0
            if self.strategy.observe(counts, self._accounts.costs()):
                self._accounts.counters.note_change()
            self.update_plan()
        if self.auditor and self.auditor.controller.due:
            self.auditor.review(self.strategy, self._accounts.costs())
            self.update_plan()

    def update_plan(self) -> None:
        choice = self.auditor.controller.choice if self.auditor else None
        plan = choice.option.plan(self.strategy) if choice else self.strategy.plan
        if plan is not self.tree.plan:
            self.tree = self._tree_for(plan)
        if stand_in := self.stand_in:
            in_use = self.auditor is not None and self.auditor.controller.leader is stand_in
            feature_cost = self._accounts.estimator.feature_cost()
            stand_in.prepare(plan, self._accounts.costs(), feature_cost, in_use)

    def account_for_models(self) -> None:
        """Count the stand-in's own time as a cost."""
        if self.stand_in and self.stand_in.seconds:
            seconds, self.stand_in.seconds = self.stand_in.seconds, 0.0
            self._accounts.record(self._program.reader_unit, Result(seconds=seconds), 0)

    def _feature_unit(self, stand_in: StandIn, evaluation: Evaluation) -> int | None:
        """What to call for an item's features, if the stand-in wants them here and lacks them."""
        if stand_in.wants(evaluation, self._would_stop):
            reader = self._program.reader_unit
            unit = evaluation.first_missing(reader)
            if unit not in evaluation.errors and unit not in evaluation.values:
                return unit
            evaluation.lacks_features = unit in evaluation.errors
            stand_in.see(evaluation, evaluation.values.pop(reader, None))
        stand_in.consider(evaluation)
        return None

    def _would_stop(self, item: Item) -> bool:
        return self.auditor is not None and self.auditor.controller.would_stop(item)

    def _tree_for(self, plan: Plan) -> StepTree:
        if plan not in self._trees:
            self._trees[plan] = StepTree(self.tree.formula, plan)
            if len(self._trees) > _CACHED_PLANS:
                self._trees.popitem(last=False)
        self._trees.move_to_end(plan)
        return self._trees[plan]
