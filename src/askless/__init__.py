"""Same answers, fewer questions: evaluate a Boolean rule over costly checks at least cost."""

from askless.api.adversary import adversary
from askless.api.learned import load_rule
from askless.api.learning import GreedyLearning, NaiveLearning
from askless.api.plan import plan
from askless.api.planned import Plan
from askless.api.rule import Rule
from askless.budget.governor import RareAnswerWarning
from askless.errors import InputError
from askless.logic.expression import Expression, all_of, any_of, at_least
from askless.logic.outcomes import UNKNOWN
from askless.logic.parsing import parse
from askless.reports.report import Report
from askless.runtime.billing import charge
from askless.runtime.checks import Check, Resource, check, resource
from askless.runtime.decision import Decision
from askless.runtime.limit import Limit

__all__ = [
    "UNKNOWN",
    "Check",
    "Decision",
    "Expression",
    "GreedyLearning",
    "InputError",
    "Limit",
    "NaiveLearning",
    "Plan",
    "RareAnswerWarning",
    "Report",
    "Resource",
    "Rule",
    "adversary",
    "all_of",
    "any_of",
    "at_least",
    "charge",
    "check",
    "load_rule",
    "parse",
    "plan",
    "resource",
]
