"""The learners that `tradeoff` knows by name, and how any learner is named and checked."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sklearn.base import is_regressor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from askless.errors import InputError
from askless.learn.dnf.estimator import ThreeTermDNF
from askless.learn.halfspace.estimator import FuzzyHalfspace
from askless.learn.routing.router import Router
from askless.learn.rules.classifier import RuleClassifier
from askless.options import one_of

Learners = Mapping[str, Any] | Iterable[Any]

# Each takes the labels' values, which are a router's actions.
NAMED: dict[str, Callable[[list[Any]], Any]] = {
    "logistic": lambda _: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "tree": lambda _: DecisionTreeClassifier(),
    "boosting": lambda _: HistGradientBoostingClassifier(),
    "forest": lambda _: RandomForestClassifier(),
    "svc": lambda _: make_pipeline(StandardScaler(), SVC()),
    "rule": lambda _: RuleClassifier(),
    "halfspace": lambda _: FuzzyHalfspace(),
    "nystrom": lambda _: FuzzyHalfspace("nystrom"),
    "covering": lambda _: FuzzyHalfspace("covering"),
    "dnf-exact": lambda _: ThreeTermDNF("exact"),
    "dnf-cnf": lambda _: ThreeTermDNF("cnf"),
    "dnf-halfspace": lambda _: ThreeTermDNF("halfspace"),
    "router": lambda classes: Router(classes, seed=0),
    "banditron": lambda classes: Router(classes, method="banditron", seed=0),
    "halving": lambda classes: Router(classes, method="halving", seed=0),
}


def resolve(learners: Learners | None, classes: list[Any]) -> dict[str, Any]:
    """Each learner under a name of its own."""
    if learners is None:
        learners = ["logistic", "tree", "boosting", "halfspace" if len(classes) == 2 else "svc"]
    if isinstance(learners, str | Router) or hasattr(learners, "fit"):
        learners = [learners]
    if not isinstance(learners, Mapping):
        learners = _by_name(learners)
    if not learners:
        raise InputError("There are no learners to measure. Give at least one.")
    return {str(name): _validated(learner, classes) for name, learner in learners.items()}


def _by_name(learners: Iterable[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for learner in learners:
        last = learner[-1] if isinstance(learner, Pipeline) else learner
        name = last if isinstance(last, str) else type(last).__name__
        named[f"{name} {len(named) + 1}" if name in named else name] = learner
    return named


def _validated(learner: Any, classes: list[Any]) -> Any:
    if isinstance(learner, str):
        return NAMED[one_of(learner, "learner", NAMED)](classes)
    if isinstance(learner, Router):
        return learner
    estimator = all(hasattr(learner, name) for name in ("fit", "predict", "get_params"))
    if not estimator or isinstance(learner, type) or is_regressor(learner):
        raise InputError(
            f"{learner!r} is not a classifier. Give an instance, such as LogisticRegression(), "
            "a Router or a name."
        )
    return learner
