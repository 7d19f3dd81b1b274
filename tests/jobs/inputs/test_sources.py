"""Real inputs through a whole job: each gives the right records, or is refused before paying."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem
from fsspec.registry import _registry

import askless
from askless.files.urls import Url
from tests.jobs.paid import calls, numbers, run, write_lines

pytestmark = pytest.mark.usefixtures("paid_rules")
ENGLISH = askless.check(lambda record: record["lang"] == "en")


def refused(arguments):
    result = run(f"even {arguments} --output kept.jsonl")
    assert (result.returncode, calls(), Path("kept.jsonl").exists()) == (1, [], False)
    return result.stderr


@pytest.mark.parametrize("options", ["", "--workers 2", "--failures failed.jsonl"])
def test_a_bad_byte_far_down_the_last_shard_is_refused_before_paying(options):
    write_lines("a.jsonl", range(5))
    Path("b.csv").write_bytes(b"n,name\n" + f"2,{'é' * 500}\n".encode() * 1500 + b"4,caf\xe9\n")
    message = refused(f"a.jsonl b.csv {options}")
    assert all(part in message for part in ["b.csv, line 1502", "--encoding", "cp1252"])


def test_the_same_for_json_and_documents():
    Path("a.jsonl").write_bytes(b'{"n": 2}\n{"n": 4, "name": "caf\xe9"}')
    assert "a.jsonl, line 2" in refused("a.jsonl")
    Path("pages").mkdir()
    Path("pages/a.txt").write_text("fine")
    Path("pages/b.txt").write_bytes(b"one\ncaf\xe9")
    assert "b.txt, line 2" in refused("pages")
    run("even a.jsonl --encoding cp1252 --output kept.jsonl")
    assert "café" in Path("kept.jsonl").read_text("utf-8")


def test_repeated_headings_pass_unchanged_and_cannot_be_read_by_chance():
    Path("in.csv").write_text("n,Tag,Tag\n2,web,urgent\n3,art,\n")
    assert run("even in.csv").stdout == "n,Tag,Tag\n2,web,urgent\n"
    with pytest.raises(askless.InputError, match=r'named "Tag". Read "Tag_1"'):
        askless.run(askless.check(lambda row: row.get("Tag")), "in.csv", output="kept.csv")


@pytest.mark.parametrize("name", ["a.jsonl", "deep/a.csv", "a.json", "part-00000"])
def test_a_folder_of_shards_needs_a_format(name):
    write_lines(f"in/{name}", [2])
    assert "--format" in refused("in")
    assert askless.run(askless.check(bool), "in", format="text", output="k.jsonl").counts.kept == 1


def test_an_underscore_hides_only_markers_and_unfinished_work():
    for n, name in enumerate(
        ["1.jsonl", "_2.jsonl", "_a/3.jsonl", "_temporary/4.jsonl", "_SUCCESS"]
    ):
        write_lines(f"in/{name}", [2 * n])
    run("even in --format jsonl --output kept.jsonl")
    assert numbers("kept.jsonl") == [0, 2, 4]


@pytest.mark.parametrize("inputs", ["t --format parquet", "t/*.parquet", "t/a.parquet t/b.parquet"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/a", "metadata/v1.metadata.json"])
def test_a_table_that_keeps_its_deleted_rows_is_refused(inputs, log):
    write_lines(f"t/{log}", [])
    for name in "ab":
        pq.write_table(pa.table({"n": [2]}), f"t/{name}.parquet")
    assert "deleted rows" in refused(inputs)


def test_a_parquet_page_with_a_wrong_checksum_is_refused():
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    pq.write_table(pa.table({"n": ["1000"]}), path := Path("in.parquet"), **options)
    path.write_bytes(path.read_bytes().replace(b"1000", b"9000"))
    assert "damaged" in refused("in.parquet")


@pytest.mark.parametrize("inputs", ["in", "in/*/*/*.parquet"])
@pytest.mark.parametrize("output", ["kept/", "kept.parquet"])
def test_partitions_are_fields_as_in_pyarrow(inputs, output):
    table = pa.table({"n": [1, 2, 3], "lang": ["en", "pt/BR", "en"], "year": [2024, 2024, None]})
    pq.write_to_dataset(table, "in", partition_cols=["lang", "year"])
    askless.run(ENGLISH, inputs, format="parquet", output=output)
    right = ds.dataset("in", partitioning="hive").to_table(filter=ds.field("lang") == "en")
    assert ds.dataset(output, partitioning="hive").to_table().sort_by("n") == right.sort_by("n")


@pytest.mark.parametrize(
    ("format", "content", "kept"),
    [
        ("jsonl", '{"n": 1}\n', '{"n": 1,"lang":"en"}\n'),
        ("csv", "n\n1\n", "n,lang\n1,en\n"),
        ("tsv", "n\tx\n1\t=2\n", "n\tx\tlang\n1\t=2\ten\n"),
    ],
)
def test_partitions_of_other_formats(format, content, kept):
    for lang in ("en", "fr"):
        Path(f"in/lang={lang}").mkdir(parents=True)
        Path(f"in/lang={lang}/a.{format}").write_text(content)
    askless.run(ENGLISH, "in", format=format, output=f"kept.{format}")
    assert Path(f"kept.{format}").read_text() == kept


@pytest.mark.parametrize("options", ["", "--workers 2", "--whole --features n --max-error 0.1"])
def test_deep_records_fare_as_in_a_stream(options):
    lines = [f'{{"n": 2, "x": {"[" * depth}{"]" * depth}}}\n' for depth in (700, 799, 800, 5000)]
    lines.append(json.dumps({"n": 2, "code": "[" * 5000}) + "\n")
    Path("in.jsonl").write_text("".join(lines))
    result = run(f"even in.jsonl --failures failed.jsonl {options}")
    added = ',"askless_exact":true,"askless_chance":null'
    assert result.stdout.replace(added, "") == lines[0] + lines[1] + lines[4]
    assert Path("failed.jsonl").read_text().count("past the limit of 800 levels") == 2


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
def test_a_line_past_the_limit_is_refused(name, monkeypatch):
    for module in ("streams", "records.json_records"):
        monkeypatch.setattr(f"askless.files.{module}.LONGEST_RECORD", 1 << 20)
    Path(name).write_text("\n" + "x" * (2 << 20))
    assert "line 2: this is past the limit of 1 MiB" in refused(name)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://ann:SECRET1@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("names", [["a.jsonl", "b.jsonl"], ["*.jsonl"]])
def test_a_url_is_read_again_if_it_changes_and_its_secrets_are_never_written(names):
    write_lines("site/a.jsonl", [1, 2])
    write_lines("site/b.jsonl", [3, 4])
    Path("fail-even3").touch()
    said = ""
    with serving("site") as site:
        for signature, numbers_of_a in [("SECRET2", [1, 2]), ("SECRET3", [1, 6])]:
            write_lines("site/a.jsonl", numbers_of_a)
            urls = " ".join(f"{site}/{name}?hdnts={signature}" for name in names)
            said += run(f"even {urls} --output kept/ --failures failed/ --resume").stderr
            assert numbers("kept/a.jsonl") == numbers_of_a[1:]
        said += run(f"even {site}/gone.jsonl?sig=SECRET4").stderr
    assert calls() == ["even1", "even2", "even3", "even4", "even6", "even3"]
    written = [f"{path} {path.read_bytes()}" for path in Path().rglob("*.j*") if path.is_file()]
    assert "gone.jsonl" in said and "b.jsonl, line 1" in "".join(written)
    assert "SECRET" not in said + "".join(written)


def test_urls_that_differ_only_in_their_query_are_two_shards():
    write_lines("site/a.jsonl", [2])
    with serving("site") as site:
        queries = ["key=a", "key=b", "key=a"]
        run(f"even {' '.join(f'{site}/a.jsonl?{each}' for each in queries)} --output kept/")
    assert len(list(Path("kept").iterdir())) == 2


class Hosted(LocalFileSystem):
    """Like SFTP and FTP, it takes the host out of its paths."""

    protocol = "hosted"

    @classmethod
    def _strip_protocol(cls, path):
        return "/" + path.split("/", 3)[3] if "://" in path else path


def test_a_patterns_matches_keep_its_host_port_and_login(monkeypatch):
    monkeypatch.setitem(_registry, "hosted", Hosted)
    write_lines("data/a.jsonl", [])
    site = f"hosted://ann:pw@example.org:2222{Path.cwd()}"
    assert Url(f"{site}/data/*.jsonl").matches() == [f"{site}/data/a.jsonl"]


def test_a_jobs_own_files_are_private():
    write_lines("in/a.jsonl", range(100))
    for options in ("", "--state state.json --cache paid.db --max-spend 5"):
        run(f"even in/*.jsonl --output kept/ {options}")
    own = [*Path().glob(".kept.*"), Path("state.json"), Path("paid.db")]
    assert len(own) > 3
    assert {path.stat().st_mode & 0o777 for path in own} == {0o600}
