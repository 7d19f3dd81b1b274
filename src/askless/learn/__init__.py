"""Learners that work from labels or feedback. Each loads, with what it needs, on first use."""

from typing import TYPE_CHECKING, Any

from askless.errors import require

if TYPE_CHECKING:
    from askless.learn.clause.learner import ClauseLearner as ClauseLearner
    from askless.learn.clause.learner import Prediction as Prediction
    from askless.learn.dnf.estimator import ThreeTermDNF as ThreeTermDNF
    from askless.learn.halfspace.bound import norm_bound as norm_bound
    from askless.learn.halfspace.estimator import FuzzyHalfspace as FuzzyHalfspace
    from askless.learn.routing.router import Choice as Choice
    from askless.learn.routing.router import Router as Router
    from askless.learn.rules.classifier import RuleClassifier as RuleClassifier
    from askless.learn.rules.scoring import neg_cost as neg_cost
    from askless.learn.tradeoffs.measuring import tradeoff as tradeoff

_MODULES = {
    "Choice": "routing.router",
    "ClauseLearner": "clause.learner",
    "FuzzyHalfspace": "halfspace.estimator",
    "Prediction": "clause.learner",
    "Router": "routing.router",
    "RuleClassifier": "rules.classifier",
    "ThreeTermDNF": "dnf.estimator",
    "neg_cost": "rules.scoring",
    "norm_bound": "halfspace.bound",
    "tradeoff": "tradeoffs.measuring",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(require(f"{__name__}.{_MODULES[name]}", "learn"), name)


def __dir__() -> list[str]:
    return __all__
