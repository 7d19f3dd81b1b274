"""The proposer that sees the item: it offers the rule's answer ahead of each expensive check."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from time import perf_counter

import numpy as np

from askless.budget.proposals import Item, Option, Proposal
from askless.logic.formula import Formula
from askless.logic.outcomes import Outcomes
from askless.planning.costs import Costs
from askless.planning.plans import Plan
from askless.stand_ins.branches import Branches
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


@dataclass(eq=False)
class _Visit:
    """What the stand-in knows of an open item."""

    weight: float
    """How many items it stands for, where only a sample get features."""
    prediction: Prediction | None = None
    proposal: Proposal | None = None
    outcomes: Outcomes | None = None
    """Those that the proposal was made after."""
    best: Proposal | None = None


@dataclass(eq=False)
class _StandInOption(Option):
    checks: int = 0

    @property
    def skipping(self) -> int:
        return self.checks


class StandIn:
    """Before each check, let it `see` the item's features if it `wants` them, and `consider` it."""

    name = "stand-in"

    def __init__(self, formula: Formula) -> None:
        self.predictor = Predictor(formula)
        self.seconds = 0.0
        """Time spent in the models that has not been accounted for yet."""
        self._formula = formula
        self._visits: dict[Item, _Visit] = {}
        self._recent: deque[tuple[float, ...]] = deque(maxlen=_RECENT_ITEMS)
        self._items = self._labels = 0
        self._own_cost = 0.0
        self._in_use = False
        self._allowance = 0.0
        self._branches: Callable[[Outcomes], Branches]
        self._basis: tuple[Plan, Costs] | None = None

    def prepare(self, plan: Plan, costs: Costs, feature_cost: float, in_use: bool) -> None:
        """Follow the present plan and prices. `in_use` says whether its proposals are taken."""
        self._own_cost, self._in_use = feature_cost + _SECONDS * costs.second, in_use
        if self._basis != (plan, costs):
            self._basis = plan, costs
            self._branches = lru_cache(256)(partial(Branches, self._formula, plan, costs))
            self.predictor.choose_checks(costs)

    def wants(self, item: Item, would_stop: Callable[[Item], bool]) -> bool:
        """Whether to get an item's features now, where it stands."""
        if item in self._visits:
            return self._visits[item].prediction is None and self._visits[item].weight > 0
        branches = self._branches(item.outcomes)
        if not (branches.may_stop and (branches.next_is_expensive or would_stop(item))):
            return False
        rates = {check: self.predictor.rate(check) for check in branches.checks}
        share = self._share_to_see(branches.propose(rates).saving)
        self._allowance += share
        wanted = self._allowance >= 1
        self._allowance -= wanted
        self._visits[item] = _Visit(1 / share if wanted else 0.0)
        return wanted

    def see(self, item: Item, features: Features | None) -> None:
        """Take an item's features, or None if they could not be had."""
        visit = self._visits[item]
        if features is None:
            visit.weight = 0.0
        else:
            start = perf_counter()
            visit.prediction = self.predictor.start(features, item.outcomes)
            self.seconds += perf_counter() - start

    def consider(self, item: Item) -> None:
        """Work out the proposal for an item where it now stands."""
        visit, outcomes = self._visits.get(item), item.outcomes
        if visit is None or visit.prediction is None or visit.outcomes == outcomes:
            return
        start, branches = perf_counter(), self._branches(outcomes)
        is_first, visit.outcomes, visit.proposal = visit.outcomes is None, outcomes, None
        if branches.may_stop and (branches.next_is_expensive or is_first):
            chance = partial(self.predictor.chance, visit.prediction)
            answer, risk, saving = branches.propose({at: chance(at) for at in branches.checks})
            # Few labels cannot show that a risk is tiny, and one catch at a low rate costs a lot.
            visit.proposal = proposal = Proposal(
                answer, risk + _UNSEEN / (self._labels + 1), saving
            )
            if visit.best is None or proposal.risk * visit.best.saving < visit.best.risk * saving:
                visit.best = proposal
        self.seconds += perf_counter() - start

    def options(self, strategy: Strategy, costs: Costs) -> Sequence[Option]:
        """One option: to go on as it has on the recent items."""
        recent = np.array(self._recent).reshape(-1, 4)[-max(self._items // 4, 256) :]
        proposals = recent[recent[:, 3] > 0]
        if len(proposals) < _FEWEST_ITEMS:
            return []
        proposals[:, 3] /= len(recent)
        overhead = self._own_cost * proposals[:, 3].sum()
        return [_StandInOption(proposals, overhead, self.predictor.modelled)]

    def propose(self, option: Option, item: Item) -> Proposal | None:
        visit = self._visits.get(item)
        return visit.proposal if visit else None

    def observe(self, item: Item, weight: float) -> None:
        start, visit = perf_counter(), self._visits.pop(item, None)
        self._items += 1
        self._recent.append((*visit.best, visit.weight) if visit and visit.best else (0, 0, 0, 0))
        prediction = visit.prediction if visit else None
        self._labels += bool(prediction and weight)
        self.predictor.learn(prediction, item.outcomes, weight)
        self.seconds += perf_counter() - start

    def forget(self, item: Item) -> None:
        self._visits.pop(item, None)

    def absorb(self, saved: SavedStandIn, valid: Collection[str], share: float) -> None:
        self.predictor.absorb(saved, valid, share)
        self._labels += int(
            share * max((sum(each.labels) for each in saved.models.values()), default=0)
        )

    def _share_to_see(self, saving: float) -> float:
        """Of the items with so much left to pay, the share whose features are worth getting."""
        if saving <= self._own_cost:
            return 0.0
        if self._in_use or not self._own_cost:
            return 1.0
        spending = _IDLE_SPENDING + _TRIAL_ITEMS / (self._items + _TRIAL_ITEMS) / 8
        return min(spending * saving / self._own_cost, 1.0)
