"""Notices when the stream stops looking like the model of it."""

import math
from collections import Counter

from askless.logic.outcomes import Outcomes
from askless.stats.evidence import Counts, tabulate
from askless.stats.mixture import Mixture

_ALARM = 12.0  # a log likelihood ratio that chance reaches about once in e**12 looks
_TOLERANCE = 1.5  # smaller changes are left to gradual forgetting
_MOST_PATTERNS = 4096


class DriftDetector:
    """A plan's patterns partition the items, so any change makes one of them more common."""

    def __init__(self, model: Mixture, checks: int, evidence: float) -> None:
        self._model = model
        self._checks = checks
        self._doubt = 1 / (1 + evidence)
        self._limits: dict[Outcomes, float] = {}
        self._seen: Counter[Outcomes] = Counter()
        self._items = 0

    def surprised_by(self, counts: Counts) -> bool:
        """Whether these items, alone or with all since the model was fitted, show a change."""
        if len(self._limits) > _MOST_PATTERNS:
            self._limits, self._seen, self._items = {}, Counter(), 0
        if new := [pattern for pattern in counts if pattern not in self._limits]:
            chances = self._model.probability(tabulate(new, self._checks))
            self._limits.update(
                zip(new, (_TOLERANCE * chances + self._doubt).tolist(), strict=True)
            )
        items = sum(counts.values())
        self._seen.update(counts)
        self._items += items
        return any(
            _excess(count, items, self._limits[pattern]) > _ALARM
            or _excess(self._seen[pattern], self._items, self._limits[pattern]) > _ALARM
            for pattern, count in counts.items()
        )


def _excess(count: int, items: int, chance: float) -> float:
    """The log likelihood ratio for a rate above `chance`."""
    rate = count / items
    if rate <= chance:
        return 0.0
    rest = (items - count) * math.log((1 - rate) / (1 - chance)) if count < items else 0.0
    return count * math.log(rate / chance) + rest
