"""Detect drift: a stream of outcomes that no longer fits its model."""

import math
from collections import Counter

from askless.logic.outcomes import Outcomes
from askless.stats.evidence import Counts, tabulate
from askless.stats.mixture import Mixture

_THRESHOLD = 12.0  # a log likelihood ratio that chance reaches about once in e**12 tests
_TOLERANCE = 1.5  # smaller changes are left to gradual forgetting
_MAX_PATTERNS = 4096


class DriftDetector:
    """A plan's patterns partition the items, so any change makes one of them more common."""

    def __init__(self, model: Mixture, checks: int, evidence: float) -> None:
        self._model = model
        self._checks = checks
        self._margin = 1 / (1 + evidence)
        self._limits: dict[Outcomes, float] = {}
        self._seen: Counter[Outcomes] = Counter()
        self._items = 0

    def detects_change(self, counts: Counts) -> bool:
        """Whether these items, alone or with all since the model was fitted, show a change."""
        if len(self._limits) > _MAX_PATTERNS:
            self._limits, self._seen, self._items = {}, Counter(), 0
        if new := [pattern for pattern in counts if pattern not in self._limits]:
            probabilities = self._model.probability(tabulate(new, self._checks))
            self._limits.update(
                zip(new, (_TOLERANCE * probabilities + self._margin).tolist(), strict=True)
            )
        items = sum(counts.values())
        self._seen.update(counts)
        self._items += items
        return any(
            _log_likelihood_ratio(count, items, self._limits[pattern]) > _THRESHOLD
            or _log_likelihood_ratio(self._seen[pattern], self._items, self._limits[pattern])
            > _THRESHOLD
            for pattern, count in counts.items()
        )


def _log_likelihood_ratio(count: int, items: int, expected: float) -> float:
    """The log likelihood ratio for a rate above `expected`."""
    rate = count / items
    if rate <= expected:
        return 0.0
    rest = (items - count) * math.log((1 - rate) / (1 - expected)) if count < items else 0.0
    return count * math.log(rate / expected) + rest
