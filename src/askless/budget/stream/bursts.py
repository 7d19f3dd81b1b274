"""Corrects a proposer's risks by how it has really fared, soon and long after a mistake.

Real streams come file by file, so mistakes cluster. Where they do, this learns to hold back after
one and to be bolder in a calm. Where they do not, its factors stay near 1.
"""

import numpy as np

from askless.stats.sample import Floats

_GROUPS = 6  # of the time since the last mistake, each four times as long as the one before
_PRIOR_MISTAKES = 4.0
_MEMORY = 400.0  # mistakes


class BurstModel:
    def __init__(self) -> None:
        self.group = _GROUPS - 1
        """How long ago the last mistake was. Keep it with a proposal, for `observe`."""
        self.factor = 1.0
        """What to multiply the next proposal's risk by."""
        self._since_mistake = 4**_GROUPS
        self._mistakes = [0.0] * _GROUPS
        self._expected = [0.0] * _GROUPS
        self._proposals = [0.0] * _GROUPS

    def observe(self, group: int, risk: float, wrong: bool | None) -> None:
        """Take a proposal's uncorrected risk, and whether it was wrong, if that was found out."""
        self._proposals[group] += 1
        if wrong is None:
            return
        self._expected[group] += risk
        self._mistakes[group] += wrong
        self._since_mistake = 0 if wrong else self._since_mistake + 1
        if wrong and sum(self._mistakes) > _MEMORY:
            for counts in (self._mistakes, self._expected, self._proposals):
                counts[:] = [0.9 * count for count in counts]
        self.group = min(self._since_mistake.bit_length() // 2, _GROUPS - 1)
        self.factor = self._factor(self.group)

    def multipliers(self) -> Floats | None:
        """Rows of a factor and the share of proposals that it applies to."""
        if not (total := sum(self._proposals)):
            return None
        return np.array(
            [(self._factor(at), each / total) for at, each in enumerate(self._proposals)]
        )

    def _factor(self, group: int) -> float:
        return (self._mistakes[group] + _PRIOR_MISTAKES) / (self._expected[group] + _PRIOR_MISTAKES)
