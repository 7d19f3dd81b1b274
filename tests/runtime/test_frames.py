"""Dataframes keep their type and index, and a rule works inside other engines' queries."""

import asyncio

import duckdb
import narwhals
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import askless
from askless import Rule

LIBRARIES = {
    "pandas": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
}
libraries = pytest.mark.parametrize("make", LIBRARIES.values(), ids=LIBRARIES)

# A cap needs a case for each row, so it takes a rule off the vectorised path.
paths = pytest.mark.parametrize("options", [{}, {"max_spend": 1e9}], ids=["columns", "rows"])


def above(column, bound, seen=None):
    def function(frame):
        if seen is not None:
            seen.append(frame)
        return (narwhals.from_native(frame)[column] > bound).to_native()

    return askless.check(function, name=f"{column} above {bound}", cost=1, batch=50)


def listed(column):
    return narwhals.from_native(column, series_only=True).to_list()


@libraries
@paths
def test_a_mask_and_a_filter_are_in_the_callers_type(make, options):
    a, b = np.random.default_rng(0).integers(0, 10, (2, 500)).tolist()
    frame, seen = make({"a": a, "b": b, "n": list(range(500))}), []
    rule = Rule(above("a", 4) & ~above("b", 6, seen), strategy="written", **options)
    right = [x > 4 and y <= 6 for x, y in zip(a, b, strict=True)]
    mask = rule.mask(frame)
    assert type(mask) is type(frame["a"])
    assert listed(mask) == right
    assert all(type(each) is type(frame) and 0 < len(each) <= 50 for each in seen)
    assert [n for each in seen for n in listed(each["n"])] == [n for n in range(500) if a[n] > 4]
    kept = rule.filter(frame)
    assert type(kept) is type(frame)
    assert listed(kept["n"]) == np.flatnonzero(right).tolist()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_rows_that_are_true_for_different_reasons_stay_in_order(make):
    a, b, c = np.random.default_rng(0).integers(0, 10, (3, 600))
    frame = make({"a": a, "b": b, "c": c, "n": np.arange(600)})

    def picky(rows):
        if 400 in listed(rows["n"]):
            raise ValueError
        return (narwhals.from_native(rows)["c"] > 2).to_native()

    first = askless.check(picky, cost=1, batch=50)
    rule = Rule(first & above("a", 6) | above("b", 7), strategy="written", on_error="unknown")
    right = (c > 2) & (np.arange(600) != 400) & (a > 6) | (b > 7)
    assert listed(rule.filter(frame)["n"]) == np.flatnonzero(right).tolist()
    assert listed(rule.mask(frame)) == right.tolist()


@pytest.mark.parametrize("library", [pd, pl])
def test_what_a_check_does_to_its_batch_stays_out_of_the_result(library):
    def untidy(rows):
        flags = rows["n"] % 2 == 0
        if library is pl:
            rows.drop_in_place("other")
        else:
            del rows["other"]
        return flags

    frame = library.DataFrame({"n": range(100), "other": range(100)})
    kept = Rule(askless.check(untidy, cost=1, batch=1000) & above("other", 9)).filter(frame)
    assert listed(kept["other"]) == list(range(10, 100, 2))
    assert list(frame.columns) == ["n", "other"]


def test_polars_keeps_a_column_of_objects():
    things = [object() for _ in range(100)]
    frame = pl.DataFrame({"n": range(100), "thing": pl.Series(things, dtype=pl.Object)})
    assert Rule(above("n", 4) & ~above("n", 90)).filter(frame)["thing"].to_list() == things[5:91]


@libraries
@paths
def test_a_null_in_a_returned_column_is_unknown(make, options):
    frame, big = make({"a": [1, None, 9]}), above("a", 4)
    assert listed(Rule(big, **options).mask(frame)) == [False, False, True]
    rule = Rule(~big, **options)
    assert listed(rule.mask(frame)) == [True, False, False]
    assert rule.report().answers["unknown"] == 1


@paths
@pytest.mark.parametrize(
    ("returned", "negated"),
    [
        ([True, None, False], [False, True, True]),
        (np.array([True, None, False]), [False, True, True]),
        (pa.array([True, None, False]), [False, False, True]),
        (pd.array([True, None, False]), [False, False, True]),
        (pd.Series([True, None, False]), [False, False, True]),
        (pd.Series([0.5, np.nan, 0.0]), [False, False, True]),
        (pl.Series([None, None, None]), [False, False, False]),
        (pl.Series([7, None, 0]), [False, False, True]),
    ],
)
def test_none_is_false_in_a_list_and_unknown_in_any_column(options, returned, negated):
    rule = Rule(~askless.check(lambda frame: returned, name="given", cost=1, batch=8), **options)
    assert rule.mask(pd.DataFrame({"a": [1, 2, 3]})).tolist() == negated


@libraries
@paths
def test_an_empty_frame_calls_nothing(make, options):
    frame, seen = make({"a": [1]})[:0], []
    rule = Rule(above("a", 0, seen), **options)
    assert listed(rule.mask(frame)) == []
    assert narwhals.from_native(rule.filter(frame)).schema == narwhals.from_native(frame).schema
    assert not seen


@libraries
def test_a_one_item_check_gets_a_row_as_a_mapping(make):
    rows = []
    named = askless.check(lambda row: rows.append(dict(row)) or row["s"] == "y", name="s", cost=9)
    mask = Rule(above("a", 4) & named).mask(make({"a": [1, 5, 9], "s": ["y", "n", "y"]}))
    assert listed(mask) == [False, False, True]
    assert rows == [{"a": 5, "s": "n"}, {"a": 9, "s": "y"}]


