"""Joins, against every pair's true answer and a count of calls from outside."""

import random
import string

import numpy as np
import pandas as pd
import polars as pl
import pytest

import askless
from askless import InputError, Rule

LIMITS = {"min_recall": 0.9, "min_precision": 0.9, "seed": 0}


def shop(things, seed, letters=string.ascii_lowercase):
    """Each shop spells a thing's name in its own way."""

    def name(thing):
        own, slip = random.Random(thing), random.Random(f"{seed} {thing} {next(places)}")
        words = ["".join(own.choices(letters, k=6)) for _ in range(3)]
        words[slip.randrange(3)] = slip.choice(["new", "big", "red"])
        return " ".join(words).upper() if seed else " ".join(words)

    places = iter(range(len(things)))
    return [{"thing": each, "name": name(each), "row": at} for at, each in enumerate(things)]


LEFT, RIGHT = shop(range(400), 0), shop(range(100, 550), 1)


@pytest.fixture
def same():
    def same(pair):
        same.calls.append((pair["left"]["row"], pair["right"]["row"]))
        return pair["left"]["thing"] == pair["right"]["thing"]

    same.calls = []
    check = askless.check(same, cost=1, harmless_edit="same.calls")
    check.calls = same.calls
    return check


def true_pairs(left, right):
    return [(a, b) for a in left for b in right if a["thing"] == b["thing"]]


def shares(found, true):
    right = sum(a["thing"] == b["thing"] for a, b in found)
    return right / len(true), right / len(found)


def test_with_no_limits_every_candidate_is_asked_once(same):
    rule, left, right = Rule(same), LEFT[:200], RIGHT[:200]
    assert rule.join(left, right, on="name") == true_pairs(left, right)
    join = rule.report().join
    assert join.candidates < len(same.calls) == len({*same.calls}) <= join.candidates + 80 < 2000
    assert (join.pairs, rule.report().spent) == (40_000, len(same.calls))
    assert join.most_outside == pytest.approx((40_000 - join.candidates) * (1 - 0.05**0.025), 0.01)


def test_limits_hold_for_few_calls_and_a_rerun_is_free_and_identical(same, tmp_path):
    options = LIMITS | {"seed": None, "confidence": 0.999, "cache": tmp_path / "db"}
    found = Rule(same, **options).join(LEFT, RIGHT, on="name")
    calls = len(same.calls)
    assert min(shares(found, true_pairs(LEFT, RIGHT))) >= 0.9
    assert Rule(same, **options).join(LEFT, RIGHT, on="name") == found
    assert len(same.calls) == calls < 1600


@pytest.mark.parametrize("limits", [{}, LIMITS])
def test_rows_with_many_matches_get_more_candidates(same, limits):
    left, right = shop([*range(60), *[0] * 20], 0), shop([*range(60), *[0] * 30, *[1] * 15], 1)
    found = Rule(same, **limits).join(left, right, on="name")
    assert min(shares(found, true_pairs(left, right))) >= 0.95


def test_duplicates_come_once_in_any_script(same):
    items = shop(
        [*range(80), *range(40)],
        0,
        letters="的一是不了人我在有他这中大来上国个到说们为子和你地出道",
    )
    expected = [(a, b) for a, b in true_pairs(items, items) if a["row"] < b["row"]]
    assert Rule(same).duplicates(items, on="name") == expected


def test_all_pairs_finds_matches_that_look_nothing_alike(same):
    left, right = LEFT[100:160], [each | {"name": f"x{each['row']}"} for each in RIGHT[:60]]
    assert len((rule := Rule(same, seed=0)).join(left, right, on="name")) < 20
    assert rule.report().join.most_outside >= 60
    found = Rule(same, **LIMITS).join(left, right, on="name", all_pairs=True)
    assert min(shares(found, true_pairs(left, right))) >= 0.9


