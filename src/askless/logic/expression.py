"""Immutable Boolean expressions over named checks."""

import json
import re
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, Generic, NoReturn, overload

from askless.errors import InputError
from askless.logic.generics import Item
from askless.logic.outcomes import UNKNOWN, Unknown
from askless.logic.points import Points, exact, spell, whole

MAX_DEPTH = 100
MAX_SIZE = 100_000

KEYWORDS = frozenset({"and", "or", "not", "at_least", "true", "false"})
BARE_NAME = r"""[^\s(),"'&|~!#<>=]+"""


class Expression(Generic[Item]):
    """Checks combined with `&`, `|`, `~`, `all_of`, `any_of` and `at_least`.

    >>> from askless import check
    >>> print(check(str.isalpha) & ~check(str.isupper))
    isalpha and not isupper
    """

    def __init__(self, parts: Iterable["Expression"]) -> None:
        self.depth: int = 0
        self.size: int = 0
        for part in parts:
            self.depth = max(self.depth, part.depth + 1)
            self.size += part.size
        self._check_limits()

    def _check_limits(self) -> None:
        if self.depth > MAX_DEPTH:
            raise too_deep()
        if self.size > MAX_SIZE:
            raise too_large()

    # One item may be of two unrelated types, and Python has no way to write that but `Any`.
    @overload
    def __and__(self, other: "Expression[Item]") -> "Expression[Item]": ...
    @overload
    def __and__(self, other: "Expression") -> "Expression": ...
    def __and__(self, other: "Expression") -> "Expression":
        return all_of(self, other)

    @overload
    def __or__(self, other: "Expression[Item]") -> "Expression[Item]": ...
    @overload
    def __or__(self, other: "Expression") -> "Expression": ...
    def __or__(self, other: "Expression") -> "Expression":
        return any_of(self, other)

    def __invert__(self) -> "Expression[Item]":
        return Not(self)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "Python's `and`, `or` and `not` cannot combine checks. Use &, | and ~ instead."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


class Atom(Expression[Item]):
    """A check as logic sees it: a name, and perhaps a guard."""

    def __init__(
        self,
        name: str,
        when: Expression | None = None,
        otherwise: bool | Unknown | None = None,
        always: bool = False,
        exact: bool = False,
    ) -> None:
        if not (otherwise is None or otherwise is UNKNOWN or isinstance(otherwise, bool)):
            raise InputError(
                f'Check "{name}": otherwise must be True, False or UNKNOWN, not {otherwise!r}.'
            )
        if when is None and otherwise is not None:
            raise InputError(f'Check "{name}" has `otherwise` but no guard. Add `when`.')
        super().__init__(() if when is None else [_operand(when)])
        self.size += 1
        self.name = name
        self.when = when
        self.otherwise = otherwise
        self.always = always
        self.exact = exact

    def __str__(self) -> str:
        return quote(self.name)


class Not(Expression):
    """True where its operand is false."""

    def __init__(self, operand: Expression) -> None:
        super().__init__([operand])
        self.operand = operand

    def __str__(self) -> str:
        return f"not {_bracketed(self.operand)}"


class AtLeast(Expression):
    """True where `count` operands are true. `and` and `or` are its two extremes."""

    def __init__(self, count: int, operands: tuple[Expression, ...]) -> None:
        super().__init__(operands)
        self.count = count
        self.operands = operands

    @property
    def width(self) -> int:
        """How many operands it has."""
        return len(self.operands)

    @property
    def connective(self) -> str | None:
        """The word that can join the operands, if there is one."""
        if self.count == self.width:
            return "and"
        return "or" if self.count == 1 else None

    def __str__(self) -> str:
        if not self.operands:
            return "false" if self.count else "true"
        if self.connective:
            return f" {self.connective} ".join(map(_bracketed, self.operands))
        return f"at_least({self.count}, {', '.join(map(str, self.operands))})"


