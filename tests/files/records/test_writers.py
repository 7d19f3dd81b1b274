import decimal
import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askless.errors import InputError, InputWarning
from askless.files.options import Format
from askless.files.records.readers import read_items
from askless.files.records.writers import layout_for
from tests.files.copying import copy_records, save


@pytest.fixture
def copy(tmp_path):
    def copy(name, content, output, keep=lambda fields: True, scan=False, **added):
        inputs = [save(tmp_path / name, content)]
        return copy_records(inputs, tmp_path / output, keep, scan, added)

    return copy


@pytest.fixture
def join(tmp_path):
    def join(output, inputs):
        paths = [save(tmp_path / name, content) for name, content in inputs.items()]
        return copy_records(paths, tmp_path / output)

    return join


def test_json_lines_keep_their_bytes(copy):
    lines = '{ "n":1.10, "s":"\\u00e9é\\ud800" }\r\n{"n": NaN}\n'
    assert copy("in.jsonl", lines, "out").read_bytes() == lines.encode()


def test_added_fields_never_clobber(copy):
    path = copy("in.jsonl", '{"why": 1.10}\n{ }', "out", why={"a": True})
    assert path.read_text() == '{"why": 1.10,"why_2":{"a":true}}\n{ "why":{"a":true}}\n'
    path = copy("in.csv", "why\n1\n", "out", why={"a": True})
    assert path.read_text() == 'why,why_2\n1,"{""a"":true}"\n'


def test_a_table_keeps_its_cells_and_separator(copy):
    table = 'id;note\n007;"a\rb"\n1,50; x \n'
    assert copy("in.csv", table, "out.csv").read_bytes() == table.encode()
    assert copy("in.csv", table, "out.csv", keep=lambda _: False).read_text() == "id;note\n"


@pytest.mark.parametrize(
    "output", ["o.jsonl.gz", "o.csv.zst", "o.tsv.xz", "o.jsonl.bz2", "o.parquet", "o.parquet.gz"]
)
def test_text_stays_text_in_every_format(copy, output):
    path = copy("in.csv", "id,b\n007,é\n", output, why="x")
    assert list(read_items(path)) == [{"id": "007", "b": "é", "why": "x"}]


def test_parquet_keeps_its_schema(copy):
    rows = range(3000)
    table = pa.table(
        {
            "n": pa.array(rows, pa.int16()),
            "price": pa.array([decimal.Decimal("1.10")] * len(rows)),
            "kind": pa.array([f"k{n // 700}" for n in rows]).dictionary_encode(),
            "view": pa.array(map(str, rows), pa.string_view()),
            "tags": [[{"a": n}] for n in rows],
        },
        metadata={"origin": "test"},
    )
    path = copy("in.parquet", table, "out.parquet", keep=lambda fields: fields["n"] % 7 == 0)
    written = pq.read_table(path)
    assert written.schema.equals(pq.read_schema(path.with_stem("in")), check_metadata=True)
    assert written.to_pylist() == table.to_pylist()[::7]


def test_parquet_with_added_fields_or_no_rows(copy):
    table = pa.table({"n": [1]})
    assert list(read_items(copy("in.parquet", table, "o.pq", n=[2]))) == [{"n": 1, "n_2": "[2]"}]
    assert pq.read_table(copy("in.parquet", table, "o.pq", keep=lambda _: False)) == table[:0]


def test_a_late_field_or_type_reaches_parquet(copy):
    lines = '{"n": 1}\n' * 1500 + json.dumps({"n": 1.5, "late": {"a": "x"}})
    items = list(read_items(copy("in.jsonl", lines, "out.parquet")))
    assert items[0] == {"n": 1, "late": None}
    assert items[-1] == {"n": 1.5, "late": {"a": "x"}}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("out.csv", "line 2: the field 'b' has no column"),
        ("out.xlsx", "line 2: the field 'b' has no column"),
    ],
)
def test_what_does_not_fit_is_refused(copy, tmp_path, output, message):
    with pytest.raises(InputError, match=message):
        copy("in.jsonl", '{"a": 1}\n{"a": "x", "b": 2}\n', output)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize("scan", [True, False])
@pytest.mark.parametrize(
    "values",
    [
        [0.5, True],
        [1, True],
        [2**53 + 1, 0.5],
        [2**64],
        [2**63, -1],
        [{}, {}],
        [[{}]],
        [{"a": {}}],
        ["1", 1],
        ["", [], None],
        [[1, "a"]],
        [{"a": 1}, [1]],
        ["\ud800"],
        [{"\ud800": 1}],
        [json.loads("[" * 150 + "]" * 150)],
        [{str(n): n} for n in range(1100)],
    ],
    ids=lambda values: ascii(values)[:20],
)
def test_what_no_parquet_type_holds_is_kept_as_json(copy, values, scan):
    lines = "".join(json.dumps({"v": value}) + "\n" for value in values)
    with pytest.warns(InputWarning, match="values of 'v', so they are JSON text"):
        path = copy("in.jsonl", lines, "out.parquet", scan=scan)
    assert repr([item["v"] for item in read_items(path)]) == repr(values)
    assert repr([text and json.loads(text) for text in pl.read_parquet(path)["v"]]) == repr(values)


