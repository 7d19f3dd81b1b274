"""A table's limits, as allowances for some kinds of mistake. An answer here is an integer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from askless.budget.guarantee.terms import Budget, Counts
from askless.stats.sample import Floats

Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

UNKNOWN_ANSWER = -1
NO_ANSWER = -2


class Mistake(NamedTuple):
    """A kind of wrong shortcut: one that gave some answer, or that missed some answer."""

    given: int | None = None
    missed: int | None = None

    def may_befall(self, proposed: Integers) -> Flags:
        missed = NO_ANSWER if self.missed is None else self.missed
        flags: Flags = proposed != missed if self.given is None else proposed == self.given
        return flags


ANY = Mistake()
WRONGLY_FALSE, WRONGLY_TRUE = Mistake(given=0), Mistake(given=1)

Bounds = Mapping[Mistake, float]


class Tally(NamedTuple):
    """Some items' answers. The arrays have a count for each of the answers that are `watched`."""

    answers: float
    shortcuts: float
    given: Floats
    given_by_shortcut: Floats
    unknown: float = 0.0

    def plus(self, other: "Tally", times: float = 1.0) -> "Tally":
        pairs: Any = zip(self, other, strict=True)
        return Tally._make(own + times * more for own, more in pairs)


class Limits(Protocol):
    @property
    def confidence(self) -> float: ...

    @property
    def watched(self) -> Sequence[int]:
        """The answers on whose counts an allowance depends."""

    @property
    def kinds(self) -> Sequence[Mistake]:
        """All that are bounded and reported, with or without an allowance."""

    @property
    def withholdings(self) -> Sequence[Sequence[int]]:
        """Each way to go about it, as the answers that no shortcut would give."""

    def differ(self, proposed: Integers, exact: Integers) -> Flags: ...

    def allowances(self, tally: Tally, bounds: Bounds) -> Bounds: ...

    def loosened(self) -> "Limits | None":
        """What to suggest to a user who would pay less."""

    def choices(self) -> "list[Limits]":
        """Some others, to forecast."""


def forbidden(limits: Limits) -> list[int]:
    """The answers that no shortcut may give."""
    first, *others = map(set, limits.withholdings)
    return [*first.intersection(*others)]


def exceeded(limits: Limits, tally: Tally, bounds: Bounds) -> list[Mistake]:
    """The kinds of mistake whose bounds do not fit their allowances."""
    allowances = limits.allowances(tally, bounds).items()
    return [kind for kind, most in allowances if bounds.get(kind, bounds[ANY]) > max(most, 0)]


class RuleLimits:
    """False is 0 and true is 1."""

    watched = (1,)
    kinds = (ANY, WRONGLY_FALSE, WRONGLY_TRUE)

    def __init__(self, budget: Budget) -> None:
        self.budget, self.confidence, self._terms = budget, budget.confidence, budget.terms
        refused = [answer for answer in (0, 1) if not budget.permits(bool(answer))]
        self.withholdings: Sequence[Sequence[int]] = [refused] if refused else [(), (1,), (0,)]

    def __str__(self) -> str:
        limits = {name: getattr(self.budget, name) for name in _LIMITS}
        return ", ".join(f"{name}={limit:g}" for name, limit in limits.items() if limit is not None)

    def differ(self, proposed: Integers, exact: Integers) -> Flags:
        flags: Flags = proposed != exact
        return flags

    def allowances(self, tally: Tally, bounds: Bounds) -> Bounds:
        true, by_shortcut = float(tally.given[0]), float(tally.given_by_shortcut[0])
        sides = (WRONGLY_FALSE, tally.shortcuts - by_shortcut), (WRONGLY_TRUE, by_shortcut)
        # A term uses the count of some shortcuts only as a bound on the wrong ones.
        wrong = [
            min(count, bounds.get(kind, count), bounds.get(ANY, count)) for kind, count in sides
        ]
        counts = Counts(tally.answers, true, wrong, wrong[True], tally.unknown)
        return {KINDS[term.answers]: term.allowance(counts) for term in self._terms}

    def loosened(self) -> "RuleLimits | None":
        error, precision, recall = (getattr(self.budget, name) for name in _LIMITS)
        if error is None and not (precision and recall):
            both = precision or recall
            return RuleLimits(replace(self.budget, min_precision=both, min_recall=both))
        if max(error or 0, 1 - (precision or 1), 1 - (recall or 1)) >= _LOOSEST:
            return None
        precision, recall = (
            each and round(1 - _doubled(1 - each), 9) for each in (precision, recall)
        )
        return RuleLimits(Budget(error and _doubled(error), precision, recall, self.confidence))

    def choices(self) -> list[Limits]:
        return [RuleLimits(Budget(error, confidence=self.confidence)) for error in _USUAL_ERRORS]


@dataclass(frozen=True)
class LabelLimits:
    """No shortcut gives a label that has a recall, so all that have it are rightly so.

    Args:
        labels: What each answer stands for, so far.
    """

    max_error: float
    recalls: Mapping[int, float]
    confidence: float
    tolerance: float | None
    labels: Mapping[int, Any]

    def __str__(self) -> str:
        recalls = {self.labels[answer]: share for answer, share in self.recalls.items()}
        return f"max_error={self.max_error:g}" + f", min_recall={recalls}" * bool(recalls)

    @property
    def watched(self) -> Sequence[int]:
        return [*self.recalls]

    @property
    def kinds(self) -> Sequence[Mistake]:
        return [ANY, *(Mistake(missed=answer) for answer in self.recalls)]

    @property
    def withholdings(self) -> Sequence[Sequence[int]]:
        return [self.watched]

    def differ(self, proposed: Integers, exact: Integers) -> Flags:
        flags: Flags = proposed != exact
        if self.tolerance is not None:
            flags &= ~(abs(self._numbers(proposed) - self._numbers(exact)) <= self.tolerance + 1e-9)
        return flags

    def allowances(self, tally: Tally, bounds: Bounds) -> Bounds:
        odds = [(1 - share) / share for share in self.recalls.values()]
        missed = (tally.given - tally.given_by_shortcut) * odds
        return dict(
            zip(self.kinds, [self.max_error * tally.answers, *missed.tolist()], strict=True)
        )

    def loosened(self) -> "LabelLimits | None":
        is_loose = not 0 < self.max_error < _LOOSEST
        return None if is_loose else replace(self, max_error=_doubled(self.max_error))

    def choices(self) -> list[Limits]:
        return [replace(self, max_error=error) for error in _USUAL_ERRORS]

    def _numbers(self, answers: Integers) -> Floats:
        distinct, places = np.unique(answers, return_inverse=True)
        return np.array([self.labels.get(each, np.nan) for each in distinct.tolist()], float)[
            places
        ]


KINDS = {(False, True): ANY, (False,): WRONGLY_FALSE, (True,): WRONGLY_TRUE}
"""The kind of mistake that a term counts, by its answers."""

_LIMITS = "max_error", "min_precision", "min_recall"
_USUAL_ERRORS = 0.01, 0.02, 0.05, 0.1
_LOOSEST = 0.199


def _doubled(share: float) -> float:
    """A round share that is about twice as large. Zero stays, since the user allows none."""
    shares = (digit / 10.0**power for power in range(9, 0, -1) for digit in (1, 2, 5))
    return share and next(each for each in shares if each > 1.5 * share)
