import decimal
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askless.errors import InputError
from askless.files.records import read_items, read_records
from askless.files.streams import open_output
from askless.files.writers import layout_for, output_format, write_records


@pytest.fixture
def copy(tmp_path):
    """Copy records from one file to another, past a check that ruins what it is given."""

    def copy(name, content, output, keep=lambda fields: True, **added):
        if isinstance(content, str):
            (tmp_path / name).write_bytes(content.encode())
        else:
            pq.write_table(content, tmp_path / name, row_group_size=1500)
        source, path = read_records(tmp_path / name), tmp_path / output
        layout = layout_for(output_format(path, source), [source], scan=False)
        with (
            open_output(path) as stream,
            write_records(stream, layout, list(added)) as writer_for,
        ):
            write = writer_for(source)
            for record in source.records:
                if keep(record.fields):
                    record.fields.clear()
                    write(record, list(added.values()))
        return path

    return copy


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
        ("out.parquet", "do not fit one Parquet schema"),
        ("out.xlsx", "does not write it"),
    ],
)
def test_what_does_not_fit_is_refused(copy, tmp_path, output, message):
    with pytest.raises(InputError, match=message):
        copy("in.jsonl", '{"a": 1}\n{"a": "x", "b": 2}\n', output)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
