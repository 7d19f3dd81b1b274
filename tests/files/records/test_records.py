import gzip
import io
import json
import pickle
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askless.errors import InputError
from askless.files.categories import Categories
from askless.files.features import as_number
from askless.files.options import Format, ReadOptions
from askless.files.records.readers import format_of, read_items, read_records

LINES = '{"id": "007", "text": "é\u2028"}\n\n{"id": 8}'
ITEMS = [{"id": "007", "text": "é\u2028"}, {"id": 8}]


@pytest.mark.filterwarnings("ignore:.* read as UTF-16")
@pytest.mark.parametrize(
    "content",
    [
        *(LINES.encode(encoding) for encoding in ["utf-8", "utf-8-sig", "utf-16"]),
        LINES.replace("\n", "\r\n").encode(),
        gzip.compress(LINES.encode()),
    ],
    ids=["utf-8", "bom", "utf-16", "crlf", "gzip"],
)
def test_json_lines(tmp_path, content):
    path = tmp_path / "in.jsonl"
    path.write_bytes(content)
    assert list(read_items(path)) == ITEMS
    assert [record.position for record in read_records(path).records] == ["line 1", "line 3"]


@pytest.mark.parametrize(
    ("line", "message"),
    [(b'{"a": ', "not JSON"), (b"[1]", "not a record"), (b'{"a": "\xe9"}', "not utf-8")],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    path = tmp_path / "in.jsonl"
    path.write_bytes(b"{}\n" + line + b"\n")
    with pytest.raises(InputError, match=f"in.jsonl, line 2: this is {message}"):
        list(read_items(path))


@pytest.mark.parametrize(
    "value",
    [str(10**30), str(-(2**63) - 1), "NaN", "1e999", "-0.0", '"\\ud800"', '1, "a": 2', "0.1e-320"],
)
def test_values_are_those_of_pythons_own_parser(tmp_path, value):
    line = f'{{"a": {value}}}'
    (tmp_path / "in.jsonl").write_text(line)
    source = read_records(tmp_path / "in.jsonl")
    (record,) = source.records
    assert repr(record.fields) == repr(source.restore(record.original)) == repr(json.loads(line))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.jsonl", b'{"a": "\xc3\xa9"}\n{"a": "\xc3\n{"a": "z"}\n'),
        ("in.csv", b"a\n\xc3\xa9\n\xc3\nz\n"),
    ],
)
def test_a_bad_byte_spoils_only_its_own_line(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    first, cut, last = read_records(tmp_path / name, ReadOptions(encoding="utf-8")).records
    assert (first.fields, last.fields) == ({"a": "é"}, {"a": "z"})
    assert "not utf-8" in str(cut.unread.error)
    assert cut.unread.text.isascii()


@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(tmp_path, name, indent):
    items = [*ITEMS, {"nested": [{"a": "],\n ["}], "none": {}}]
    (tmp_path / name).write_text(f"\n {json.dumps(items, indent=indent)}\n")
    records = list(read_records(tmp_path / name).records)
    assert [record.fields for record in records] == items
    assert [json.loads(record.original) for record in records] == items
    assert records[-1].position == "record 3"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"a": 1},\n{"a": ', "line 2: this is not JSON"),
        ('[{"a": 1}, 2]', "record 2: this is not a record"),
        ('[1]\n{"a": 1}\n', "line 1: this is not a record"),
        ('{\n"data": []\n}', "or the file one array"),
    ],
)
def test_a_bad_json_file_is_explained(tmp_path, content, message):
    (tmp_path / "in.json").write_text(content)
    with pytest.raises(InputError, match=message):
        list(read_items(tmp_path / "in.json"))


def test_a_cell_is_text_to_a_check_and_its_value_to_a_learned_rule(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["share", "code", "sum", "note"])
    book.active.append([0.153, 7, 0.1 + 0.2, "a_x000D_\nb"])
    book.active["A2"].number_format, book.active["B2"].number_format = "0%", "000"
    book.save(tmp_path / "in.xlsx")
    (item,) = pickle.loads(pickle.dumps(list(read_items(tmp_path / "in.xlsx"))))
    assert item == {"share": "0.153", "code": "007", "sum": "0.3", "note": "a\r\nb"}
    assert (as_number(item["share"]), Categories("code", "78")(item["code"])) == (0.153, "7")

    (tmp_path / "in.csv").write_text("a;b\n3.894;3,16\n")
    (item,) = pickle.loads(pickle.dumps(list(read_items(tmp_path / "in.csv"))))
    assert item == {"a": "3.894", "b": "3,16"}
    with pytest.raises(InputError, match="ambiguous"):
        as_number(item["a"])


def test_a_file_of_a_folder_can_be_given_its_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes("Щи да каша".encode("cp1251"))
    with pytest.raises(InputError, match=r"a\.txt, line 1: this is not utf-8.*--encoding"):
        list(read_items(tmp_path))
    (item,) = read_items(tmp_path, ReadOptions(encoding="cp1251"))
    assert item["text"] == "Щи да каша"


class Remote:
    """All that a path to a remote file offers."""

    def __init__(self, local):
        self._local, self.name, self.suffix = local, local.name, local.suffix
        self.exists, self.is_dir, self.is_file = local.exists, local.is_dir, local.is_file

    def open(self, mode):
        return io.BytesIO(self._local.read_bytes())

    def with_suffix(self, suffix):
        return Remote(self._local.with_suffix(suffix))


def test_a_remote_file(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b'{"a": "1"}'))
    (tmp_path / "a.json").write_text('[{"a": "1"}]')
    (tmp_path / "a.csv").write_text("a\n1\n")
    pq.write_table(pa.table({"a": ["1"]}), tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        assert list(read_items(Remote(path))) == [{"a": "1"}]


def test_a_format_can_be_given(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text("id;n\n007;1\n")
    assert list(read_items(path, ReadOptions(Format.CSV))) == [{"id": "007", "n": "1"}]
    with pytest.raises(InputError, match="Give --format"):
        read_items(path)


def test_suffixes():
    assert format_of(Path("a.NDJSON.zst")) is Format.JSONL
    assert format_of(Path("a.gz")) is None


def test_parquet_plain_compressed_and_false(tmp_path):
    plain, packed = tmp_path / "in.parquet", tmp_path / "in.parquet.gz"
    pq.write_table(pa.table({"n": [1, None]}), plain)
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert list(read_items(plain)) == list(read_items(packed)) == [{"n": 1}, {"n": None}]
    plain.write_text("n\n1\n")
    with pytest.raises(InputError, match=r"in\.parquet: the file is damaged"):
        read_items(plain)


def test_a_folder(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "b.txt").write_bytes("café\r\n".encode("utf-16"))
    (tmp_path / "a" / "z.md").write_text("")
    (tmp_path / ".hidden").write_bytes(b"\0")
    assert list(read_items(tmp_path)) == [
        {"path": "a/z.md", "text": ""},
        {"path": "b.txt", "text": "café\r\n"},
    ]
    (tmp_path / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(InputError, match=r"c\.png is not text"):
        list(read_items(tmp_path))
