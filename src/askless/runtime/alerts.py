"""Warnings about a running rule, each given once."""

import warnings
from collections import Counter
from collections.abc import Hashable

from askless.errors import InputWarning, caller_level, describe

_FAILURES_AT_FIRST = 5
_FAILURES_IN_A_ROW = 50


class SpendingCapWarning(UserWarning):
    """`max_spend` has left items undecided."""


class FailureWarning(UserWarning):
    """Every call of a paid check or resource is failing, as with a revoked key."""


class Alerts:
    def __init__(self) -> None:
        self._given: dict[Hashable, object] = {}
        self._failures: Counter[str] = Counter()
        self._has_worked: set[str] = set()
        self.strict = False
        """Whether to raise a `FailureWarning`, and so stop."""

    def once(self, subject: Hashable, message: str, category: type[Warning] = InputWarning) -> None:
        if self._given.setdefault(subject, token := object()) is token:
            warnings.warn(message, category, stacklevel=caller_level())

    def note_success(self, name: str) -> None:
        self._has_worked.add(name)
        self._failures.pop(name, None)

    def note_failure(self, name: str, error: Exception) -> None:
        self._failures[name] += 1
        most = _FAILURES_IN_A_ROW if name in self._has_worked else _FAILURES_AT_FIRST
        if self._failures[name] == most:
            message = f'The last {most} calls of "{name}" have all failed: {describe(error)}'
            if self.strict:
                raise FailureWarning(message)
            self.once(("failing", name), message, FailureWarning)
