"""Learn a rule for each split in turn, and write the rules down as data."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from askless.files.rules import NEWEST, SavedCheck, SavedResource, SavedRule
from askless.learn.rules.candidates import Candidates, Floats, Indices, Values
from askless.learn.rules.columns import categories_in
from askless.learn.rules.objective import Objective
from askless.learn.rules.prices import Prices
from askless.learn.rules.splits import Route, Split
from askless.learn.rules.trees import Junction, RuleTree
from askless.logic.expression import Atom, Expression, all_of, any_of
from askless.runtime.thresholds import Threshold


class Fitting:
    """The training rows, and the thresholds that the rules so far have used."""

    def __init__(
        self,
        table: dict[str, Values],
        labels: Indices,
        prices: Prices,
        mistakes: Floats,
        simplicity: float,
        search: Callable[[Objective], RuleTree],
    ) -> None:
        self._table, self._labels, self._prices = table, labels, prices
        self._mistakes, self._simplicity, self._search = mistakes, simplicity, search
        self.used: dict[str, Threshold] = {}

    def learn(self, split: Split, routes: Sequence[Route]) -> Split:
        """Learn from the rows that reach it and can still be put right. What they paid is free."""
        among = split.among
        reached = np.array([route.possible == among for route in routes])
        rows = np.flatnonzero(reached & np.isin(self._labels, among))
        truths = np.isin(self._labels[rows], split.if_true)
        if truths.all() or not truths.any():
            return split.toward(split.if_true[0] if truths.all() else split.if_false[0])
        candidates = Candidates({name: values[rows] for name, values in self._table.items()})
        yes, no = split.if_true[0], split.if_false[0]
        error_costs = float(self._mistakes[no, yes]), float(self._mistakes[yes, no])
        paid = [routes[row].paid for row in rows.tolist()]
        objective = Objective(candidates, truths, self._prices, error_costs, self._simplicity, paid)
        return split._replace(rule=str(self._express(self._search(objective), candidates)))

    def as_data(self) -> SavedRule:
        """The checks and the resources, with the rule's text and its classes left blank."""
        columns = dict.fromkeys(each.column for each in self.used.values())
        resources = {
            name: self._resource(name, self._table[name] if name in columns else None)
            for name in self._prices.with_needs(columns)
        }
        checks = {name: msgspec.convert(vars(each), SavedCheck) for name, each in self.used.items()}
        return SavedRule(NEWEST, "", "", checks, resources)

    def _resource(self, name: str, values: Values | None) -> SavedResource:
        cost, needs = self._prices.of[name]
        if values is not None and values.dtype == object:
            return SavedResource("category", cost, needs, categories_in(values))
        return SavedResource("fee" if values is None else "number", cost, needs)

    def _express(self, tree: RuleTree, candidates: Candidates) -> Expression:
        if isinstance(tree, Junction):
            parts = (self._express(part, candidates) for part in tree.parts)
            return (any_of if tree.is_or else all_of)(parts)
        assert tree is not None
        threshold = candidates.thresholds[max(tree, ~tree)]
        self.used[str(threshold)] = threshold
        return Atom(str(threshold)) if tree >= 0 else ~Atom(str(threshold))