@pytest.mark.parametrize(
    "values",
    [[2**63, 0], [-(2**63), 2**63 - 1], [float("nan"), None], [[], None], [[None]], [{"a": None}]],
)
def test_other_json_values_keep_a_type_in_parquet(copy, values):
    lines = "".join(json.dumps({"v": value}) + "\n" for value in values)
    written = pq.read_table(copy("in.jsonl", lines, "out.parquet", scan=True))
    assert repr(written["v"].to_pylist()) == repr(values)


def test_a_value_that_is_dropped_does_not_change_the_type(copy):
    lines = '{"n": 1}\n{"n": "one", "b": true}\n'
    path = copy("in.jsonl", lines, "out.parquet", lambda fields: fields["n"] == 1, scan=True)
    assert pq.read_schema(path) == pa.schema({"n": pa.int64(), "b": pa.bool_()})


def test_a_cell_keeps_nan_and_broken_text(copy):
    lines = '{"a": NaN, "b": [-Infinity, null], "c": null, "d": "\\ud83d"}'
    with pytest.warns(InputWarning, match="not valid Unicode"):
        path = copy("in.jsonl", lines, "out.csv")
    assert path.read_text() == 'a,b,c,d\nNaN,"[-Infinity,null]",,\\ud83d\n'


@pytest.mark.parametrize("rows", ['1\ta 5" nail\n2\t"Yes"\n', '1\t"Yes"\n2\t"two\nlines"\n'])
def test_tsv_is_copied_with_its_quotes(copy, tmp_path, rows):
    assert copy("in.tsv", f"id\ttext\n{rows}", "out.tsv").read_text() == f"id\ttext\n{rows}"
    path = copy("in.tsv", f"id\ttext\n{rows}", "out.tsv", why={"a": False})
    items = [item | {"why": '{"a":false}'} for item in read_items(tmp_path / "in.tsv")]
    assert list(read_items(path)) == items


def test_a_json_output_is_an_array_if_its_input_was(copy):
    array = '[\n  {\n    "n": 1.10\n  },\n  {"n": 2}\n]'
    assert copy("in.json", array, "out.json").read_text() == '[\n{"n": 1.10},\n{"n": 2}\n]\n'
    assert copy("in.json", array, "out.jsonl").read_text() == '{"n": 1.10}\n{"n": 2}\n'
    assert json.loads(copy("in.json", array, "out.json", lambda _: False).read_text()) == []
    assert copy("in.json", '{"n": 1}\n', "out.json").read_text() == '{"n": 1}\n'


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_an_output_with_nothing_kept_has_the_columns(tmp_path, suffix):
    shard = save(tmp_path / "in.jsonl", '{"a": 1}\n{"a": 2, "b": "x"}\n')
    (tmp_path / "out").mkdir()
    empty = copy_records([shard], tmp_path / "out" / f"0{suffix}", keep=lambda _: False)
    copy_records([shard], tmp_path / "out" / f"1{suffix}")
    scan = pl.scan_csv if suffix == ".csv" else pl.scan_parquet
    assert scan(tmp_path / "out" / "*").collect()["b"].to_list() == [None, "x"]
    assert list(read_items(empty)) == []


@pytest.mark.parametrize("scan", [True, False])
@pytest.mark.parametrize("output", ["o.csv", "o.tsv.gz", "o.parquet", "o.json"])
def test_an_output_without_columns_can_be_read(copy, output, scan):
    assert list(read_items(copy("in.jsonl", "", output, scan=scan))) == []


def test_mixed_inputs_are_joined_by_column(join):
    inputs = {
        "a.parquet": pa.table(
            {"id": pa.array(["1"]).dictionary_encode(), "n": pa.array([1], pa.int8())}
        ),
        "b.csv": "note;id\nx;002\n",
        "c.jsonl": '{"id": "3", "n": 1000}\n',
        "d.parquet": pa.table({"id": pa.array(["4"], pa.large_string())}),
    }
    assert join("o.csv", inputs).read_text() == "id;n;note\n1;1;\n002;;x\n3;1000;\n4;;\n"
    assert pq.read_table(join("o.parquet", inputs)).to_pydict() == {
        "id": ["1", "002", "3", "4"],
        "n": [1, None, 1000, None],
        "note": [None, "x", None, None],
    }


def test_plain_and_quoted_tsv_are_joined_by_value(join):
    inputs = {"a.tsv": 'n\tt\n1\t"Stop," she said\n', "b.tsv": 'n\tt\n2\t"two\nlines"\n'}
    texts = [item["t"] for item in read_items(join("o.tsv", inputs))]
    assert texts == ['"Stop," she said', "two\nlines"]


@pytest.mark.parametrize(
    "types",
    [
        (pa.int64(), pa.float64()),
        (pa.int64(), pa.uint64()),
        (pa.int64(), pa.string()),
        (pa.timestamp("us"), pa.timestamp("ns")),
        (pa.list_(pa.int64()), pa.list_(pa.float64())),
    ],
    ids=str,
)
def test_columns_that_cannot_be_joined_are_refused_at_once(join, types):
    inputs = {f"{at}.parquet": pa.table({"v": pa.nulls(1, each)}) for at, each in enumerate(types)}
    with pytest.raises(InputError, match=r"'v' is .*0\.parquet and .*1\.parquet, and no Parquet"):
        join("o.parquet", inputs)


def test_json_lines_need_no_look_at_the_inputs():
    assert layout_for(Format.JSONL, None, scan=True).format is Format.JSONL