class Chain(AtLeast):
    """A flat `and` or `or`, so that `a & b & c` does not nest.

    It lists its operands only when they are first needed. Copying them at every `&` would make
    building a long rule in a loop quadratic.
    """

    def __init__(self, connective: str, parts: tuple[Expression, ...]) -> None:
        self._connective, self._parts = connective, parts
        self.depth = self.size = self._width = 0
        for part in parts:
            inner = self._same_kind(part)
            self.depth = max(self.depth, part.depth + (inner is None))
            self.size += part.size
            self._width += 1 if inner is None else inner.width
        if self._width > MAX_SIZE:
            raise too_large()
        self._check_limits()
        self.count = self._width if connective == "and" else 1

    @property
    def width(self) -> int:
        return self._width

    @cached_property
    def operands(self) -> tuple[Expression, ...]:  # type: ignore[override]
        found, stack = [], [*reversed(self._parts)]
        while stack:
            if (inner := self._same_kind(part := stack.pop())) is None:
                found.append(part)
            elif inner.width:
                stack += reversed(inner._parts if isinstance(inner, Chain) else inner.operands)
        return tuple(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return AtLeast, (self.count, self.operands)

    def _same_kind(self, part: Expression) -> AtLeast | None:
        return part if isinstance(part, AtLeast) and part.connective == self._connective else None


class Scorecard(Expression):
    """True where the weights of its true operands add up to `threshold` or more."""

    def __init__(
        self, threshold: Fraction, operands: tuple[Expression, ...], weights: tuple[Fraction, ...]
    ) -> None:
        super().__init__(operands)
        self.threshold = threshold
        self.operands = operands
        self.weights = weights

    def __str__(self) -> str:
        pairs = zip(self.weights, self.operands, strict=True)
        terms = (f"{spell(weight)} * {_bracketed(operand)}" for weight, operand in pairs)
        return f"at_least({spell(self.threshold)}, {', '.join(terms)})"


Operands = Expression | Iterable[object]
"""To mypy, a list of checks that take different types of item is a list of objects."""


def all_of(*operands: Operands) -> Expression:
    """An expression that is true where every operand is true.

    Args:
        operands: Expressions, or iterables of them.

    >>> print(all_of(map(Atom, "abc")))
    a and b and c
    """
    return _join("and", operands)


def any_of(*operands: Operands) -> Expression:
    """An expression that is true where some operand is true.

    Args:
        operands: Expressions, or iterables of them.

    >>> print(any_of(map(Atom, "abc")))
    a or b or c
    """
    return _join("or", operands)


def at_least(k: Points, *operands: Operands, weights: Iterable[Points] | None = None) -> Expression:
    """An expression that is true where `k` or more operands are true, or score `k` points.

    Args:
        k: How many must be true or, with `weights`, the score to reach.
        operands: Expressions, or iterables of them.
        weights: The points that each operand scores where it is true. They and `k` may be
            fractional or negative. A float counts as the decimal that it prints as.

    >>> print(at_least(2, map(Atom, "abc")))
    at_least(2, a, b, c)
    >>> print(at_least(4, map(Atom, "abc"), weights=[3, 1.5, -2]))
    at_least(4, 3 * a, 1.5 * b, -2 * c)
    """
    if weights is not None:
        return _scorecard(exact(k), _listed(operands), weights)
    if isinstance(k, bool) or not isinstance(k, Integral):
        raise TypeError(f"at_least takes a whole number first, as in at_least(2, a, b, c): {k!r}")
    listed = _listed(operands)
    if not 0 <= k <= len(listed):
        raise InputError(f"at_least({k}, ...) has {len(listed)} operands: k must be 0 to that.")
    return AtLeast(int(k), listed)


def quote(name: str) -> str:
    """A name as rule text spells it.

    >>> print(quote("größe"), quote("age > 40"))
    größe "age > 40"
    """
    if re.fullmatch(BARE_NAME, name) and name.lower() not in KEYWORDS:
        return name
    return json.dumps(name, ensure_ascii=False)


def too_large() -> InputError:
    return InputError(f"The rule mentions checks over {MAX_SIZE:,} times. Split it up.")


def too_deep() -> InputError:
    return InputError(f"The rule nests over {MAX_DEPTH} deep. Flatten it with all_of and any_of.")


def _operand(value: object) -> Expression:
    if not isinstance(value, Expression):
        raise TypeError(f"{value!r} is not a check. Wrap a function with askless.check first.")
    return value


def _listed(operands: Iterable[object]) -> tuple[Expression, ...]:
    groups = (
        each if isinstance(each, Iterable) and not isinstance(each, str) else [each]
        for each in operands
    )
    return tuple(_operand(each) for group in groups for each in group)


def _scorecard(k: Fraction, operands: tuple[Expression, ...], given: object) -> Expression:
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping | Set):
        raise TypeError(f"weights takes a list of numbers, in the operands' order: {given!r}")
    weights = tuple(map(exact, given))
    if len(weights) != len(operands):
        raise InputError(
            f"at_least has {len(operands)} operands and {len(weights)} weights. Give one for each."
        )
    whole([k, *weights])  # Refuses numbers that are too long, before any sum of them.
    lowest = sum((weight for weight in weights if weight < 0), Fraction())
    highest = sum(weights, -lowest)
    if not lowest <= k <= highest:
        raise InputError(
            f"at_least({spell(k)}, ...) has scores from {spell(lowest)} to {spell(highest)}: "
            "k must be in that range."
        )
    return Scorecard(k, operands, weights) if operands else all_of()


def _join(connective: str, operands: Iterable[object]) -> Expression:
    listed = _listed(operands)
    if len(listed) == 1:
        return listed[0]
    chain = Chain(connective, listed)
    return chain.operands[0] if chain.width == 1 else chain


def _bracketed(expression: Expression) -> str:
    chain = isinstance(expression, AtLeast) and expression.operands and expression.connective
    return f"({expression})" if chain else str(expression)
