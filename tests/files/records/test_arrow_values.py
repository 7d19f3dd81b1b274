import csv
import json
import subprocess
import sys
import uuid
from datetime import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askless.errors import InputError
from askless.files.records.readers import read_items
from tests.files.copying import copy_records, save

NANO = pa.timestamp("ns")
INSTANT = "1970-01-01T00:00:00.000000001"
LAST_DAY = datetime(9999, 12, 31, 1, 2, 3, 4)

# A value, its type, and how JSON spells it.
CASES = [
    (None, pa.null(), None),
    (2**64 - 1, pa.uint64(), 2**64 - 1),
    (np.float16(1.5), pa.float16(), 1.5),
    (float("-inf"), pa.float32(), float("-inf")),
    ([float("nan")], pa.list_(pa.float64()), [float("nan")]),
    (Decimal("1.10"), pa.decimal128(5, 2), "1.10"),
    (Decimal(10**60), pa.decimal256(70, 0), str(10**60)),
    ("é", pa.large_string(), "é"),
    ("é", pa.string_view(), "é"),
    ("é", pa.dictionary(pa.int8(), pa.string()), "é"),
    (b"\xff", pa.binary(), "/w=="),
    (b"\xff", pa.binary(1), "/w=="),
    (b"\xff", pa.binary_view(), "/w=="),
    (uuid.UUID(int=1).bytes, pa.uuid(), str(uuid.UUID(int=1))),
    ("[1]", pa.json_(), "[1]"),
    (1, pa.date32(), "1970-01-02"),
    (86_400_000, pa.date64(), "1970-01-02"),
    (3_000_000, pa.date32(), "10183-09-21"),
    (1, pa.time32("s"), "00:00:01"),
    (1, pa.time64("ns"), "00:00:00.000000001"),
    (1, pa.duration("s"), "PT1S"),
    (-1, pa.duration("ns"), "-PT0.000000001S"),
    (2**62, pa.duration("s"), f"PT{2**62}S"),
    (1, NANO, INSTANT),
    (1000, NANO, "1970-01-01T00:00:00.000001"),
    (-1, NANO, "1969-12-31T23:59:59.999999999"),
    (1, pa.timestamp("ns", "Asia/Tokyo"), f"{INSTANT}Z"),
    (0, pa.timestamp("ms", "+09:00"), "1970-01-01T09:00:00+09:00"),
    (0, pa.timestamp("ms", "No/Such"), "1970-01-01T00:00:00.000Z"),
    (253_402_300_800_000, pa.timestamp("ms"), "10000-01-01T00:00:00.000"),
    ([1, None], pa.list_(NANO), [INSTANT, None]),
    ([1], pa.large_list(NANO), [INSTANT]),
    ([1], pa.list_(NANO, 1), [INSTANT]),
    ([1], pa.list_view(NANO), [INSTANT]),
    (["a"], pa.list_(pa.dictionary(pa.int32(), pa.string())), ["a"]),
    ([(1, 1)], pa.map_(pa.int8(), NANO), [[1, INSTANT]]),
    ({"at": 1, "n": None}, pa.struct({"at": NANO, "n": pa.int8()}), {"at": INSTANT, "n": None}),
    ((1, 2), pa.struct([("a", pa.int8()), ("a", pa.int8())]), [["a", 1], ["a", 2]]),
    ([1, 2], pa.fixed_shape_tensor(pa.int8(), [2]), [1, 2]),
]

WITHOUT_PANDAS = """
import sys
from pathlib import Path
class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoPandas())
from tests.files.copying import copy_records
def keep(fields):
    assert fields["nano"].year == 1970
    return fields["n"] != 1
for suffix in (".pq", ".jsonl", ".csv"):
    copy_records([path := Path(sys.argv[1])], path.with_suffix(suffix), keep)
"""


@pytest.mark.parametrize("has_pandas", [True, False])
def test_every_type_reaches_every_format(tmp_path, has_pandas):
    columns = {str(at): pa.array([value] * 3, type) for at, (value, type, _) in enumerate(CASES)}
    table = pa.table(columns | {"n": [0, 1, 2], "nano": pa.array([1] * 3, NANO)})
    pq.write_table(table, path := tmp_path / "in.parquet", row_group_size=2)
    if has_pandas:
        for suffix in (".pq", ".jsonl", ".csv"):
            copy_records([path], path.with_suffix(suffix), lambda fields: fields["n"] != 1)
    else:
        subprocess.run([sys.executable, "-c", WITHOUT_PANDAS, path], check=True)

    assert pq.read_schema(path.with_suffix(".pq")) == pq.read_schema(path)
    again = copy_records([path.with_suffix(".pq")], tmp_path / "again.jsonl")
    assert again.read_text() == path.with_suffix(".jsonl").read_text()
    _, item = read_items(again)
    _, row = csv.DictReader(path.with_suffix(".csv").read_text().splitlines())
    for name, (_, type, spelled) in zip(columns, CASES, strict=True):
        assert repr(item[name]) == repr(spelled), type
        cell = spelled if isinstance(spelled, str | None) else json.dumps(spelled)
        assert row[name] == (cell or "").replace(" ", ""), type


def test_text_that_is_not_utf8_is_kept(tmp_path):
    table = pa.table({"s": pa.array([b"a\xff"]).view(pa.string())})
    output = copy_records([save(tmp_path / "in.parquet", table)], tmp_path / "out.jsonl")
    assert output.read_text() == '{"s":"a\\udcff"}\n'


def save_int96(path, table):
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    return path


def test_int96_keeps_its_years_and_its_nanoseconds(tmp_path):
    far = {"far": [LAST_DAY, datetime.min], "deep": [[{"at": LAST_DAY}], None]}
    table = pa.table(far | {"fine": pa.array([1, None], NANO)})
    path = save_int96(tmp_path / "in.parquet", table)
    assert [item["far"] for item in read_items(path)] == far["far"]
    assert pq.read_table(copy_records([path], tmp_path / "out.parquet")) == table
    first, _ = read_items(copy_records([path], tmp_path / "out.jsonl"))
    assert (first["far"], first["fine"]) == (LAST_DAY.isoformat(), INSTANT)


def test_int96_that_needs_both_in_one_column_is_refused(tmp_path):
    table = pa.table(
        {"s": pa.array([(LAST_DAY, 1)], pa.struct({"a": pa.timestamp("us"), "b": NANO}))}
    )
    with pytest.raises(InputError, match="both nanoseconds and years"):
        read_items(save_int96(tmp_path / "in.parquet", table))
