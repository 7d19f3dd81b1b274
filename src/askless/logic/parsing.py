"""Rule text to an expression, by recursive descent. The text is never executed."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from askless.errors import InputError, suggest
from askless.logic.expression import (
    BARE_NAME,
    KEYWORDS,
    MAX_DEPTH,
    MAX_SIZE,
    Atom,
    Expression,
    all_of,
    any_of,
    at_least,
    too_deep,
    too_large,
)
from askless.logic.points import NUMBER, read

_TOKEN = re.compile(rf'#.*|"(?:[^"\\\n]|\\.)*+"|{BARE_NAME}|\S')
_WORDS_FOR_SIGNS = {"&": "and", "|": "or", "~": "not", "!": "not"}
_HOW_TO_WEIGH = "A weight is written with spaces, as in at_least(4, 3 * a, 1.5 * b)."


def parse(text: str, checks: Iterable[Atom]) -> Expression:
    """Read an expression written with `and`, `or`, `not`, `at_least(k, ...)` and brackets.

    It may use only some of `checks`. A name with spaces or signs goes in double quotes, and `#`
    starts a comment. A scorecard is written `at_least(4, 3 * a, 1.5 * b, -2 * c)`.

    Args:
        text: The expression. It is never executed.
        checks: The checks that its names stand for.

    >>> print(parse("a AND NOT (b or c)", map(Atom, "abcd")))
    a and not (b or c)
    """
    named: dict[str, Atom] = {}
    for check in checks.values() if isinstance(checks, Mapping) else checks:
        if not isinstance(check, Atom):
            raise TypeError(f"parse takes an iterable of checks, and {check!r} is not one.")
        if named.setdefault(check.name, check) is not check:
            raise InputError(f'Two checks are named "{check.name}". Give one another name=.')

    def look_up(name: str) -> Atom:
        if name not in named:
            raise InputError(f'no check named "{name}". {suggest(name, named)}')
        return named[name]

    return parse_with(text, look_up)


def parse_with(text: str, look_up: Callable[[str], Expression]) -> Expression:
    """Like `parse`, with a function that finds or makes the check for each name."""
    parser = _Parser(text, look_up)
    try:
        expression = parser.disjunction(depth=0)
        parser.expect("", '"and" or "or"')
    except InputError as error:
        start = parser.token.start
        line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        raise InputError(f"line {line}, column {column}: {error}") from None
    return expression


def split_names(text: str) -> list[str]:
    """Names separated by spaces or commas, and quoted where they need to be."""
    return [_unquote(token.text) for token in _tokens(text) if token.text not in ("", ",")]


class _Token(NamedTuple):
    text: str
    start: int


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        if not match[0].startswith("#"):
            yield _Token(match[0], match.start())
    yield _Token("", len(text.rstrip()))


def _unquote(text: str) -> str:
    if not text.startswith('"'):
        return text
    try:
        return str(json.loads(text))
    except ValueError:
        raise InputError("a quoted name needs a closing quote, and JSON's escapes.") from None


class _Parser:
    def __init__(self, text: str, look_up: Callable[[str], Expression]) -> None:
        self._tokens = _tokens(text)
        self._look_up = look_up
        self._mentions = 0
        self.token = next(self._tokens)
        self._following = next(self._tokens, self.token)

    def disjunction(self, depth: int) -> Expression:
        operands = [self._conjunction(depth)]
        while self._take("or"):
            operands.append(self._conjunction(depth))
        return any_of(operands)

    def expect(self, text: str, wanted: str) -> None:
        if not self._take(text):
            raise self._unexpected(wanted)

    def _conjunction(self, depth: int) -> Expression:
        operands = [self._operand(depth)]
        while self._take("and"):
            operands.append(self._operand(depth))
        return all_of(operands)

    def _operand(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise too_deep()
        if self._take("not"):
            return ~self._operand(depth + 1)
        if self._take("("):
            inner = self.disjunction(depth + 1)
            self.expect(")", '"and", "or" or ")"')
            return inner
        if self._take("at_least"):
            return self._at_least(depth + 1)
        if self._take("true"):
            return all_of()
        if self._take("false"):
            return any_of()
        text = self.token.text
        if text.lower() in KEYWORDS or not re.match(f'"|{BARE_NAME}', text):
            raise self._unexpected("a check's name")
        self._mentions += 1
        if self._mentions > MAX_SIZE:
            raise too_large()
        try:
            check = self._look_up(_unquote(text))
        except InputError as error:
            if text == "weights" or NUMBER.fullmatch(text.partition("*")[0]):
                raise InputError(f"{error} {_HOW_TO_WEIGH}") from None
            raise
        self._advance()
        return check

    def _at_least(self, depth: int) -> Expression:
        self.expect("(", '"(" after at_least')
        k = self._number("a whole number, as in at_least(2, a, b, c), or a scorecard's threshold")
        operands, weights = [], []
        while self._take(",") and self.token.text != ")":
            weights.append(self._weight())
            operands.append(self.disjunction(depth))
        self.expect(")", '"," or ")"')
        if any(weight is not None for weight in weights):
            return at_least(k, operands, weights=[1 if each is None else each for each in weights])
        if k.denominator != 1:
            raise InputError(f"at_least takes a whole number, or weights. {_HOW_TO_WEIGH}")
        return at_least(int(k), operands)

    def _weight(self) -> Fraction | None:
        """A check may be named by a number, so only the sign after it marks a weight."""
        if self._following.text != "*" or self.token.text.lower() in (*KEYWORDS, "("):
            return None
        weight = self._number('a weight before "*", as in 3 * a')
        self._advance()
        return weight

    def _number(self, wanted: str) -> Fraction:
        if not NUMBER.fullmatch(self.token.text):
            raise self._unexpected(wanted)
        number = read(self.token.text)
        self._advance()
        return number

    def _advance(self) -> None:
        self.token, self._following = self._following, next(self._tokens, self._following)

    def _take(self, text: str) -> bool:
        if taken := self.token.text.lower() == text:
            self._advance()
        return taken

    def _unexpected(self, wanted: str) -> InputError:
        text = self.token.text
        found = f'"{text}"' if text else "the end of the rule"
        fix = f' Write "{_WORDS_FOR_SIGNS[text]}".' if text in _WORDS_FOR_SIGNS else ""
        if text.startswith("*"):
            fix = f" {_HOW_TO_WEIGH}"
        return InputError(f"expected {wanted}, found {found}.{fix}")
