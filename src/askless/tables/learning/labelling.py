"""Proposes labels from a classifier that is fitted afresh to all that has been bought."""

from collections import Counter
from dataclasses import replace

import numpy as np

from askless.budget.guarantee.table_limits import Integers
from askless.stand_ins.classifier import Choices, Classifier
from askless.stand_ins.encoding import Encoded, Encoder
from askless.stand_ins.saved import SavedStandIn
from askless.stand_ins.table_model import Corpus
from askless.tables.buying import Buyer
from askless.tables.table import Status

_SHARPNESS = 4.0  # of the softmax that shares a risk among the other labels
_CHUNK = 8192  # rows, each with a score for every label


class LabelProposer:
    """Without features it proposes the commonest label."""

    def __init__(self, buyer: Buyer, earlier: SavedStandIn | None) -> None:
        self._buyer, self._question = buyer, buyer.question
        self._name, self.encoder = buyer.engine.program.names[0], Encoder()
        self._earlier = Classifier()
        if earlier and (saved := earlier.classifiers.get(self._name)):
            self.encoder.absorb(earlier.scales)
            self._earlier = Classifier.load(saved)
        self._classifier = self._earlier
        self.counts: Counter[int] = Counter()

    @property
    def earlier_labels(self) -> float:
        return self._earlier.learned

    @property
    def noise(self) -> float:
        return self._classifier.calibration.noise

    def forget_earlier(self) -> None:
        self._earlier = Classifier(calibration=self._earlier.calibration)

    def test(self, rows: Integers, encoded: Encoded | None) -> None:
        exact = self._buyer.table.exact_answers(rows)
        self.counts.update(exact[exact >= 0].tolist())
        if encoded and self._classifier.labels and (exact >= 0).any():
            choices = self._classifier.choose(encoded.part(exact >= 0))
            wrong = self._question.limits.differ(self._numbers()[choices.best], exact[exact >= 0])
            self._classifier.calibrate(choices, ~wrong)

    def fit(self, rows: Integers, encoded: Encoded, corpus: Corpus) -> None:
        exact, question = self._buyer.table.exact_answers(rows), self._question
        if labels := [*map(question.meaning, exact[exact >= 0].tolist())]:
            own = Classifier.fitted(encoded.part(exact >= 0), labels, corpus, question.tolerance)
            own = replace(own, calibration=self._earlier.calibration)
            self._classifier = self._earlier.blended(own) if self._earlier.labels else own

    def propose(self, rows: Integers, encoded: Encoded | None) -> None:
        table, stops = self._buyer.table, self._buyer.stops
        stops.reprice()
        places = np.flatnonzero(table.status[rows] == Status.OPEN)
        table.savings[rows[places]] = stops.dearest
        if not (encoded and self._classifier.labels):
            self._propose_commonest(rows[places])
            return
        for chunk in np.array_split(places, len(places) // _CHUNK + 1):
            choices, own = self._classifier.choose(encoded.part(chunk)), rows[chunk]
            table.answers[own] = self._numbers()[choices.best]
            table.risks[own] = 1 - self._classifier.chances(choices)
            for column, answer in enumerate(table.watched):
                others = table.risks[own] * self._share_of_others(choices, answer)
                is_proposed = table.answers[own] == answer
                table.chances[own, column] = np.where(is_proposed, 1 - table.risks[own], others)

    def save(self) -> SavedStandIn:
        classifiers = {self._name: self._classifier.save()} if self._classifier.labels else {}
        return SavedStandIn(self.encoder.save(), {}, classifiers)

    def _numbers(self) -> Integers:
        return np.array([*map(self._question.number, self._classifier.labels)])

    def _share_of_others(self, choices: Choices, answer: int) -> np.ndarray:
        """One label's share of the chance that the best is wrong. One not yet seen is typical."""
        weights = np.exp(_SHARPNESS * np.clip(choices.scores, -3, 3))
        weights[np.arange(len(weights)), choices.best] = 0
        own = weights[:, self._numbers() == answer]
        return np.ravel(
            (own if own.size else np.exp(-_SHARPNESS))
            / (weights.sum(axis=1, keepdims=True) + np.exp(-_SHARPNESS))
        )

    def _propose_commonest(self, rows: Integers) -> None:
        table = self._buyer.table
        answers, counts = np.array(sorted((self.counts or {0: 0}).items()), np.int64).T
        best, seen = answers[len(counts) - 1 - counts[::-1].argmax()], counts.sum()
        wrong = counts @ self._question.limits.differ(np.full(len(answers), best), answers)
        table.answers[rows], table.risks[rows] = best, (wrong + 0.5) / (seen + 1) if best else 1
        table.chances[rows] = [(self.counts[each] + 0.5) / (seen + 1) for each in table.watched]