def test_an_embedding_is_bought_once_and_counts_toward_the_bill(same, tmp_path):
    @askless.resource(cost=0.01, batch=50, key=lambda row: row["thing"])
    def meaning(rows):
        return [np.random.default_rng(row["thing"]).normal(size=32) for row in rows]

    left, right = LEFT[50:150], RIGHT[:100]
    for spent in 1.5, 0:
        rule, before = Rule(same, cache=tmp_path / "db"), len(same.calls)
        assert rule.estimate(left, right, on=meaning).pilot_cost >= spent
        assert rule.join(left, right, on=meaning) == true_pairs(left, right)
        assert rule.report().spent == pytest.approx(spent + len(same.calls) - before, abs=0.01)
    assert rule.report().spent_on_earlier_versions == 0


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_give_their_rows_side_by_side(same, frame):
    right = [{"title": each.pop("name"), **each} for each in shop(range(120, 140), 1)]
    joined = Rule(same).join(frame(LEFT[100:130]), frame(right), on={"name": "title"})
    assert [*joined.columns] == ["thing", "name", "row", "title", "thing_right", "row_right"]
    assert [*joined["thing"]] == [*joined["thing_right"]] == [*range(120, 130)]
    assert len(Rule(same).join(frame(LEFT[:1]), frame(right), on={"name": "title"})) == 0


def test_a_forecast_prices_all_pairs_and_is_reused(same):
    forecast = (rule := Rule(same, **LIMITS)).estimate(LEFT, RIGHT, on="name")
    every, candidates, covered, chosen = (each.calls for each in forecast.options)
    assert 180_000 == pytest.approx(every, 0.01) and every > covered > candidates > chosen
    rule.join(LEFT, RIGHT, on="name")
    assert chosen / 2 < len(same.calls) == len({*same.calls}) < 2 * chosen


def test_a_cap_holds_and_a_higher_one_goes_on(same, tmp_path):
    with pytest.raises(askless.SpendingCapError) as raised:
        Rule(same, max_spend=300, cache=tmp_path / "db").join(LEFT[:200], RIGHT[:200], on="name")
    assert len(same.calls) == 300
    assert all(a["thing"] == b["thing"] for a, b in raised.value.partial)
    assert len(Rule(same, cache=tmp_path / "db").join(LEFT[:200], RIGHT[:200], on="name")) == 100
    assert len(same.calls) == len({*same.calls})


def test_texts_and_empty_lists_need_no_options():
    equal = Rule(askless.check(lambda pair: pair["left"].lower() == pair["right"].lower()))
    assert equal.join(["Tea", "Milk"], ["milk", "rice"]) == [("Milk", "milk")]
    assert equal.join([], ["tea"]) == equal.duplicates(["tea"]) == equal.join(["a"], ["xyz"]) == []


@pytest.mark.parametrize(
    ("options", "on", "message"),
    [({"max_error": 0.1}, "name", "min_recall and min_precision"), ({}, "nam", 'mean "name"')],
)
def test_bad_input_is_refused_before_any_call(same, options, on, message):
    with pytest.raises(InputError, match=message):
        Rule(same, **options).join(LEFT, RIGHT, on=on)
    assert not same.calls


def test_a_judges_slips_do_not_widen_it_for_ever(same):
    def sloppy(pair):
        return same(pair) or hash((pair["left"]["row"], pair["right"]["row"])) % 100 == 0

    Rule(askless.check(sloppy, cost=1)).join(LEFT[:120], RIGHT, on="name")
    assert len(same.calls) < 3000


def test_a_common_name_keeps_all_its_matches(same):
    left, right = (
        [e | {"name": "Ann Lee"} if e["row"] < 30 else e for e in LEFT[:60]] for _ in "ab"
    )
    assert Rule(same).join(left, right[::-1], on="name") == true_pairs(left, right)
    assert len(same.calls) == len({*same.calls})


def test_a_join_after_a_larger_forecast_pays_nothing_twice(same):
    (rule := Rule(same)).estimate(LEFT, RIGHT, on="name")
    rule.join(LEFT[100:200], RIGHT[:100], on="name")
    assert len(same.calls) == len({*same.calls})


def test_all_pairs_cost_what_was_forecast(same):
    rule, lists = Rule(same, **LIMITS), (LEFT[100:300], RIGHT[:200])
    forecast = rule.estimate(*lists, on="name", all_pairs=True)
    rule.join(*lists, on="name", all_pairs=True)
    assert forecast.low < len(same.calls) < forecast.high < 20_000
