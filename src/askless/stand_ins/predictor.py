"""Predicts each check's outcome on an item: by a model if it is expensive, or else by its rate."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from askless.logic.formula import Formula
from askless.logic.outcomes import TRUE, Outcomes, members
from askless.planning.costs import Costs
from askless.stand_ins.encoding import EncodedItem, Encoder
from askless.stand_ins.features import Features
from askless.stand_ins.hashing import slot
from askless.stand_ins.model import CheckModel
from askless.stand_ins.saved import SavedClassifier, SavedStandIn
from askless.stats.rates import OutcomeRates
from askless.stats.sample import Floats

_MAX_MODELS = 12
_MAX_OUTCOMES = 32  # that a model is told of
_WORTH_A_MODEL = 0.02  # of the cost of the most expensive check


def worth_modelling(costs: Costs, checks: int) -> list[int]:
    """The most expensive checks."""
    prices = [costs.alone(check) for check in range(checks)]
    dearest = sorted(range(checks), key=prices.__getitem__, reverse=True)[:_MAX_MODELS]
    return [check for check in dearest if prices[check] > _WORTH_A_MODEL * max(prices)]


@dataclass(eq=False, slots=True)
class Prediction:
    """One item, and what the models made of it before any of its answers were bought."""

    item: EncodedItem
    scores: dict[int, Floats] = field(default_factory=dict)


class Predictor:
    def __init__(self, formula: Formula) -> None:
        self.modelled = 0
        """A mask of the checks that have models."""
        self._formula = formula
        self._encoder = Encoder()
        self._models: dict[int, CheckModel] = {}
        self._classifiers: dict[str, SavedClassifier] = {}
        """Only a whole table uses or trains one."""
        self.rate = OutcomeRates(len(formula.checks))

    def choose_checks(self, costs: Costs) -> None:
        """Model the most expensive checks. A model is kept once it has been made."""
        for check in worth_modelling(costs, len(self._formula.checks)):
            self._model(check)

    def start(self, features: Features, outcomes: Outcomes) -> Prediction:
        """Take an item in, together with what the checks without models have shown."""
        shown = islice(members(outcomes.asked & ~self.modelled), _MAX_OUTCOMES)
        slots = [slot(self._formula.names[check], outcomes.of(check)) for check in shown]
        return Prediction(self._encoder.encode(features, slots))

    def chance(self, prediction: Prediction, check: int) -> float:
        """The chance that a check is true."""
        if (model := self._models.get(check)) is None:
            return self.rate(check)
        return float(model.chances(self._scores(prediction, check)))

    def learn(self, prediction: Prediction | None, outcomes: Outcomes, weight: float) -> None:
        """Learn from the outcomes that were really seen. A guess is never among them."""
        self.rate.add(outcomes)
        for check in members((outcomes.true | outcomes.false) & self.modelled):
            if prediction:
                model, outcome = self._models[check], outcomes.of(check) == TRUE
                model.learn(prediction.item, self._scores(prediction, check), outcome, weight)

    def save(self) -> SavedStandIn:
        models = {self._formula.names[check]: each.save() for check, each in self._models.items()}
        return SavedStandIn(self._encoder.save(), models, dict(self._classifiers))

    def absorb(self, saved: SavedStandIn, valid: Collection[str], share: float) -> None:
        """Take in a copy's models of the `valid` checks, of whose labels a `share` are new."""
        self._encoder.absorb(saved.scales)
        for name in saved.classifiers.keys() & set(valid):
            both = saved.classifiers[name], self._classifiers.get(name)
            self._classifiers[name] = max(filter(None, both), key=lambda each: each.learned)
        for name, check in self._formula.index.items():
            if name in valid and name in saved.models and (model := self._model(check)):
                model.absorb(saved.models[name], share)

    def forget(self) -> None:
        self._encoder, self._classifiers = Encoder(), {}
        self._models = {check: CheckModel() for check in self._models}

    def _model(self, check: int) -> CheckModel | None:
        if check not in self._models and len(self._models) < _MAX_MODELS:
            self._models[check] = CheckModel()
            self.modelled |= 1 << check
        return self._models.get(check)

    def _scores(self, prediction: Prediction, check: int) -> Floats:
        if check not in prediction.scores:
            prediction.scores[check] = self._models[check].scores(prediction.item)
        return prediction.scores[check]
