"""What the user is willing to get wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from askless.errors import InputError


class Term(NamedTuple):
    """One promise: the shortcut answers whose mistakes it counts, and how many it allows."""

    name: str
    answers: tuple[bool, ...]
    allowance: Callable[[float, float, float], float]
    """Of the answers so far, the true ones, and a bound on the wrong true ones."""


@dataclass(frozen=True)
class Budget:
    max_error: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None
    confidence: float = 0.95

    def __post_init__(self) -> None:
        _check("max_error", self.max_error, "0.02", closed_at=0)
        _check("min_precision", self.min_precision, "0.99", closed_at=1)
        _check("min_recall", self.min_recall, "0.99", closed_at=1)
        _check("confidence", self.confidence, "0.95", optional=False)

    @property
    def terms(self) -> list[Term]:
        error, precision, recall = self.max_error, self.min_precision, self.min_recall
        terms = []
        if error is not None:
            terms.append(Term("max_error", (False, True), lambda items, *_: error * items))
        if precision is not None:
            terms.append(Term("min_precision", (True,), lambda _, true, __: (1 - precision) * true))
        if recall is not None:
            odds = (1 - recall) / recall
            terms.append(Term("min_recall", (False,), lambda _, true, wrong: (true - wrong) * odds))
        return terms

    def allows(self, bounds: Mapping[str, Any], answers: Any, true: Any) -> NDArray[np.bool_]:
        """Whether arrays of bounds on each term's mistakes fit a table with so many answers."""
        terms = self.terms
        covering = [bounds[term.name] for term in terms if True in term.answers]
        wrongly_true = np.min(covering, axis=0) if covering else 0
        allowances = [np.maximum(term.allowance(answers, true, wrongly_true), 0) for term in terms]
        fits = [bounds[term.name] <= most for term, most in zip(terms, allowances, strict=True)]
        return np.logical_and.reduce(fits)  # type: ignore[no-any-return]

    def permits(self, answer: bool) -> bool:
        """Whether a shortcut may give an answer. A kind of mistake with no limit is never made."""
        covering = [term for term in self.terms if answer in term.answers]
        return bool(covering) and all(term.allowance(1, 1, 0) > 0 for term in covering)


def _check(
    name: str, value: object, example: str, closed_at: int | None = None, optional: bool = True
) -> None:
    if value is None and optional:
        return
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1.0
    if not (0 < number < 1 or number == closed_at):
        raise InputError(f"{name} is a share between 0 and 1, such as {example}, not {value!r}.")
