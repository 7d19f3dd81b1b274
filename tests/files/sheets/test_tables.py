import bz2
import datetime
import gzip
import lzma

import openpyxl
import pytest

from askless.errors import InputError, InputWarning
from askless.files.options import Quotes, ReadOptions
from askless.files.sheets.tables import read_table

CLEAN = "check,cost\ncafé,007\nb,2\n"
CELLS = [["café", "007"], ["b", "2"]]


@pytest.fixture
def read(tmp_path):
    def read(content, expected=(), name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, expected, ReadOptions(**options))

    return read


def cells(table):
    return [row.cells for row in table]


@pytest.mark.parametrize("expected", [(), ("check", "cost")])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n,\n \n\n"),
        CLEAN.replace("check,", " check , "),
        "Prices\n\n" + CLEAN,
        "Prices,\n" + CLEAN,
        "Prices\n" + CLEAN,
        "# Exported: 2019-11-23\n# Source: a shop\n" + CLEAN,
        "# Exported: 23 November, 2019\n#\n" + CLEAN.replace(",", ";"),
        "# Exported by hand, on Monday\n" + CLEAN,
        "# Exported: 2019\n# a, b\n" + CLEAN,
        "\n" * 50 + CLEAN,
        CLEAN.replace(",", ", "),
        'check, cost\n"café", "007"\nb,2\n',
        "check , cost\ncafé  , 007 \nb     , 2   \n",
        ",,,\n,,check,cost\n,,café,007\n,,b,2\n",
        "check,,cost\ncafé,,007\nb,,2\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Prices, March\n\n" + CLEAN.replace(",", ";"),
        *(CLEAN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-32"]),
        *(module.compress(CLEAN.encode()) for module in [gzip, bz2, lzma]),
    ],
    ids=lambda _: "",
)
def test_a_saved_table_reads_as_the_clean_one(read, content, expected):
    table = read(content, expected)
    assert table.columns == ["check", "cost"]
    assert cells(table) == CELLS


def numbered(table):
    return [(row.line, row.cells) for row in table]


def test_expected_names_find_and_spell_the_header(read):
    table = read("Prices\nBy,me\nCHECK,Cost ,Note\na,1,\n", ["check", "cost", "needs"])
    assert table.columns == ["check", "cost", "Note"]
    assert numbered(table) == [(4, ["a", "1", ""])]


def test_exact_names_come_first(read):
    assert read("A,a\n1,0\n", ["a", "A"]).columns == ["A", "a"]


def test_one_column(read):
    table = read('text\nplain\n"a, b"\n\nc; d\nlast\n')
    assert table.columns == ["text"]
    assert cells(table) == [["plain"], ["a, b"], ["c; d"], ["last"]]


def test_commas_inside_a_semicolon_table(read):
    assert read("name;cost, net, EUR\na;1,5\n").columns == ["name", "cost, net, EUR"]


def test_long_cells_keep_their_text_and_lines(read):
    text = "word, word\r\n" * 20_000
    assert numbered(read(f'a,b\n1,"{text}"\n2, x \n')) == [(2, ["1", text]), (20_003, ["2", " x "])]


def test_prose_in_a_first_cell_does_not_pick_the_separator(read):
    text = "Dear all\n\n" + "one, two\n" * 50
    assert cells(read(f'text;id\n"{text}";1\n')) == [[text, "1"]]


