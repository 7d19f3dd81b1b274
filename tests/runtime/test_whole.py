"""whole=True: every way to call it, and what it does with caps, failures and a cache."""

import asyncio
import itertools

import pandas as pd
import pytest

import askless
from askless.runtime.executors import whole
from tests.stand_ins.judged import calls, judge, judged, label, mistakes, records

SIZE = 600
ITEMS = records(SIZE)


async def awaited(record):
    await asyncio.sleep(0)
    return record["label"]


def mapped(rule, items=ITEMS, **options):
    return list(rule.map(items, whole=True, **options))


def decided(rule, items=ITEMS):
    return list(rule.decisions(items, whole=True))


def filtered(rule):
    kept = [record["id"] for record in rule.filter(ITEMS, whole=True)]
    assert kept == sorted(kept)
    return [number in kept for number in range(SIZE)]


def masked(rule):
    return rule.mask(pd.DataFrame(ITEMS), whole=True).tolist()


def on_a_loop(rule):
    async def source():
        for record in ITEMS:
            yield record

    async def answers():
        return [answer async for answer in rule.amap(source(), concurrency=8, whole=True)]

    return asyncio.run(answers())


WAYS = {
    "list": (judge(), mapped),
    "iterable": (judge(), lambda rule: mapped(rule, iter(ITEMS))),
    "filter": (judge(), filtered),
    "batches": (judge(lambda batch: [*map(label, batch)], batch=16), mapped),
    "frame rows": (judge(), masked),
    "frame columns": (judge(lambda frame: frame["label"], batch=16), masked),
    "async": (judge(awaited), on_a_loop),
    "concurrency": (judge(awaited), lambda rule: mapped(rule, concurrency=8)),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_saves_within_the_budget_and_keeps_the_order(way):
    check, run = WAYS[way]
    rule = judged("title", check)
    assert sum(mistakes(run(rule), ITEMS)) <= 0.1 * SIZE
    assert calls(rule) < 0.4 * SIZE


def test_decisions_and_the_report_tell_shortcuts_from_answers_that_were_bought():
    asked = []
    rule = judged(check=judge(lambda record: asked.append(record["id"]) or record["label"]))
    decisions = decided(rule)
    assert [each.item for each in decisions] == ITEMS
    assert sorted(asked) == [each.item["id"] for each in decisions if each.exact]
    assert rule.report().items == SIZE
    assert f"{SIZE - len(asked)} of {SIZE} answers were shortcuts" in str(rule.report())


@pytest.mark.parametrize(("size", "max_error"), [(SIZE, None), (50, 0.1), (0, 0.1)])
def test_with_no_budget_or_few_items_it_is_exact_and_buys_no_features(size, max_error):
    score = askless.resource(lambda record: record["score"], name="score", cost=0.01)
    rule, items = judged(score, max_error=max_error), ITEMS[:size]
    assert mapped(rule, items) == [*map(label, items)]
    assert rule.report().spent == pytest.approx(size)


def test_without_features_it_still_keeps_the_budget():
    hint = askless.check(lambda record: record["score"] > -3, name="hint", cost=0.001)
    rule = judged(None, hint & judge())
    assert sum(mistakes(mapped(rule), ITEMS, lambda r: r["score"] > -3 and r["label"])) <= 60
    assert rule.report().items == SIZE


@pytest.mark.parametrize("items", [range(1001), itertools.count()], ids=["sized", "endless"])
def test_too_many_items_are_refused_before_any_call(items, monkeypatch):
    monkeypatch.setattr("askless.runtime.items.MAX_ITEMS", 1000)
    with pytest.raises(askless.InputError, match="at most 1,000 items"):
        judged(float, judge(pytest.fail)).map(items, whole=True)


def test_progress_counts_each_call_and_ends_at_its_total():
    rule, shown = judged(), []
    whole.decide_whole(rule._engine, ITEMS, lambda *counts: shown.append(counts))
    assert [asked for asked, _ in shown] == list(range(calls(rule) + 1))
    assert all(asked <= expected <= 1.1 * SIZE for asked, expected in shown)
    assert shown[-1][1] < 1.2 * calls(rule)


@pytest.mark.parametrize(("cap", "least_decided"), [(10, 9), (80, 100)])
def test_what_a_cap_leaves_uncovered_is_undecided(cap, least_decided):
    rule = judged(max_spend=cap, on_cap="unknown")
    with pytest.warns(askless.SpendingCapWarning):
        decisions = decided(rule)
    answered = [each for each in decisions if each.value is not None]
    assert calls(rule) <= cap
    assert least_decided <= len(answered) < SIZE
    assert all("max_spend" in each.reason for each in decisions if each.value is None)
    assert sum(each.value != label(each.item) for each in answered) <= 0.1 * len(answered)


def test_a_cap_does_not_make_it_guess():
    rule = judged("noise", max_spend=100, on_cap="unknown", max_error=0.02)
    with pytest.warns(askless.SpendingCapWarning):
        answered = [each for each in decided(rule) if each.value is not None]
    assert sum(each.value != label(each.item) for each in answered) <= 0.02 * len(answered)


def test_a_failure_is_raised_in_its_turn_and_the_rest_follow():
    failed = set()

    def flaky(record):
        if record["id"] % 10 == 0:
            failed.add(record["id"])
            raise KeyError(record["id"])
        return record["label"]

    answers, raised = judged(check=judge(flaky), max_error=0.2).map(ITEMS, whole=True), set()
    for number in range(SIZE):
        try:
            next(answers)
        except KeyError:
            raised.add(number)
    assert raised == failed != set()


@pytest.mark.filterwarnings("ignore")
def test_an_outage_ends_it_in_the_first_round():
    rule = judged(check=judge(lambda record: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        mapped(rule)
    assert calls(rule) < 100


def test_an_item_whose_feature_fails_gets_its_exact_answer():
    decisions = decided(judged(lambda record: record["score"] / bool(record["id"] % 5)))
    assert all(each.exact for each in decisions[::5])
    assert not all(each.exact for each in decisions)


def test_guards_and_exact_checks_hold():
    safe = askless.check(lambda r: r["noise"] > 0.1, name="safe", cost=0.001)
    legal = askless.check(lambda r: r["noise"] < 0.99, name="legal", cost=0.3, exact=True)
    rule = judged(check=legal & judge(when=safe, otherwise=False))
    decisions = decided(rule)
    assert all(each.item["noise"] > 0.1 for each in decisions if "judge" in each.asked)
    assert all(each.values["legal"] for each in decisions if each.value or not each.exact)
    assert calls(rule) < 0.4 * SIZE


class Meter:
    """A judge that lists what it was paid for, and is interrupted once after so many calls."""

    def __init__(self, path, killed_at=None):
        self.path, self.killed_at, self.paid = path, killed_at, []

    def ask(self, record):
        if len(self.paid) == self.killed_at:
            self.killed_at = None
            raise KeyboardInterrupt
        self.paid.append(record["id"])
        return record["label"]

    def rule(self, **options):
        return judged(check=judge(self.ask), cache=self.path, **options)


@pytest.mark.parametrize("share", [0.4, 0.9])
def test_a_killed_table_goes_on_from_what_it_bought(share, tmp_path):
    mapped(unbroken := judged())
    meter = Meter(tmp_path / "paid.db", killed_at=int(share * calls(unbroken)))
    with pytest.raises(KeyboardInterrupt):
        mapped(meter.rule())
    before = set(meter.paid)
    decisions = decided(meter.rule())
    assert len(set(meter.paid)) == len(meter.paid)
    assert len(meter.paid) - len(before) < 0.8 * calls(unbroken)
    assert {each.item["id"] for each in decisions if each.cached and each.exact} == before
    assert sum(each.value != label(each.item) for each in decisions) <= 0.1 * SIZE


def test_a_cache_that_has_grown_gives_the_same_shuffle_and_other_audits(tmp_path):
    meter = Meter(tmp_path / "paid.db")

    def first_coins():
        return [coins.random() for coins in meter.rule()._engine.coins_for_table()]

    shuffle, audit = first_coins()
    assert first_coins() == [shuffle, audit]
    meter.rule()(ITEMS[0])
    assert first_coins()[0] == shuffle
    assert first_coins()[1] != audit
