"""A value that only seems true never keeps an item, however the rule is run."""

import enum
import math
import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pytest

import askless
from askless import UNKNOWN, InputError, Limit, Rule
from tests.executors import EXECUTORS
from tests.support import Item, scripted


@dataclass
class Verdict:
    answer: bool


class Choice(enum.IntEnum):
    NO = 2


NEVER = ["no", " False.", math.nan, np.float32("nan"), Decimal("nan"), ValueError(), iter([])]
NEVER += [(each for each in ()), re.finditer("a", "b")]
ONLY_IF_FREE = ["No, it is not.", "", (False, "why"), {"a": False}, [], Verdict(False), Choice.NO]
ALWAYS = [True, np.False_, 0, 2.5, Decimal(0), np.array(1), None, re.match("a", "a")]
COSTLY = [{"cost": 1}, {"limit": Limit(retries=1)}, {"cost": len}]


def answers(value, at, **options):
    """The value comes first, or so late that compiled code meets it."""
    judge = askless.check(lambda n: value if n == str(at) else True, name="judge", **options)
    return list(Rule(judge, strategy="written").map(map(str, range(at + 1))))


@pytest.mark.parametrize("at", [0, 300])
@pytest.mark.parametrize("options", [{}, *COSTLY], ids=["free", "price", "limit", "own price"])
def test_what_is_an_outcome(options, at):
    for value in NEVER + ONLY_IF_FREE * bool(options):
        with pytest.raises(InputError, match=r'(?s)"judge" returned .*(Return|Raise|Put) '):
            answers(value, at, **options)
    for value in ALWAYS + ONLY_IF_FREE * (not options):
        assert answers(value, at, **options)[-1] is bool(value)
    assert answers(UNKNOWN, at, **options)[-1] is None


@pytest.mark.parametrize("executor", EXECUTORS)
@pytest.mark.parametrize("value", ["false", (False, "why")], ids=repr)
def test_every_executor_refuses(executor, value):
    way = EXECUTORS[executor]
    items = [Item(n, {"judge": value if n == 5 else True}) for n in range(8)]
    with pytest.raises(InputError, match="not an outcome"):
        list(way.run(Rule(way.check(scripted("judge"), cost=1)), iter(items)))


def test_a_check_that_only_charges_has_a_price():
    with pytest.raises(InputError, match="not an outcome"):
        Rule(askless.check(lambda item: askless.charge(1) or "Not at all."))(1)


def test_it_is_a_failure_and_is_never_cached(tmp_path):
    rule = Rule(askless.check(str, cost=1), on_error="unknown", cache=tmp_path / "paid.db")
    with pytest.warns(askless.FailureWarning, match="not an outcome"):
        assert list(rule.map([1] * 5)) == [None] * 5
    assert (rule.report().cache_hits, rule.report().checks["str"].failed) == (0, 5)
    with pytest.raises(InputError, match="came from known="):
        rule.decide(1, known={"str": "no"})
