"""whole=True: every way to call it, and what it does with caps, failures and copies."""

import asyncio
import itertools
from contextlib import nullcontext

import pandas as pd
import pytest

import askless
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
    assert f"{SIZE - len(asked)} answers took a shortcut" in str(rule.report())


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


def test_progress_counts_each_call_and_ends_at_its_total(monkeypatch):
    rule, shown = judged(), []
    bar = nullcontext(lambda *counts: shown.append(counts))
    monkeypatch.setattr("askless.api.running.table_progress", lambda spent: bar)
    mapped(rule)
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


def test_a_rule_of_several_judges_asks_each_only_where_it_is_in_doubt():
    wordy = judge(lambda record: "search" in record["title"], name="wordy")
    rule = judged(["title", "score"], judge() & ~wordy, max_error=0.05)
    items = records(2000)
    wrong = mistakes(mapped(rule, items), items, lambda r: r["label"] and not wordy(r))
    assert sum(wrong) <= 100
    assert rule.report().spent < 600


def test_without_features_it_stops_where_further_checks_seldom_matter():
    rare = [judge(lambda r, n=n: r["id"] % 997 != n, name=f"rare {n}") for n in range(4)]
    items = records(3000)
    exact = askless.Rule(askless.all_of(judge(), *rare))
    answers = list(exact.map(items))
    rule = exact.replace(max_error=0.05, seed=0)
    assert sum(a != b for a, b in zip(mapped(rule, items), answers, strict=True)) <= 150
    assert rule.report().spent < 0.7 * exact.report().spent


def test_a_resource_that_a_cheap_check_shares_is_fetched_once():
    fetched = []
    page = askless.resource(lambda r: fetched.append(r["id"]) or [r], name="page", cost=0.001)
    cheap = askless.check(
        lambda r, page: page[0]["noise"] < 0.9, name="cheap", needs=[page], cost=0
    )
    mapped(rule := judged(check=cheap & judge(lambda r, page: page[0]["label"], needs=[page])))
    assert sorted(fetched) == list(range(SIZE))
    assert calls(rule) < 0.4 * SIZE


def test_identical_items_get_one_answer_for_one_call():
    asked, items = [], [dict(each) for each in ITEMS * 3]
    fickle = judge(lambda r: asked.append(r["id"]) or r["label"] ^ (len(asked) % 40 == 0))
    decisions = decided(rule := judged(check=fickle), items)
    answers = [each.value for each in decisions]
    assert answers == answers[:SIZE] * 3
    assert (
        len(set(asked)) == len(asked) == calls(rule) == round(sum(each.cost for each in decisions))
    )
    assert rule.report().items == rule.report().budget.answers == 3 * SIZE


def test_items_with_the_same_key_are_identical():
    check = judge(key=lambda record: record["title"])
    mapped(rule := judged("title", check, max_error=0.001))
    assert calls(rule) == len({each["title"] for each in ITEMS}) < SIZE


def test_items_that_only_look_alike_are_not():
    items = [1, 1.0, True, "1", (1,), [1], {"a": 1}, {"a": True}, object(), object()]
    mapped(rule := judged(None, judge(bool)), items)
    assert calls(rule) == len(items)


def test_a_failure_names_its_row_and_the_way_past_it():
    rule = judged(check=judge(lambda record: 1 / (record["id"] - 7) > 0), max_error=0.001)
    with pytest.raises(ZeroDivisionError) as raised:
        rule.filter(pd.DataFrame(ITEMS), whole=True)
    assert "row 7 of the table" in raised.value.__notes__[-1]
    assert 'on_error="unknown"' in raised.value.__notes__[-1]


@pytest.mark.parametrize("whole", [True, False])
def test_the_least_likely_shortcuts_hold_most_of_the_mistakes(whole):
    items = [each | {"score": each["score"] + 8 * each["noise"]} for each in records(3000)]
    decisions = list(judged().decisions(items, whole=whole))
    assert all((each.chance is None) == each.exact for each in decisions)
    shortcuts = sorted((each for each in decisions if not each.exact), key=lambda each: each.chance)
    wrong = [each.value != label(each.item) for each in shortcuts]
    assert sum(wrong[: len(wrong) // 4]) > sum(wrong) / 2 > 0
    assert 0.3 < sum(1 - each.chance for each in shortcuts) / sum(wrong) < 3


def test_a_long_text_is_read_to_its_end():
    items = [each | {"page": "so on " * 1000 + each["title"]} for each in ITEMS]
    mapped(rule := judged("page"), items)
    assert calls(rule) < 0.5 * SIZE


def test_a_table_in_many_blocks_saves_as_one_does(monkeypatch):
    monkeypatch.setattr("askless.tables.learning.study._BLOCK_ROWS", 500)
    items = records(3000)
    assert sum(mistakes(mapped(rule := judged(max_error=0.03), items), items)) <= 90
    assert calls(rule) < 600


def test_features_that_cost_more_than_they_save_are_given_up():
    noise = askless.resource(lambda record: record["noise"], name="noise", cost=0.3)
    mapped(rule := judged(noise, max_error=0.02), records(4000))
    assert rule.report().resources["noise"].fetched == 1500
    assert rule.report().budget.advice.limited_by == "feature prices"


def test_rows_with_a_cell_that_cannot_be_compared_stay_apart():
    frame = pd.DataFrame(records(2500)).assign(month=pd.Period("2024-01"))
    assert (judged(max_error=0.02).mask(frame, whole=True) != frame["label"]).sum() <= 50


def test_rows_that_a_batch_can_tell_apart_by_their_index_stay_apart():
    frame = pd.DataFrame({"lang": ["en"] * 40}, index=[f"page {n}" for n in range(40)])
    odd = judge(lambda rows: [int(name[5:]) % 2 for name in rows.index], batch=8)
    assert judged("lang", odd).mask(frame, whole=True).tolist() == [False, True] * 20
