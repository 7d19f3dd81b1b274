"""Chooses, for each item, the next check to ask or the answer to give."""

from collections import Counter, OrderedDict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import perf_counter

from askless.budget.guarantee.auditor import Auditor
from askless.logic.outcomes import Outcomes
from askless.logic.status import Status
from askless.planning.plans import Plan
from askless.runtime.calls.invoke import Result
from askless.runtime.costs.accounts import Accounts
from askless.runtime.evaluation import Evaluation
from askless.runtime.program import Program
from askless.runtime.steps import StepTree
from askless.stand_ins.stand_in import ItemPrediction, StandIn
from askless.stats.rates import OutcomeRates
from askless.strategies.item_order import ItemOrdering
from askless.strategies.strategy import Strategy

_CACHED_PLANS = 2  # after a trial, a strategy often goes back to the plan that it had
_CACHED_ITEM_PLANS = 64


class Policy:
    """Follows the strategy's plan or the item's own, and takes the shortcuts that are allowed."""

    def __init__(
        self,
        program: Program,
        accounts: Accounts,
        strategy: Strategy,
        name: str,
        auditor: Auditor | None,
        seed: int | None,
    ) -> None:
        self.strategy, self.strategy_name, self.auditor = strategy, name, auditor
        self._program, self._accounts = program, accounts
        orders_items = program.reader is not None and auditor is None and strategy.flexible
        self._ordering = ItemOrdering(seed) if orders_items else None
        by_price = program.priced_by_item and auditor is None and strategy.flexible
        self._rates = OutcomeRates(len(program.checks)) if by_price else None
        self.stand_in = None
        if program.reader and (auditor or orders_items):
            self.stand_in = StandIn(program.formula)
            if auditor:
                auditor.controller.add(self.stand_in)
        self.tree = StepTree(program.formula, strategy.plan)
        """The plan that new items start on."""
        self._trees = OrderedDict({strategy.plan: self.tree})
        self._unreviewed: Counter[Outcomes] = Counter()
        self._unreviewed_items = 0
        self._model_seconds = 0.0
        self.update_plan()

    @property
    def until_review(self) -> int:
        """How many more items the strategy can wait for."""
        return self.strategy.patience - self._unreviewed_items

    def start(self, evaluation: Evaluation) -> None:
        evaluation.has_own_order = self._ordering is not None and self._ordering.assign()
        if self._rates and evaluation.step.check is not None:
            self._give_own_order(evaluation, self._rates)
        if self.stand_in and evaluation.step.check is None and self._can_learn_free(evaluation):
            evaluation.visit = ItemPrediction(1.0)

    def next_unit(self, evaluation: Evaluation) -> int | None:
        """The check or resource to call. None if the item has its answer, or must wait."""
        if evaluation.errand:
            return evaluation.errand(evaluation)
        auditor = self.auditor
        if (
            self.stand_in
            and evaluation.hits
            and (unit := self._consult(self.stand_in, evaluation)) is not None
        ):
            return unit
        while evaluation.step.check is not None:
            if self.stand_in and (unit := self._consult(self.stand_in, evaluation)) is not None:
                return unit
            if auditor and not evaluation.lacks_features and auditor.has_shortcut(evaluation):
                if not evaluation.is_next:
                    return None
                if shortcut := auditor.release(evaluation):
                    evaluation.step = evaluation.step.cut(shortcut.answer)
                    evaluation.chance = shortcut.chance
                    return None
            check = evaluation.step.check  # The item may have changed to its own order.
            if check is not None and (unit := evaluation.unit_for(check)) is not None:
                return unit
        if auditor:
            auditor.end_audit(evaluation, evaluation.answer)
        return None

    def close(self, evaluation: Evaluation) -> None:
        """Settle a finished item with the auditor, and learn from it."""
        step, visit, start = evaluation.step, evaluation.visit, perf_counter()
        if self._rates:
            self._rates.add(step.outcomes)
        if evaluation.reason:
            self.abandon(evaluation)
        elif self.auditor:
            failed = bool(step.failures)
            self.auditor.close(evaluation, evaluation.answer, exact=step.exact, failed=failed)
        elif self.stand_in:
            self.stand_in.learn(evaluation, step.exact * (visit.weight if visit else 1))
            if self._ordering:
                own = evaluation.has_own_order
                overhead = self.stand_in.own_cost if own and visit and visit.prediction else 0.0
                self._ordering.observe(own, evaluation.rule_cost + overhead)
        if visit and visit.prediction:
            self.add_model_time(perf_counter() - start + self._model_seconds)
            self._model_seconds = 0.0

    def abandon(self, evaluation: Evaluation) -> None:
        if self.auditor:
            self.auditor.abandon(evaluation)

    def add_model_time(self, seconds: float) -> None:
        """Count the stand-in's own time as a cost."""
        self._accounts.record(self._program.reader_unit, Result(seconds=seconds), 0)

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
        if self.stand_in or self._rates:
            self._costs = self._accounts.costs()
        if self.stand_in:
            feature_cost = self._accounts.estimator.feature_cost()
            if self.auditor and self.strategy.flexible and plan is self.strategy.plan:
                plan = self.stand_in.rearranged(plan, self._costs)
            self.stand_in.prepare(plan, self._costs, feature_cost)
        if plan is not self.tree.plan:
            self.tree = self._tree_for(plan)

    def _consult(self, stand_in: StandIn, evaluation: Evaluation) -> int | None:
        """Let the stand-in look at an item. Returns what to call first for its features, if any."""
        if (
            evaluation.visit is None
            and evaluation.step.check is not None
            and self._is_time_to_look(stand_in, evaluation)
        ):
            leads = self.auditor is not None and self.auditor.controller.leader is stand_in
            in_use = leads or evaluation.has_own_order
            evaluation.visit = stand_in.visit(evaluation.outcomes, in_use=in_use)
        if (visit := evaluation.visit) is None:
            return None
        start = perf_counter()
        if visit.wants_features:
            if (unit := evaluation.unit_for_features()) is not None:
                return unit
            self._show_features(stand_in, evaluation)
        if self.auditor and evaluation.step.check is not None:
            stand_in.consider(visit, evaluation.outcomes)
        self._model_seconds += (perf_counter() - start) * (visit.prediction is not None)
        return None

    def _is_time_to_look(self, stand_in: StandIn, evaluation: Evaluation) -> bool:
        """Cheap checks run first, and the stand-in steps in where it could make a difference."""
        branches = stand_in.branches(evaluation.outcomes)
        if self.auditor is None:
            has_choice = branches.status.askable.bit_count() > 1 and not branches.status.wanted
            return has_choice and branches.next_is_expensive
        would_stop = self.auditor.controller.would_stop
        return branches.may_stop and (branches.next_is_expensive or would_stop(evaluation))

    def _show_features(self, stand_in: StandIn, evaluation: Evaluation) -> None:
        visit, features = evaluation.visit, evaluation.take_features()
        assert visit is not None
        if features is None:
            visit.weight = 0.0
            return
        stand_in.see(visit, features, evaluation.outcomes)
        if evaluation.has_own_order and visit.prediction and evaluation.step.check is not None:
            self._give_own_order(evaluation, partial(stand_in.predictor.chance, visit.prediction))

    def _give_own_order(self, evaluation: Evaluation, chance: Callable[[int], float]) -> None:
        """By the item's own chances, its own prices, or both."""
        overruns, declared = self._accounts.estimator.overruns, evaluation.prices.items()
        own = {at: each + overruns[at].mean for at, each in declared if isinstance(each, float)}
        own |= dict.fromkeys(evaluation.values, 0.0)
        prices = [own.get(unit, usual) for unit, usual in enumerate(self._costs.prices)]
        status = Status(self._program.formula, evaluation.outcomes)
        plan = ItemOrdering.plan(
            status, chance, replace(self._costs, prices=prices), self.tree.plan
        )
        evaluation.follow(self._tree_for(plan))

    def _can_learn_free(self, evaluation: Evaluation) -> bool:
        """Whether the cache has settled an item, and its features would cost no money."""
        program = self._program
        features = range(program.rule_units, len(program.units))
        unpaid = (unit for unit in features if unit not in evaluation.values)
        return bool(evaluation.hits) and not any(program.units[unit].is_paid for unit in unpaid)

    def _tree_for(self, plan: Plan) -> StepTree:
        if plan not in self._trees:
            self._trees[plan] = StepTree(self.tree.formula, plan)
            if len(self._trees) > (
                _CACHED_ITEM_PLANS if self._ordering or self._rates else _CACHED_PLANS
            ):
                self._trees.popitem(last=False)
        self._trees.move_to_end(plan)
        return self._trees[plan]
