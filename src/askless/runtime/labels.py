"""A question whose answer is a label: text, a number, or a set of tags."""

import math
from collections.abc import Callable, Set
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, SupportsIndex

from askless.logic.outcomes import UNKNOWN
from askless.runtime.checks import Check, Unit
from askless.store.reasons import bare

_OPTIONS = "name", "needs", "batch", "isolate", "limit", "version", "key", "harmless_edit"


class _Question(Check):
    ask: Unit | Callable[[Any], Any]

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Through `ask`, which may go by its name and so leave its module's globals at home."""
        return question_from, (self.ask,)


def question_from(ask: Unit | Callable[[Any], Any]) -> Check:
    """As a check, it is true once it has a label. It is `exact`, so that no stream guesses that."""
    unit = ask if isinstance(ask, Unit) else Unit(ask)
    options = {name: getattr(unit, name) for name in _OPTIONS}
    cost, cache = unit.price_of or unit.cost, unit.cache is not False
    question = _Question(unit.function, cost=cost, cache=cache, exact=True, **options)
    question.ask, question.package, question.gives_labels = ask, unit.package, True
    return question


def plain_label(value: Any) -> Any:
    """In the one form that equal labels share, or None for unknown. Raises `TypeError`.

    >>> plain_label(["b", "a"]) == {"a", "b"}, plain_label(float("nan"))
    (True, None)
    """
    value = bare(value)
    if isinstance(value, Enum):
        return None if value is UNKNOWN else plain_label(value.value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return None if math.isnan(value) else float(value)
    if isinstance(value, Set | list | tuple):
        tags = frozenset(map(plain_label, value))
        if all(isinstance(tag, str | int) for tag in tags):
            return tags
    raise TypeError(f"a value of type {type(value).__name__}")


def of_one_type(labels: list[Any]) -> list[Any]:
    """As a column needs them.

    >>> of_one_type([1, 2.5, None]), of_one_type([1, "a"]), of_one_type([frozenset("ba")])
    ([1.0, 2.5, None], ['1', 'a'], [['a', 'b']])
    """
    cells: list[Any] = [sorted(each) if isinstance(each, frozenset) else each for each in labels]
    if len(kinds := {type(each) for each in cells if each is not None}) < 2:
        return cells
    convert = float if kinds == {int, float} else str
    return [each if each is None else convert(each) for each in cells]
