"""Copies of a rule draw on one cap, or are refused."""

import asyncio
import copy
import multiprocessing
import pickle

import pytest

import askless
from askless import InputError, Rule

pytestmark = pytest.mark.filterwarnings(
    "ignore::askless.SpendingCapWarning", "ignore:.*fork:DeprecationWarning"
)


def capped(bill, **options):
    check = askless.check(lambda n: bill.append(n) or n % 2, name="odd", cost=1)
    return Rule(check, max_spend=100, on_cap="unknown", **options)


@pytest.mark.parametrize("features", [None, float])
def test_whole_tables_at_once_share_the_cap(features):
    rule = capped(bill := [], max_error=0.05, features=features)

    async def table():
        return [answer async for answer in rule.amap(range(300), whole=True)]

    async def five():
        await asyncio.gather(*(table() for _ in range(5)))

    asyncio.run(five())
    assert 95 <= len(bill) <= 100
    assert rule.report().spent == pytest.approx(len(bill), abs=0.01)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_share_the_cap_and_merging_them_counts_it_once(duplicate):
    rule = capped(bill := [])
    list(rule.map(range(10)))
    for each in [duplicate(rule) for _ in range(3)]:
        list(each.map(range(25)))
        rule.merge(each)
    list(rule.map(range(50)))
    assert len(bill) == rule.report().spent == 100


def test_loading_a_state_does_not_part_a_copy_from_the_cap(tmp_path):
    rule = capped(bill := [])
    rule.save(tmp_path / "state.json")
    for each in [copy.copy(rule).load(tmp_path / "state.json") for _ in range(3)]:
        list(each.map(range(60)))
    assert len(bill) == 100


def test_another_process_is_refused():
    rule = capped([])
    with pytest.raises(InputError, match="cannot go to another process"):
        pickle.dumps(rule)

    def in_child():
        with pytest.raises(InputError, match="cannot go to another process"):
            copy.copy(rule)(1)

    (child := multiprocessing.get_context("fork").Process(target=in_child)).start()
    child.join()
    assert (child.exitcode, rule(1)) == (0, True)


def test_a_copy_counts_what_the_rules_workers_spent(tmp_path):
    rule = Rule(askless.check(bool, cost=1), max_spend=10, on_cap="unknown")
    other = copy.copy(rule)
    (tmp_path / "in.jsonl").write_text('{"n": 1}\n' * 7)
    askless.run(rule, tmp_path / "in.jsonl", output=tmp_path / "kept.jsonl", workers=2)
    assert list(other.map(range(1, 6))) == [True, True, True, None, None]
