"""A pandas Series is matched to its batch by label, or refused. It never decides the wrong row."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import askless
from askless import InputError, Rule

SCORES = np.random.default_rng(0).permutation(60)
RIGHT = (SCORES > 29).tolist()
INDEXES = {
    "default": pd.RangeIndex(60),
    "shuffled": pd.Index(np.random.default_rng(1).permutation(60) + 100),
    "text": pd.Index([f"row {n}" for n in range(60)]),
    "dates": pd.date_range("2020-01-01", periods=60),
    "levels": pd.MultiIndex.from_product([range(6), list("abcdefghij")]),
    "missing": pd.Index([np.nan, *range(100, 159)]),
}
ways = pytest.mark.parametrize(
    ("options", "how"),
    [({}, {}), ({"max_spend": 1e9}, {}), ({}, {"concurrency": 2})],
    ids=["columns", "rows", "async"],
)


def rule_of(function, **options):
    return Rule(askless.check(function, name="high", cost=1, batch=25), **options)


def frame_with(index):
    return pd.DataFrame({"score": SCORES[: len(index)]}, index=index)


@ways
@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows["score"].sort_values() > 29,
        lambda rows: pd.Series(rows["score"].to_numpy() > 29),
    ],
    ids=["sorted", "fresh"],
)
def test_a_frames_rows_get_their_own_results(function, index, options, how):
    assert rule_of(function, **options).mask(frame_with(index), **how).tolist() == RIGHT


def test_a_resource_is_aligned_too():
    score = askless.resource(lambda rows: rows["score"].sort_values(), name="score", batch=25)
    rule = Rule(askless.check(lambda row, score: score == row["score"], name="own", needs=[score]))
    assert rule.mask(frame_with(INDEXES["text"])).all()


@ways
def test_repeated_labels_are_read_in_order_or_refused(options, how):
    frame = frame_with(pd.Index([7, 8, 9] * 20))
    assert rule_of(lambda rows: rows["score"] > 29, **options).mask(frame, **how).tolist() == RIGHT
    with pytest.raises(InputError, match=r'"high" returned a Series whose index repeats labels'):
        rule_of(lambda rows: rows["score"].sort_values() > 29, **options).mask(frame, **how)


@ways
def test_other_labels_are_refused(options, how):
    rule = rule_of(lambda rows: rows.groupby("score").size() > 0, **options)
    with pytest.raises(InputError, match=r"does not hold the labels.*to_numpy"):
        rule.mask(frame_with(INDEXES["text"]), **how)


def test_numbers_that_could_be_labels_or_positions_are_refused_where_it_matters():
    frame = pd.DataFrame({"score": [50, 0, 0, 40]}, index=[2, 0, 3, 1])
    with pytest.raises(InputError, match="labels or positions"):
        rule_of(lambda rows: pd.Series(rows["score"].to_numpy() > 29)).mask(frame)
    assert rule_of(lambda rows: pd.Series([True] * 4)).mask(frame).all()


@pytest.mark.parametrize(
    "function",
    [
        lambda items: pd.Series(items).sort_values() > 29,
        lambda items: pd.Series(items, index=items) > 29,
        lambda items: pd.Series(items, index=items).sort_index() > 29,
        lambda items: pd.Series(items) > 29,
    ],
)
def test_a_list_is_labelled_by_position_or_by_its_items(function):
    assert list(rule_of(function).map(SCORES.tolist())) == RIGHT


def test_a_list_of_records():
    records = [{"score": score} for score in SCORES]
    rule = rule_of(lambda items: pd.DataFrame(items).sort_values("score")["score"] > 29)
    assert list(rule.map(records)) == RIGHT
    with pytest.raises(InputError, match="does not hold the labels"):
        list(rule_of(lambda items: pd.DataFrame(items).groupby("score").size()).map(records))


@ways
def test_another_librarys_frame_is_labelled_by_position(options, how):
    rule = rule_of(lambda rows: rows.to_pandas()["score"].sort_values() > 29, **options)
    assert rule.mask(pl.DataFrame({"score": SCORES}), **how).to_list() == RIGHT
