"""A column of any Arrow type leaves a rule as it came."""

import narwhals
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import askless
from askless import Rule
from tests.runtime.arrow_types import COLUMNS

LIBRARIES = {
    "pyarrow": lambda table: table,
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype).set_axis([7, 7, 1, 0]),
}
NOT_IN_POLARS = ("run", "union", "interval", "twin", "zone", "decimal256", "list view")
CASES = [
    (name, library)
    for name in COLUMNS
    for library in LIBRARIES
    if library != "polars" or not any(word in name for word in NOT_IN_POLARS)
]


def rules(kept):
    def wanted(rows):
        return [n in kept for n in narwhals.from_native(rows)["n"]]

    first, second = (askless.check(wanted, name=name, batch=4, cost=1) for name in "ab")
    by_row = askless.check(lambda row: row["n"] in kept, name="by row", cost=0.1)
    return Rule(first & second), Rule(by_row & second)


def same(one, other):
    if isinstance(one, pd.DataFrame):
        columns = (pa.table({"x": pa.array(each["x"])}) for each in (one, other))
        return one.index.equals(other.index) and one.dtypes.equals(other.dtypes) and same(*columns)
    if pa.types.is_dictionary(getattr(one["x"], "type", pa.null())):  # Its codes may change.
        return one.schema == other.schema and one.to_pylist() == other.to_pylist()
    return one.schema == other.schema and one.equals(other)


@pytest.mark.parametrize(("name", "library"), CASES)
def test_every_type_passes_through(name, library):
    frame = LIBRARIES[library](pa.table({"n": range(4), "x": COLUMNS[name]}))
    for kept in [0, 2, 3], []:
        for rule in rules(kept):
            right = [n in kept for n in range(4)]
            assert narwhals.from_native(rule.mask(frame), series_only=True).to_list() == right
            assert [each.value for each in rule.decisions(frame)] == right
            result = rule.filter(frame)
            assert (type(result), len(result)) == (type(frame), len(kept))
            assert same(result[:0], frame[:0])
            assert all(same(result[at : at + 1], frame[n : n + 1]) for at, n in enumerate(kept))


@pytest.mark.parametrize("make", LIBRARIES.values(), ids=LIBRARIES)
def test_a_row_has_a_far_date_as_text(make):
    frame = make(pa.table({"day": pa.array([3_000_000, 1, 1, 1], pa.date32())}))
    days = [str(each.item["day"]) for each in Rule(askless.check(bool)).decisions(frame)]
    assert days[:2] == ["10183-09-21", "1970-01-02"]
