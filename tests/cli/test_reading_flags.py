from pathlib import Path

import pytest

from askless.files.options import DEFAULTS, TABLE_OPTIONS
from tests.cli.command import askless


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_plan_reads_its_tables_in_the_encoding_given():
    Path("costs.csv").write_text("check,cost\nщи,1\n", "cp1251")
    Path("log.csv").write_text("щи\n1\n0\n", "cp1251")
    result = askless("plan щи --costs costs.csv --log log.csv --encoding cp1251")
    assert (result.returncode, result.stderr) == (0, "")
    assert TABLE_OPTIONS.get() is DEFAULTS


@pytest.mark.parametrize("command", ["learn", "tradeoff"])
def test_labelled_tables_take_the_flags(command):
    Path("rows.csv").write_text('"щи,x\n1,2\n', "cp1251")
    result = askless(f"{command} rows.csv --label y --encoding cp1251 --quoting none")
    assert 'Choose from: "щи, x' in result.stderr
