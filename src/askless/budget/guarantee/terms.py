"""What the user is willing to get wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from askless.errors import InputError


class Counts(NamedTuple):
    """The answers that have gone out. Each figure may be an array."""

    answers: Any
    true: Any
    shortcuts: Sequence[Any] = (0, 0)
    """How many of the false answers and of the true ones were shortcuts."""
    wrongly_true: Any = 0
    """A bound."""
    unknown: Any = 0


class Term(NamedTuple):
    """One promise: the shortcut answers whose mistakes it counts, and how many it allows."""

    name: str
    answers: tuple[bool, ...]
    allowance: Callable[[Counts], Any]


@dataclass(frozen=True)
class Budget:
    max_error: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    confidence: float = 0.95

    def __post_init__(self) -> None:
        _check("max_error", self.max_error, "0.02", ends=(0,))
        _check("min_precision", self.min_precision, "0.99", ends=(0, 1))
        _check("min_recall", self.min_recall, "0.99", ends=(0, 1))
        _check("confidence", self.confidence, "0.95", optional=False)

    @property
    def protects_rarer(self) -> bool:
        """Whether `max_error` is alone. It would then let a rare answer vanish."""
        return self.max_error is not None and self.min_precision is self.min_recall is None

    @property
    def terms(self) -> list[Term]:
        error, precision, recall = self.max_error, self.min_precision, self.min_recall
        terms = []
        if error is not None:
            allowance = _with_rarer_protected if self.protects_rarer else _share_of_all
            terms.append(Term("max_error", (False, True), partial(allowance, error)))
        if precision:
            terms.append(Term("min_precision", (True,), lambda n: (1 - precision) * n.true))
        if recall:
            odds = (1 - recall) / recall
            terms.append(Term("min_recall", (False,), lambda n: (n.true - n.wrongly_true) * odds))
        return terms

    def permits(self, answer: bool) -> bool:
        """Whether a shortcut may give an answer. A kind of mistake with no limit is never made."""
        covering = [term for term in self.terms if answer in term.answers]
        return bool(covering) and all(term.allowance(Counts(2, 1)) > 0 for term in covering)


def _share_of_all(share: float, counts: Counts) -> Any:
    return share * counts.answers


def _with_rarer_protected(share: float, counts: Counts) -> Any:
    """The mistakes must also be at most half of the items whose exact answer is the rarer one.

    If an answer went out n times, s of them as shortcuts, and there are m mistakes, then at least
    n − min(m, s) items truly have it. Half of that is m or more if m ≤ max(n / 3, (n − s) / 2).
    """
    # On plain numbers NumPy would take longer than all the rest of a shortcut.
    least: Any
    most: Any
    least, most = (np.minimum, np.maximum) if type(counts.true) is np.ndarray else (min, max)
    false, true, shortcuts = (
        counts.answers - counts.true - counts.unknown,
        counts.true,
        counts.shortcuts,
    )
    halves = most(false / 3, (false - shortcuts[0]) / 2), most(true / 3, (true - shortcuts[1]) / 2)
    return least(share * counts.answers, least(*halves))


def _check(
    name: str, value: object, example: str, ends: tuple[int, ...] = (), optional: bool = True
) -> None:
    if value is None and optional:
        return
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1.0
    if not (0 < number < 1 or number in ends):
        raise InputError(f"{name} is a share between 0 and 1, such as {example}, not {value!r}.")
