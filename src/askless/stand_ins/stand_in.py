"""The stand-in: it sees an item's features, and predicts what its expensive checks would say."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np

from askless.budget.stream.proposals import Option, Proposal
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.branches import Branches
from askless.planning.costs import Costs
from askless.planning.plans import Order, Plan, arrange
from askless.stand_ins.features import Features
from askless.stand_ins.predictor import Prediction, Predictor
from askless.stand_ins.saved import SavedStandIn
from askless.strategies.strategy import Strategy

_SECONDS = 1.5e-4  # its usual time for an item. A fixed figure keeps seeded runs identical
_IDLE_SPENDING = 0.02  # the share of the cost that features may take while they save nothing
_TRIAL_ITEMS = 300  # for which they may take more
_RECENT_ITEMS = 2048
_FEWEST_ITEMS = 32
_UNSEEN = 0.5  # mistakes


@dataclass(eq=False, slots=True)
class ItemPrediction:
    """What the stand-in knows of an open item."""

    weight: float
    """How many items it stands for, where only a sample get features. Zero if it gets none."""
    prediction: Prediction | None = None
    proposal: Proposal | None = None
    outcomes: Outcomes | None = None
    """Those that it was last considered after."""
    best: Proposal | None = None

    @property
    def wants_features(self) -> bool:
        return self.weight > 0 and self.prediction is None


class Visited(Protocol):
    visit: ItemPrediction | None

    @property
    def outcomes(self) -> Outcomes: ...


@dataclass(eq=False)
class _StandInOption(Option):
    checks: int = 0

    @property
    def skipping(self) -> int:
        return self.checks


class StandIn:
    """As a proposer, it offers the rule's answer ahead of each expensive check."""

    name = "stand-in"

    def __init__(self, formula: Formula) -> None:
        self.predictor = Predictor(formula)
        self.own_cost = 0.0
        """What its features and its models add to the cost of an item."""
        self.branches: Callable[[Outcomes], Branches]
        """What is left of the present plan after some outcomes."""
        self._formula = formula
        self._recent: deque[tuple[float, ...]] = deque(maxlen=_RECENT_ITEMS)
        self._items = self._labels = 0
        self._allowance = 0.0
        self._basis: tuple[Plan, Costs] | None = None

    def prepare(self, plan: Plan, costs: Costs, feature_cost: float) -> None:
        """Follow the present plan and prices."""
        self.own_cost = feature_cost + _SECONDS * costs.second
        if self._basis != (plan, costs):
            self._basis = plan, costs
            self.branches = lru_cache(256)(partial(Branches, self._formula, plan, costs))
            self.predictor.choose_checks(costs)

    def rearranged(self, plan: Plan, costs: Costs) -> Plan:
        """The plan with its cheaper `exact` checks first, since no shortcut can go before them."""
        prices = [costs.alone(check) for check in plan.order]
        checks = zip(plan.order, prices, strict=True)
        first = [
            at
            for at, price in checks
            if self._formula.checks[at].exact and 2 * price <= max(prices)
        ]
        return Order(arrange(self._formula, [*first, *plan.order])) if first else plan

    def visit(self, outcomes: Outcomes, *, in_use: bool) -> ItemPrediction:
        """Start on an item. Unless its predictions are `in_use`, it may see only a sample."""
        saving = self.branches(outcomes).follow(self.predictor.rate)[2]
        share = float(saving > self.own_cost)
        if share and self.own_cost and not in_use:
            spending = _IDLE_SPENDING + _TRIAL_ITEMS / (self._items + _TRIAL_ITEMS) / 8
            share = min(spending * saving / self.own_cost, 1.0)
        self._allowance += share
        wanted = self._allowance >= 1
        self._allowance -= wanted
        return ItemPrediction(1 / share if wanted else 0.0)

    def see(self, visit: ItemPrediction, features: Features, outcomes: Outcomes) -> None:
        visit.prediction = self.predictor.start(features, outcomes)

    def consider(self, visit: ItemPrediction, outcomes: Outcomes) -> None:
        """Work out the proposal for an item where it now stands."""
        if visit.prediction is None or visit.outcomes == outcomes:
            return
        branches = self.branches(outcomes)
        is_first, visit.outcomes, visit.proposal = visit.outcomes is None, outcomes, None
        if branches.may_stop and (branches.next_is_expensive or is_first):
            false, true, saving = branches.follow(partial(self.predictor.chance, visit.prediction))
            risk = 1 - max(false, true) + self._least_risk
            proposal = Proposal(true > false, risk, saving)
            # Ahead of a cheap check it only notes what it could offer, to compete with early stops.
            visit.proposal = proposal if branches.next_is_expensive else None
            if visit.best is None or risk * visit.best.saving < visit.best.risk * saving:
                visit.best = proposal

    def learn(self, item: Visited, weight: float) -> None:
        """Learn from a finished item, whose exact answer stands for `weight` items."""
        visit, item.visit = item.visit, None
        self._items += 1
        prediction = visit.prediction if visit else None
        self._labels += bool(prediction and weight)
        self.predictor.learn(prediction, item.outcomes, weight)

    def options(self, strategy: Strategy, costs: Costs) -> Sequence[Option]:
        """One option: to go on as it has on the recent items."""
        recent = np.array(self._recent).reshape(-1, 4)[-max(self._items // 4, 256) :]
        proposals = recent[recent[:, 3] > 0]
        if len(proposals) < _FEWEST_ITEMS:
            return []
        proposals[:, 3] /= len(recent)
        overhead = self.own_cost * proposals[:, 3].sum()
        return [_StandInOption(proposals, overhead, self.predictor.modelled)]

    def propose(self, option: Option, item: Any) -> Proposal | None:
        visit: ItemPrediction | None = item.visit
        return visit.proposal if visit else None

    def observe(self, item: Any, weight: float) -> None:
        visit: ItemPrediction | None = item.visit
        self._recent.append((*visit.best, visit.weight) if visit and visit.best else (0, 0, 0, 0))
        self.learn(item, weight)

    def absorb(self, saved: SavedStandIn, valid: Collection[str], share: float) -> None:
        self.predictor.absorb(saved, valid, share)
        labels = (sum(model.labels) for name, model in saved.models.items() if name in valid)
        self._labels += int(share * max(labels, default=0))

    def replace(self, saved: SavedStandIn) -> None:
        """Take the models of a table, which began from these."""
        self.predictor.forget()
        self._labels = 0
        self.absorb(saved, self._formula.names, 1.0)

    @property
    def _least_risk(self) -> float:
        """Few labels cannot show that a risk is tiny, and one catch at a low rate costs a lot."""
        return _UNSEEN / (self._labels + 1)
