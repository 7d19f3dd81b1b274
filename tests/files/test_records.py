import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askless.errors import InputError
from askless.files.records import Format, ReadOptions, format_of, read_items, read_records

LINES = '{"id": "007", "text": "é\u2028"}\n\n{"id": 8}'
ITEMS = [{"id": "007", "text": "é\u2028"}, {"id": 8}]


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
    (tmp_path / "b.txt").write_bytes("café\r\n".encode("cp1252"))
    (tmp_path / "a" / "z.md").write_text("")
    (tmp_path / ".hidden").write_bytes(b"\0")
    assert list(read_items(tmp_path)) == [
        {"path": "a/z.md", "text": ""},
        {"path": "b.txt", "text": "café\r\n"},
    ]
    (tmp_path / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(InputError, match=r"c\.png is not text"):
        list(read_items(tmp_path))
