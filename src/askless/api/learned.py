"""A learned rule, from its data to a `Rule`. Nothing here needs the learner."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from msgspec.structs import replace

from askless.api.rule import Rule
from askless.errors import InputError, suggest
from askless.files.categories import Categories, ExactCategories
from askless.files.features import as_number, category_of
from askless.files.rules import NEWEST, SavedRule
from askless.files.saved import read_saved
from askless.logic.formula import Formula
from askless.logic.parsing import parse
from askless.planning.costs import Costs
from askless.planning.plans import written
from askless.runtime.checks import Check, Resource
from askless.runtime.thresholds import Column, Threshold, Value, shared_fee
from askless.stats.encoding import decode_patterns
from askless.strategies.strategy import Strategy


def load_rule(path: str | os.PathLike[str], positive: object = None) -> Rule:
    """Read a rule that `askless learn` or `RuleClassifier.save` wrote. No code in it is run.

    Args:
        path: The rule's .json file.
        positive: One of several classes. The rule is then true for just the rows that the
            classifier gives that class. By default it is true for the file's `true_for`.

    Returns:
        A `Rule` over mappings from column to value, as in `load_rule("rule.json")({"age": 80})`.
    """
    saved = read_saved(Path(path), SavedRule, NEWEST)
    if positive is not None:
        saved = replace(saved, rule=_rule_for(str(positive), saved, path))
    try:
        return build_rule(saved)
    except InputError as error:
        raise InputError(f"{path}: in the rule, {error}") from None


def true_for(path: Path) -> str:
    """What a true answer from the rule in this file stands for."""
    return read_saved(path, SavedRule, NEWEST).true_for


def build_rule(saved: SavedRule) -> Rule:
    """A rule over mappings. It keeps the written order, because the learner priced that one."""
    resources: dict[str, Resource] = {}
    graph = {name: resource.needs for name, resource in saved.resources.items()}
    for name in TopologicalSorter(graph).static_order():
        each = saved.resources[name]
        read = shared_fee if each.kind == "fee" else Column(name, _converter(name, saved))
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
    return Rule(parse(saved.rule, checks), strategy=_WrittenOrder(saved))


@dataclass(frozen=True)
class _WrittenOrder:
    """The written order, together with the outcomes of the rows that it was learned from."""

    saved: SavedRule
    name: str = "written"

    def start(self, formula: Formula, costs: Costs, seed: int | None) -> Strategy:
        saved, checks = self.saved, len(formula.checks)
        seen = decode_patterns(saved.patterns, [*saved.checks], formula.index, checks)
        return Strategy(written(formula), seen)


def _converter(column: str, saved: SavedRule) -> Callable[[object], Value]:
    resource = saved.resources[column]
    if resource.kind == "number":
        return as_number
    if resource.categories is not None:
        return Categories(column, resource.categories)
    tested = (each.value for each in saved.checks.values() if each.column == column)
    return ExactCategories(column, (each for each in tested if isinstance(each, str)))


def _rule_for(label: str, saved: SavedRule, path: object) -> str:
    """Rule text that is true where every split sends a row toward this class."""
    if not saved.splits:
        raise InputError(f"{path} has one rule, which is true for {saved.true_for}. Name no class.")
    classes = saved.splits[0].if_true + saved.splits[0].if_false
    if label not in classes:
        label = next((each for each in classes if category_of(each) == category_of(label)), label)
    if label not in classes:
        raise InputError(f'{path} has no class "{label}". {suggest(label, classes)}')
    return " and ".join(
        f"({each.rule})" if label in each.if_true else f"not ({each.rule})"
        for each in saved.splits
        if label in each.if_true + each.if_false
    )