@paths
@pytest.mark.parametrize(
    "index",
    [
        [7, 7, 3, 3, 7],
        list("edcba"),
        pd.MultiIndex.from_arrays([[1, 1, 1, 2, 2], list("aabbb")], names=["n", "s"]),
        pd.date_range("2020", periods=5, name="day"),
    ],
)
def test_pandas_keeps_its_index_and_dtypes(options, index):
    columns = {
        "a": pd.array([9, None, 9, 1, 9], dtype="Int64"),
        "b": [1.0, 1.0, np.nan, 1.0, 1.0],
        "kind": pd.Categorical(list("xyxyz")),
        0: pd.array(list("abcde"), dtype="string"),
    }
    frame, seen = pd.DataFrame(columns, index=index), []
    before = frame.copy()
    rule = Rule(above("a", 4) & above("b", 0, seen), strategy="written", **options)
    right = pd.Series([True, False, False, False, True], index=frame.index)
    pd.testing.assert_series_equal(rule.mask(frame), right, check_names=False)
    assert sorted(label for each in seen for label in each.index) == sorted(frame.index.delete(3))
    pd.testing.assert_frame_equal(rule.filter(frame), frame.iloc[[0, 4]], check_freq=False)
    pd.testing.assert_frame_equal(frame, before)


@libraries
@paths
def test_a_bad_row_loses_only_its_own_answer(make, options):
    def picky(frame):
        return [1 / (n - 37) > 0 for n in listed(frame["n"])]

    rule = Rule(~askless.check(picky, batch=64), on_error="unknown", **options)
    assert listed(rule.mask(make({"n": list(range(100))}))) == [n < 37 for n in range(100)]
    assert rule.report().answers["failed"] == 1


@libraries
def test_a_batch_resource_arrives_as_a_list(make):
    doubled = askless.resource(lambda f: [2 * a for a in listed(f["a"])], name="doubled", batch=2)
    big = askless.check(lambda f, twice: [n > 4 for n in twice], needs=[doubled], batch=8)
    assert listed(Rule(big).mask(make({"a": [1, 3, 2, 4, 5]}))) == [False, True, False, True, True]


def test_a_frame_is_never_taken_for_a_list_of_its_column_names():
    rule, frame = Rule(askless.check(bool)), pd.DataFrame({"a": [1]})
    for method in (rule.map, rule.amap, rule.afilter, rule.adecisions):
        with pytest.raises(TypeError, match="dataframe"):
            method(frame)
    with pytest.raises(TypeError, match=r"pyarrow\.table"):
        rule.filter(pa.record_batch({"a": [1]}))
    with pytest.raises(TypeError, match="Collect it"):
        rule.filter(pl.LazyFrame({"a": [1]}))


def test_a_rule_is_an_arrow_function_inside_duckdb():
    sevenths = askless.check(
        lambda table: table["a"].to_numpy() % 7 == 0, name="sevenths", cost=1, batch=4096
    )
    big = askless.check(lambda table: pc.greater(table["b"], 4), name="big", cost=50, batch=4096)
    rule = Rule(big & sevenths)
    with duckdb.connect() as connection:
        connection.create_function(
            "keep",
            lambda a, b: rule.mask(pa.table({"a": a, "b": b})),
            ["BIGINT", "BIGINT"],
            "BOOLEAN",
            type="arrow",
        )
        kept = connection.sql("FROM range(9000) t(n) WHERE keep(n, n % 10) ORDER BY n").fetchall()
    assert kept == [(n,) for n in range(9000) if n % 7 == 0 and n % 10 > 4]
    assert rule.report().items == 9000
    assert rule.report().checks["big"].asked < 2000


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_rule_filters_a_lazy_polars_query(engine):
    rule = Rule(above("a", 500) & above("b", 7))
    keep = pl.struct("a", "b").map_batches(
        lambda rows: rule.mask(rows.struct.unnest()), return_dtype=pl.Boolean, is_elementwise=True
    )
    query = pl.LazyFrame({"a": range(1000)}).with_columns(b=pl.col("a") % 10).filter(keep)
    kept = query.collect(engine=engine)["a"].to_list()
    assert kept == [n for n in range(501, 1000) if n % 10 > 7]
    assert rule.report().items == 1000


@pytest.mark.parametrize("in_notebook", [False, True])
def test_async_checks_run_on_a_frame_with_concurrency(in_notebook):
    running, most = set(), []

    async def even(row):
        running.add(row["n"])
        await asyncio.sleep(0.002)
        most.append(len(running))
        running.remove(row["n"])
        return row["n"] % 2 == 0

    async def small(rows):
        return rows["n"] < 30

    rule = Rule(askless.check(even, cost=1) & askless.check(small, batch=8, cost=9))
    frame = pl.DataFrame({"n": range(40)})

    def use():
        assert rule.filter(frame, concurrency=4)["n"].to_list() == list(range(0, 30, 2))
        assert rule.mask(frame, concurrency=4).sum() == 15
        assert [each.item["n"] for each in rule.decisions(frame, concurrency=4)] == list(range(40))

    async def cell():
        use()

    asyncio.run(cell()) if in_notebook else use()
    assert 1 < max(most) <= 4
