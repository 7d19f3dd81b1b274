"""A user's program, for mypy to read. It is never run.

Each planted mistake is marked `type: ignore`, and strict mypy reports a mark that it does not need.
"""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, assert_type

import askless
from askless import UNKNOWN, Check, Expression, Resource, Rule, Unknown, check, resource


@resource(cost=1)
def words(text: str) -> list[str]:
    return text.split()


@resource
def size(page: str, unit: int = 1) -> int:
    return len(page) // unit


@check
def short(text: str) -> bool:
    return len(text) < 80


@check(needs=[words], when=short)
def wordy(text: str, words: list[str]) -> bool | Unknown:
    return len(words) > 3 if words else UNKNOWN


@check(batch=8)
def polite(texts: Sequence[str]) -> list[bool]:
    return ["please" in text for text in texts]


@check(cost=0.01)
async def relevant(page: str) -> bool:
    return True


@check
def titled(row: Mapping[str, object]) -> bool:
    return "title" in row


class Named(Protocol):
    name: str


class Aged(Protocol):
    age: int


class Person:
    name = "Ada"
    age = 36


class Frame:
    columns = ("title",)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)


@check
def named(item: Named) -> bool:
    return bool(item.name)


@check
def adult(item: Aged) -> bool:
    return item.age >= 18


rule = Rule(short & ~wordy | polite & relevant)


async def mistakes(numbers: AsyncIterator[int]) -> None:
    short(7)  # type: ignore[arg-type]
    short("a", "b")  # type: ignore[call-arg]
    wordy("a")  # type: ignore[call-arg]
    words(7)  # type: ignore[arg-type]
    words("a").upper()  # type: ignore[attr-defined]
    polite([7])  # type: ignore[list-item]
    relevant("a")  # type: ignore[unused-coroutine]
    _certain: bool = wordy("a", [])  # type: ignore[assignment]
    rule(7)  # type: ignore[arg-type]
    rule.decide(7)  # type: ignore[arg-type]
    rule.map([7])  # type: ignore[list-item]
    rule.decisions(range(7))  # type: ignore[arg-type]
    rule.filter(range(7))  # type: ignore[arg-type]
    rule.filter(["a"])[0]  # type: ignore[index]
    next(rule.filter(["a"])).bit_length()  # type: ignore[attr-defined]
    rule.replace(seed=1)(7)  # type: ignore[arg-type]
    await rule.adecide(7)  # type: ignore[arg-type]
    rule.amap(numbers)  # type: ignore[arg-type]
    rule.afilter(numbers)  # type: ignore[arg-type]
    Rule(polite)(["a"])  # type: ignore[arg-type]
    most: Rule[str] = Rule(askless.at_least(2, short, wordy, polite))
    most(7)  # type: ignore[arg-type]
    askless.all_of(short, len)  # type: ignore[arg-type]
    _numbers: Rule[int] = rule  # type: ignore[assignment]
    Rule(len)  # type: ignore[arg-type]
    short & len  # type: ignore[operator]
    check(len, needs=[short])  # type: ignore[list-item]
    check(len, price=1)  # type: ignore[call-overload]


async def results_keep_their_types(texts: AsyncIterator[str], rows: list[dict[str, int]]) -> None:
    assert_type(rule, Rule[str])
    assert_type(short(text="a"), bool)
    assert_type(words("a"), list[str])
    assert_type(polite(["a"]), list[bool])
    assert_type(await relevant("a"), bool)
    assert_type(rule.filter(text for text in "abc"), Iterator[str])
    assert_type(await anext(rule.afilter(texts)), str)
    assert_type(await anext(rule.afilter(["a"])), str)
    assert_type(Rule(titled).filter(rows), Iterator[dict[str, int]])
    assert_type(Rule(titled).filter(Frame()), Frame)
    Rule(titled).decisions(Frame())


def bare_annotations(any_rule: Rule, one: Check, shared: Resource, part: Expression) -> Rule:
    assert_type(any_rule.filter([7]), Iterator[int])
    one(7, shared(7, unit=2))
    Rule(one & part & short)("a")
    Rule(short & one)("a")
    return bare_annotations(rule, wordy, words, ~polite)


def items_of_two_types() -> None:
    Rule(named & adult)(Person())
    Rule(named | ~adult).filter([Person()])
    Rule(askless.all_of(named, adult))(Person())
    both = [named, adult]
    either = Rule(askless.any_of(both))
    either(Person())


def collections_of_checks(more: bool) -> None:
    checks = [short, wordy, polite, relevant]
    Rule(askless.all_of(checks))("a")
    shared = [words, size]
    check(lambda text, words, size: len(words) < size, needs=shared)
    by_name = {"short": short, "wordy": wordy}
    expression = by_name["short"] & polite
    expression &= relevant
    Rule(expression)("a")


def other_callables(options: dict[str, Any], batch: int | None) -> None:
    loose = check(lambda item: item.anything, name="loose")
    Rule(loose & check(str.isalpha) & check(len) & check(bool))("a")
    Rule(check(partial(size, unit=2), name="sized"))("a")
    Rule(check(short.function, **options))("a")
    Rule(check(lambda texts: [len(text) > 1 for text in texts], batch=batch))("a")
    Rule(check(short, name="again"), features=[words, "title"])("a")
    Rule(Check(len))("a")
    Rule(askless.parse("short and wordy", [short, wordy]))("a")

    @check(batch=options["batch"])
    def batched(texts: list[str]) -> list[bool]:
        return []

    @check(cost=1)
    def nonempty(item: list[str]) -> bool:
        return bool(item)

    Rule(batched)("a")
    Rule(nonempty)(["a"])
