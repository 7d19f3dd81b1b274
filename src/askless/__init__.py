"""Same answers, fewer questions: evaluate a Boolean rule over costly checks at least cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askless.api.labeller import Labeller
from askless.api.learning import GreedyLearning, NaiveLearning
from askless.api.rule import Rule
from askless.errors import InputError, InputWarning, SpendingCapError
from askless.logic.expression import Expression, all_of, any_of, at_least
from askless.logic.outcomes import UNKNOWN, Unknown
from askless.logic.parsing import parse
from askless.reports.report import Report
from askless.runtime.alerts import FailureWarning, SpendingCapWarning
from askless.runtime.calls.invoke import charge
from askless.runtime.checks import Check, Resource, check, resource
from askless.runtime.decision import Decision
from askless.runtime.limit import Limit

if TYPE_CHECKING:
    from askless.api.learned import load_rule
    from askless.api.model import Model, load_model
    from askless.jobs.run import run
    from askless.offline.adversary import adversary
    from askless.offline.plan import plan
    from askless.offline.planned import Plan

# These bring the planners and the file readers, which running a rule does not need.
_ON_FIRST_USE = {
    "Model": "api.model",
    "load_model": "api.model",
    "Plan": "offline.planned",
    "adversary": "offline.adversary",
    "load_rule": "api.learned",
    "plan": "offline.plan",
    "run": "jobs.run",
}

__all__ = [
    "UNKNOWN",
    "Check",
    "Decision",
    "Expression",
    "FailureWarning",
    "GreedyLearning",
    "InputError",
    "InputWarning",
    "Labeller",
    "Limit",
    "Model",
    "NaiveLearning",
    "Plan",
    "Report",
    "Resource",
    "Rule",
    "SpendingCapError",
    "SpendingCapWarning",
    "Unknown",
    "adversary",
    "all_of",
    "any_of",
    "at_least",
    "charge",
    "check",
    "load_model",
    "load_rule",
    "parse",
    "plan",
    "resource",
    "run",
]


if not TYPE_CHECKING:  # A type checker would take any misspelled name for a real one.

    def __getattr__(name: str) -> Any:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"askless.{_ON_FIRST_USE[name]}"), name)


def __dir__() -> list[str]:
    return __all__
