"""A table's limits, as allowances for some kinds of mistake. An answer here is an integer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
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
        shares = error, precision and 1 - precision, recall and 1 - recall
        if max(share or 0 for share in shares) >= _LOOSEST:
            return None
        error, precision, recall = (share and _next_share(share) for share in shares)
        precision, recall = (share and round(1 - share, 9) for share in (precision, recall))
        return RuleLimits(Budget(error, precision, recall, self.confidence))


KINDS = {(False, True): ANY, (False,): WRONGLY_FALSE, (True,): WRONGLY_TRUE}
"""The kind of mistake that a term counts, by its answers."""

_LIMITS = "max_error", "min_precision", "min_recall"
_LOOSEST = 0.199


def _next_share(share: float) -> float:
    """A round share that is about twice as large."""
    shares = (digit / 10.0**power for power in range(9, 0, -1) for digit in (1, 2, 5))
    return next(each for each in shares if each > 1.5 * share)
