"""Workbooks give their stored values, and take any value without changing it."""

import csv
import datetime
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from askless.errors import InputError
from askless.files.options import ReadOptions
from askless.files.records.readers import read_items
from tests.files.copying import copy_records, save

CELLS = {
    "small": (0.004, "0.00", "0.004"),
    "money": (-1234.5, "$#,##0.00;($#,##0.00)", "-1234.5"),
    "whole": (3.0, "0.0", "3"),
    "code": (123, "[$-409]00000_);@", "00123"),
    "zip": (21340001, r"00000\-0000", "02134-0001"),
    "day": (datetime.datetime(2024, 2, 1), "d mmm yy", "2024-02-01"),
    "moment": (datetime.datetime(2024, 2, 1, 15, 5, 9), "m/d/yy", "2024-02-01T15:05:09"),
    "flag": (True, "General", "TRUE"),
}
FORMULAS = ['=HYPERLINK("http://example.org")', "+A1", "-2+3", "@SUM(1)", "\t=1", " =1"]
HARMLESS = ["-5", "+1.5e3", "-", "a=b", "007", "#N/A", "'quoted", " - item", "\tindented"]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for column, (name, (value, format, _)) in enumerate(CELLS.items(), start=3):
        book.active.cell(4, column, name)
        book.active.cell(5, column, value).number_format = format
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def test_a_table_anywhere_on_its_sheet_gives_its_stored_values(workbook):
    assert list(read_items(workbook)) == [{name: cell[2] for name, cell in CELLS.items()}]


def test_from_workbook_to_workbook_only_a_code_changes_type(workbook, tmp_path):
    output = copy_records([workbook], tmp_path / "out.xlsx")
    stored = {name: cell[0] for name, cell in CELLS.items()} | {
        "code": "00123",
        "zip": "02134-0001",
    }
    assert pd.read_excel(output, dtype=object).to_dict("records") == [stored]


def test_a_sheet_is_chosen_by_name(workbook):
    book = openpyxl.load_workbook(workbook)
    book.create_sheet("Notes").append(["note"])
    book["Notes"].append(["hello"])
    book.save(workbook)
    with pytest.raises(InputError, match=r"all hold data. Choose one with --sheet"):
        read_items(workbook)
    with pytest.raises(InputError, match='Did you mean "Notes"'):
        read_items(workbook, ReadOptions(sheet="Note"))
    assert list(read_items(workbook, ReadOptions(sheet="notes"))) == [{"note": "hello"}]


def test_a_formula_that_was_never_calculated_is_not_taken_for_a_blank(workbook):
    book = openpyxl.load_workbook(workbook)
    book.active["C5"] = "=1+1"
    book.save(workbook)
    with pytest.raises(InputError, match=r"cell C5 .* has no saved result"):
        list(read_items(workbook))


def lines(texts):
    return "".join(json.dumps({"=name": text, "n": -1}) + "\n" for text in texts)


def test_in_a_workbook_text_is_text_and_numbers_are_exact(tmp_path):
    texts = [*FORMULAS, *HARMLESS, "bell\a\r\n", "_x0009_"]
    output = copy_records([save(tmp_path / "in.jsonl", lines(texts))], tmp_path / "out.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(output).active["A"]} == {"s"}
    assert [item["=name"] for item in read_items(output)] == texts

    numbers = save(tmp_path / "n.jsonl", json.dumps({"a": 0.1 + 0.2, "b": 2**60, "c": [1]}))
    _, row = openpyxl.load_workbook(copy_records([numbers], output)).active.values
    assert row == (0.1 + 0.2, str(2**60), "[1]")
    with pytest.raises(InputError, match="line 1 does not fit, since a cell holds 32,767"):
        copy_records([save(numbers, lines(["x" * 40_000]))], output)


@pytest.mark.parametrize("name", ["in.jsonl", "in.parquet", "in.xlsx", "in.csv"])
def test_in_csv_only_a_records_own_cell_can_be_a_formula(name, tmp_path):
    texts, source = FORMULAS + HARMLESS, tmp_path / name
    if name == "in.csv":
        with source.open("w", newline="") as file:
            csv.writer(file).writerows([["=name", "n"], *([text, -1] for text in texts)])
    elif name == "in.parquet":
        save(source, pa.table({"=name": texts, "n": [-1] * len(texts)}))
    else:
        copy_records([save(tmp_path / "first.jsonl", lines(texts))], source)
    output = copy_records([source], tmp_path / "out.csv", added={"reason": "=1"})
    mark = "" if name == "in.csv" else "'"
    rows = [[mark * (text in FORMULAS) + text, "-1", "'=1"] for text in texts]
    with output.open(newline="") as file:
        assert list(csv.reader(file)) == [[f"{mark}=name", "n", "reason"], *rows]
