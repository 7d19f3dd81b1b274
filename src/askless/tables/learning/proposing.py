"""Proposes a rule's answers from a model of each expensive check, and the rates of the others."""

from collections import defaultdict
from functools import partial
from typing import Any, Protocol

import numpy as np

from askless.budget.guarantee.table_limits import Flags, Integers
from askless.logic.outcomes import FALSE, TRUE, members
from askless.stand_ins.encoding import Encoded, Encoder
from askless.stand_ins.model import Linear
from askless.stand_ins.saved import SavedStandIn
from askless.stand_ins.table_model import Corpus, TableModel
from askless.stats.sample import Floats
from askless.tables.buying import Buyer
from askless.tables.table import Status

_UNSEEN = 0.25  # mistakes. Few labels cannot show that a risk is tiny


class Proposer(Protocol):
    """Without features, the rows have no encoding."""

    encoder: Encoder
    counts: Any
    """How often each outcome has come, which is all that it knows without features."""

    @property
    def earlier_labels(self) -> float:
        """How many the model that it starts from had learned."""

    @property
    def noise(self) -> float:
        """The share of the answers that seem to be given at random."""

    def forget_earlier(self) -> None: ...

    def test(self, rows: Integers, encoded: Encoded | None) -> None:
        """Compare what was just bought with what it would have said."""

    def fit(self, rows: Integers, encoded: Encoded, corpus: Corpus) -> None: ...

    def propose(self, rows: Integers, encoded: Encoded | None) -> None:
        """Write to the table, for those of some rows that are open."""

    def save(self) -> SavedStandIn: ...


class RuleProposer:
    def __init__(self, buyer: Buyer, earlier: SavedStandIn | None) -> None:
        self._buyer, self._names = buyer, buyer.engine.program.formula.names
        self.encoder, self.earlier_labels = Encoder(), 0.0
        self._models: dict[int, TableModel] = {}
        self.counts = [[0.0, 0.0] for _ in self._names]
        self._counted: dict[int, int] = {}
        """For each row that is still open, the checks whose outcomes have been tested."""
        if earlier is None:
            return
        if earlier.labels:
            self.encoder.absorb(earlier.scales)
        for check in buyer.stops.modelled:
            saved = earlier.models.get(self._names[check])
            self._models[check] = TableModel(Linear.load(saved) if saved else Linear.empty())
            self.counts[check] = [*saved.labels] if saved else [0.0, 0.0]
            self.earlier_labels = max(self.earlier_labels, sum(self.counts[check]))

    @property
    def noise(self) -> float:
        return max((model.noise for model in self._models.values()), default=0.0)

    def forget_earlier(self) -> None:
        self.earlier_labels = 0.0
        for model in self._models.values():
            model.forget_earlier()

    def test(self, rows: Integers, encoded: Encoded | None) -> None:
        new: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        for place, row in enumerate(rows.tolist()):
            step = self._buyer.trails[row].step
            false, _, true, _ = step.outcomes
            for check in members((false | true) & ~self._counted.pop(row, 0)):
                new[check][place] = label = bool(true >> check & 1)
                self.counts[check][label] += 1
            if step.check is not None:
                self._counted[row] = false | true
        for check in new.keys() & self._models.keys():
            assert encoded is not None
            places, labels = np.array([*new[check]]), np.array([*new[check].values()])
            self._models[check].test(encoded.part(places), labels)

    def fit(self, rows: Integers, encoded: Encoded, corpus: Corpus) -> None:
        for check, model in self._models.items():
            is_labelled, labels = self._labels(rows, check)
            if is_labelled.any():
                part = encoded if is_labelled.all() else encoded.part(is_labelled)
                model.fit(part, labels[is_labelled], corpus)

    def propose(self, rows: Integers, encoded: Encoded | None) -> None:
        table, trails, stops = self._buyer.table, self._buyer.trails, self._buyer.stops
        stops.reprice()
        chances = {
            check: model.chances(encoded)
            for check, model in self._models.items()
            if encoded and min(self.counts[check])
        }

        def chance(places: Integers, check: int) -> Floats | float:
            false, true = self.counts[check]
            known = chances[check][places] if check in chances else true / max(false + true, 1)
            return (known * (false + true) + _UNSEEN) / (false + true + 2 * _UNSEEN)

        places = np.flatnonzero(table.status[rows] == Status.OPEN)
        places = places[trails.groups[rows[places]].argsort(kind="stable")]
        groups, starts = np.unique(trails.groups[rows[places]], return_index=True)
        for group, own in zip(groups.tolist(), np.split(places, starts[1:]), strict=False):
            branches, part = stops.branches(trails.outcomes[group]), rows[own]
            false, true, saving = branches.follow(partial(chance, own))
            table.answers[part], table.risks[part] = true > false, 1 - np.maximum(false, true)
            table.chances[part, 0], table.savings[part] = true, saving * branches.may_stop

    def save(self) -> SavedStandIn:
        models = {self._names[at]: model.linear().save() for at, model in self._models.items()}
        return SavedStandIn(self.encoder.save(), models)

    def _labels(self, rows: Integers, check: int) -> tuple[Flags, Flags]:
        """Which rows have an outcome of a check, and where it is true."""
        trails = self._buyer.trails
        groups, places = np.unique(trails.groups[rows], return_inverse=True)
        outcomes = np.array([trails.outcomes[group].of(check) for group in groups.tolist()])[places]
        return np.isin(outcomes, (FALSE, TRUE)), outcomes == TRUE
