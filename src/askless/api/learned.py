"""A learned rule, from its data to a `Rule`. Nothing here needs the learner."""

import os
from graphlib import TopologicalSorter
from pathlib import Path

from askless.api.rule import Rule
from askless.errors import InputError
from askless.files.features import as_category, as_number
from askless.files.rules import SavedRule
from askless.files.saved import read_saved
from askless.logic.parsing import parse
from askless.runtime.checks import Check, Resource
from askless.runtime.thresholds import Column, Threshold, shared_fee

_CONVERTERS = {"number": as_number, "category": as_category}


def load_rule(path: str | os.PathLike[str]) -> Rule:
    """Read a rule that `askless learn` or `RuleClassifier.save` wrote. No code in it is run.

    Args:
        path: The rule's .json file.

    Returns:
        A `Rule` over mappings from column to value, as in `load_rule("rule.json")({"age": 80})`.
    """
    saved = read_saved(Path(path), SavedRule)
    try:
        return build_rule(saved)
    except InputError as error:
        raise InputError(f"{path}: in the rule, {error}") from None


def build_rule(saved: SavedRule) -> Rule:
    """A rule over mappings. It keeps the written order, because the learner priced that one."""
    resources: dict[str, Resource] = {}
    graph = {name: resource.needs for name, resource in saved.resources.items()}
    for name in TopologicalSorter(graph).static_order():
        each = saved.resources[name]
        read = shared_fee if each.kind == "fee" else Column(name, _CONVERTERS[each.kind])
        needs = [resources[need] for need in each.needs]
        resources[name] = Resource(read, name=name, cost=each.cost, needs=needs)
    checks = [
        Check(
            Threshold(each.column, each.test, each.value),
            name=name,
            cost=0,
            needs=[resources[each.column]],
        )
        for name, each in saved.checks.items()
    ]
    return Rule(parse(saved.rule, checks), strategy="written")