def test_an_accent_far_down_is_never_garbled(read):
    start = "a,b\n" + f"1,{'x' * 1000}\n" * 1100
    assert cells(read(start + "2,é\n"))[-1] == ["2", "é"]
    with pytest.raises(InputError, match="line 1102: this is not utf-8"):
        cells(read((start + "2,é\n").encode("cp1252")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv: the table is empty"),
        ("a,b\n1,2\n3\n", "t.csv, line 3: this row has 1 cell"),
        ("a,b\n1,2\n3,4,5\n", "line 3: this row has 3 cell"),
        ("a,b,\n1,2,3\n", "line 2: this row has 3 cell"),
        ("Title\na;b\nc;d\n", "line 2: .* header on line 1 has 1"),
        (b"a\nx\ncaf\xe9\n", "line 3: this is not utf-8 text.*--encoding.*cp1252"),
        (b"a\rx\ry\rcaf\xe9\r", "line 4: this is not utf-8"),
        (CLEAN.encode("utf-16-le"), "line 1: this is not utf-8"),
        ('a,b\n1,"open\n2,3\n', "line 2: a quoted cell"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-10], "t.csv: the file is damaged"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        cells(read(content))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_table(tmp_path / "gone.csv")


def test_numbers(read):
    table = read("check;cost\na;1,5 €\nb;1,234\nc;1.25\n")
    plain, ambiguous, other_mark = table
    assert table.number(plain, 1) == 1.5
    with pytest.raises(InputError, match="line 3: in column 'cost', '1,234' is ambiguous"):
        table.number(ambiguous, 1)
    with pytest.raises(InputError, match=r"line 4: .* but ',' on line 2"):
        table.number(other_mark, 1)


@pytest.mark.parametrize(
    "content",
    [
        "a;b\n3.894;3,16\n",
        "a;b\n3.894;1\n3,16;2\n",
        "a;b\n3.894 €;1\n2;1.234,5\n",
        "a\tb\n-3.894\t1\n2\t3,16%\n",
        'a,b\n3.894,"3,16"\n',
        "a;b\n3.894;1\n" + f"2;{'x' * 1000}\n" * 1100 + "2;3,16\n",
    ],
    ids=range(6),
)
def test_a_point_may_mean_thousands_beside_decimal_commas(read, content):
    table = read(content)
    with pytest.raises(InputError, match=r"line 2: .*3\.894.* is ambiguous.* -?3894 .* -?3,8940"):
        table.number(next(iter(table)), 0)


@pytest.mark.parametrize("content", ["a;b\n3.894;7\n", "a;b\n3.894;1,2\n0.5;3,4\n"])
def test_a_point_is_otherwise_the_decimal_mark(read, content):
    table = read(content)
    assert table.number(next(iter(table)), 0) == 3.894


@pytest.mark.parametrize(
    "last", [",Summe: ,6", "TOTAL,2 rows,6", "Total (2),,6\n,", "Total due,,$6", ",,6"]
)
def test_a_closing_total_is_left_out_if_it_adds_up(read, last):
    above = "a,b,n\nx,y,1\nx,y,2\nx,y,3\n"
    with pytest.warns(InputWarning, match="line 5: this last row is the total"):
        assert len(cells(read(f"{above}{last}\n"))) == 3
    with pytest.warns(InputWarning, match="line 5: .* does not add up"):
        assert len(cells(read(f"{above}{last.replace('6', '7')}\n"))) == 4


@pytest.mark.parametrize(
    "content",
    [
        "#,name\n1,a\n",
        "# of items\n1\n",
        "#at:pos,x\n1:2,a\n1:3,b\n",
        "#tag,n\n#ai,5\nother,4\n",
        "#id,x\na,none\nb,3\n",
        "# 2024 sales,x\n1,a\n",
        ",text\n0,a\n1,b\n",
        ",text\n\n0,a\n1,b\n",
    ],
)
def test_a_header_may_start_with_a_hash_or_a_blank(read, content):
    assert read(content).columns == content.partition("\n")[0].split(",")


def test_a_repeated_heading_is_numbered_unless_it_is_looked_for(read):
    assert read("a,b,a \n1,2,3\n").columns == ["a_1", "b", "a_2"]
    with pytest.raises(InputError, match="line 1: 2 columns are named 'a'"):
        read("a,b,a\n1,2,3\n", ["a"])


def test_an_encoding_is_given_unless_a_mark_says_it(read):
    assert cells(read("a\nЩи\n".encode("cp1251"), encoding="cp1251")) == [["Щи"]]
    assert cells(read("a\nЩи\n".encode("utf-8-sig"), encoding="cp1251")) == [["Щи"]]
    with pytest.raises(InputError, match='no encoding "base64"'):
        read(CLEAN, encoding="base64")


@pytest.mark.parametrize("rows", ["Total Recall,1990", "Total,1\nShell,2", "sum,add them up"])
def test_other_rows_are_not_totals(read, rows, recwarn):
    cells(read(f"a,b\nx,1\n{rows}\n"))
    assert not recwarn


def test_a_character_may_straddle_the_end_of_the_sample(read):
    text = "é" * 600_000
    assert cells(read(f"ab\n{text}\n")) == [[text]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('1\t"Stop," she said.\n2\t"Yes"', ['"Stop," she said.', '"Yes"']),
        ('1\t"Never closed\n2\tplain', ['"Never closed', "plain"]),
        ('1\ta 5" nail\n2\t"Yes"', ['a 5" nail', '"Yes"']),
        ('1\t"a 5"" nail"\n2\t"Yes"', ['a 5" nail', "Yes"]),
        ('1\t"two\nlines"\n2\t"a\tb"', ["two\nlines", "a\tb"]),
    ],
)
def test_quotes_in_tsv(read, rows, expected):
    assert [text for _, text in cells(read(f"id\ttext\n{rows}\n", name="t.tsv"))] == expected


@pytest.mark.parametrize("tab", ["1\t", ""])
def test_quotes_that_could_join_rows_need_the_flag(read, tab):
    content = f'{tab}text\n{tab}"We begin\n{tab}go on\n{tab}and end."\n'
    with pytest.raises(InputError, match=r"line 2: quotes join 3 lines.*--quoting none"):
        cells(read(content, name="t.tsv"))
    assert len(cells(read(content, name="t.tsv", quoting=Quotes.NONE))) == 3
    assert len(cells(read(content, name="t.tsv", quoting=Quotes.CSV))) == 1


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_reads_as_text(tmp_path):
    rows = [["Title"], ["a", "b"], ["007", 7], [], [True, 1.5], [datetime.date(2024, 2, 1)]]
    table = read_table(save_workbook(tmp_path / "t.xlsx", data=[*rows, ["#DIV/0!", 0]]))
    assert table.columns == ["a", "b"]
    assert numbered(table) == [
        (3, ["007", "7"]),
        (5, ["TRUE", "1.5"]),
        (6, ["2024-02-01", ""]),
        (7, ["#DIV/0!", "0"]),
    ]


def test_several_sheets_need_expected_names(tmp_path):
    path = save_workbook(tmp_path / "t.xlsx", notes=[["Hello"]], costs=[["Cost"], [2]])
    assert cells(read_table(path, ["cost"])) == [["2"]]
    with pytest.raises(InputError, match="'notes', 'costs' all hold data"):
        read_table(path)


def test_a_false_workbook(read):
    with pytest.raises(InputError, match=r"t\.xlsx: the file is damaged"):
        read(CLEAN, name="t.xlsx")
