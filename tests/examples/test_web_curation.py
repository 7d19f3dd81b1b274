import gzip
import json
import subprocess
import sys

from examples import web_curation


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], encoding="utf-8")


def test_it_runs_by_itself():
    lines = python(web_curation.__file__).splitlines()[: len(web_curation.PAGES)]
    assert [line.split()[1] for line in lines] == ["kept", *["dropped:"] * 4]


def test_each_page_is_dropped_for_the_reason_that_it_shows():
    rule = web_curation.keep.replace(strategy="written")
    reasons = [list(rule.decide({"text": text}).because) for text in web_curation.PAGES.values()]
    assert reasons[1:] == [["long_enough"], ["in_sentences"], ["repeats_phrases"], ["boilerplate"]]


def test_it_runs_from_the_command_line(tmp_path):
    pages = [{"text": text} for text in (*web_curation.PAGES.values(), "")]
    path = tmp_path / "pages.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, pages)).encode()))
    kept = python("-m", "askless", "run", f"{web_curation.__file__}:keep", path)
    assert list(map(json.loads, kept.splitlines())) == pages[:1]
