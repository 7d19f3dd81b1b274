"""Learners that find the rule from labels. Each loads, with what it needs, on first use."""

from typing import TYPE_CHECKING, Any

from askless.errors import require

if TYPE_CHECKING:
    from askless.learn.classifier import RuleClassifier as RuleClassifier
    from askless.learn.clause.learner import ClauseLearner as ClauseLearner
    from askless.learn.clause.learner import Prediction as Prediction
    from askless.learn.dnf.estimator import ThreeTermDNF as ThreeTermDNF

_MODULES = {
    "ClauseLearner": "clause.learner",
    "Prediction": "clause.learner",
    "RuleClassifier": "classifier",
    "ThreeTermDNF": "dnf.estimator",
}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(require(f"{__name__}.{_MODULES[name]}", "learn"), name)


def __dir__() -> list[str]:
    return __all__
