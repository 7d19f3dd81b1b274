"""`NaiveLearning` and `GreedyLearning`: the paper's strategies, with their sample sizes."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

from askless.errors import InputError
from askless.logic.formula import Formula
from askless.options import whole
from askless.planning.costs import Costs
from askless.strategies.learning import (
    GreedyLearner,
    NaiveLearner,
    PrefixLearner,
    Sizes,
    paper_sizes,
)

_PRACTICAL = Sizes(samples=100, theta=1)


@dataclass(frozen=True, kw_only=True)
class _Learning:
    samples: int | None = None
    theta: float | None = None
    epsilon: float | None = None
    gamma: float | None = None
    delta: float | None = None

    _learner: ClassVar[type[PrefixLearner]]

    def __post_init__(self) -> None:
        for name, limit in {"epsilon": 1, "gamma": 0.5, "delta": 1, "theta": math.inf}.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < limit):
                raise InputError(f"{name} must be above 0 and below {limit}, not {value!r}.")
        if self.samples is not None:
            whole(self.samples, "samples")
        if self._proven and (self.samples or self.theta):
            raise InputError(
                "epsilon, gamma and delta determine samples and theta. Give only one of the sets."
            )
        samples, theta = self.sizes(checks=1)
        if theta > samples:
            raise InputError(f"No check can hit {theta} times in {samples} samples. Lower theta.")

    def sizes(self, checks: int) -> Sizes:
        """The samples and theta that it uses on a rule with so many checks."""
        if self._proven:
            return paper_sizes(checks, self.epsilon or 0.2, self.gamma or 0.1, self.delta or 0.05)
        return Sizes(self.samples or _PRACTICAL.samples, self.theta or _PRACTICAL.theta)

    def start(self, formula: Formula, costs: Costs, seed: int | None = None) -> PrefixLearner:
        return self._learner(formula, costs, self.sizes(len(formula.checks) or 1))

    @property
    def _proven(self) -> bool:
        return bool(self.epsilon or self.gamma or self.delta)


class NaiveLearning(_Learning):
    """A strategy that fixes an order check by check, asking all the rest to choose each one.

    Args:
        samples: The items behind each estimate, the paper's L. 100 by default.
        theta: The fewest hits that make an estimate more than zero. 1 by default.
        epsilon: The estimates' relative error. Giving this, `gamma` or `delta` selects the sizes
            of Theorem 4.1, and those left out are 0.2, 0.1 and 0.05.
        gamma: A check that settles under gamma/n of the items may be taken to settle none.
        delta: The chance that the guarantee fails.

    >>> from askless import Rule, check
    >>> Rule(check(bool), strategy=NaiveLearning(samples=50)).report().strategy
    'naive-learning'
    """

    name = "naive-learning"
    _learner = NaiveLearner


class GreedyLearning(_Learning):
    """A strategy that fixes an order check by check, trying the cheapest candidates first.

    It takes the options of `NaiveLearning`. Its guarantee is Theorem 4.2.
    """

    name = "greedy-learning"
    _learner = GreedyLearner
