"""A Bernoulli mixture model that imputes the outcomes that were never asked for.

Short-circuiting hides a check's outcome only because of outcomes that were seen, so the blanks
are missing at random and the likelihood may ignore them. Checks are independent within each
component, and the mixture of components can express any correlation that the rows show.
Where they show nothing, a check is assumed to behave as it does wherever it was asked.
"""

import numpy as np
from numpy.typing import NDArray

from askless.logic.outcomes import FALSE, MAYBE, TRUE, UNASKED
from askless.stats.evidence import apportion
from askless.stats.sample import Floats, Sample, Table

_COMPONENTS = 16
_EM_ITERATIONS = 6
_PRIOR_ITEMS = 1.0  # the weight of a check's prior rate, in items
_POOLING = 2.0  # the weight of a check's overall rate in each component, in items


class Mixture:
    """A model fitted to partly observed rows by expectation maximisation."""

    def __init__(self, table: Table, weights: Floats, prior: Floats | float = 0.5) -> None:
        self._table, self._weights = table, weights
        true, false = _indicator(table == TRUE), _indicator(table == FALSE)
        asked = weights @ (table != UNASKED)
        trues, falses = weights @ true, weights @ false
        self.rates: Floats = (trues + _PRIOR_ITEMS * prior) / (trues + falses + _PRIOR_ITEMS)
        """Each check's share of true among its true and false outcomes."""
        self._undecided = np.maximum(asked - trues - falses, 0) / (asked + _PRIOR_ITEMS)

        # Each common pattern seeds a component, and the rare ones share the last.
        ranks = np.argsort(np.argsort(-weights, kind="stable"))
        self._membership = np.eye(min(len(weights), _COMPONENTS))[
            np.minimum(ranks, _COMPONENTS - 1)
        ]
        for _ in range(_EM_ITERATIONS):
            members = self._membership.T * weights
            self._mixing_weights = (members.sum(axis=1) + 1e-9) / weights.sum()
            self._trues = members @ true + _POOLING * self.rates
            self._falses = members @ false + _POOLING * (1 - self.rates)
            joint = self._log_joint(true, false)
            odds = np.exp(joint - joint.max(axis=1, keepdims=True))
            self._membership = odds / odds.sum(axis=1, keepdims=True)

    def probability(self, table: Table) -> Floats:
        """For each row, the chance that its asked checks give the outcomes that it shows."""
        joint = self._log_joint(_indicator(table == TRUE), _indicator(table == FALSE))
        undecided = np.maximum(self._undecided, 1e-6)
        factors = np.where((table == TRUE) | (table == FALSE), 1 - undecided, undecided)
        result: Floats = np.exp(joint).sum(axis=1) * factors.prod(axis=1, where=table != UNASKED)
        return result

    def sample(self, size: int, random: "np.random.Generator", *, thompson: bool = False) -> Sample:
        """Complete rows. With `thompson`, rates are drawn from their posterior."""
        return Sample.of(self.complete(size, random, thompson=thompson))

    def complete(
        self, size: int, random: "np.random.Generator", *, thompson: bool = False
    ) -> Table:
        """The fitted rows in their proportions, with every blank drawn from the model."""
        trues, falses = self._trues, self._falses
        # The uniform prior matters: a check that is asked late may have been false wherever it was
        # seen, and must still have a chance of being true elsewhere.
        rates = random.beta(trues + 1, falses + 1) if thompson else trues / (trues + falses)
        draws = apportion((self._membership * self._weights[:, None]).ravel(), size)
        rows, components = np.divmod(np.repeat(np.arange(len(draws)), draws), len(rates))
        table = self._table[rows]
        uniform = random.random(table.shape, np.float32)
        drawn = (uniform < rates.astype(np.float32)[components]).view(np.uint8) * np.uint8(TRUE)
        if self._undecided.max(initial=0) > 1e-9:
            drawn[random.random(table.shape, np.float32) < self._undecided] = MAYBE
        return np.where(table == UNASKED, drawn, table)

    def _log_joint(self, true: Floats, false: Floats) -> Floats:
        """The log probability of each row together with each component."""
        asked = self._trues + self._falses
        conditional = true @ np.log(self._trues / asked).T + false @ np.log(self._falses / asked).T
        joint: Floats = conditional + np.log(self._mixing_weights)
        return joint


def _indicator(matrix: NDArray[np.bool_]) -> Floats:
    return matrix.astype(np.float64)
