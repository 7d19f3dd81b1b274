"""Outcome logs."""

import pytest

from askless import InputError
from askless.files.offline.logs import read_fields, read_log, write_log
from askless.logic.outcomes import FAILED, FALSE, MAYBE, TRUE, UNASKED


@pytest.fixture
def read(tmp_path):
    def read(text, names="ab"):
        (tmp_path / "log.csv").write_text(text, "utf-8")
        return read_log(tmp_path / "log.csv", list(names))

    return read


def test_columns_are_found_by_name_in_any_spelling_of_outcomes(read):
    with pytest.warns(UserWarning, match="It is read as a crash"):
        table, weights = read("id,b,a\n7, TRUE ,no\n8,1.0,Unknown\n9,failed,\n")
    assert table.tolist() == [[FALSE, TRUE], [MAYBE, TRUE], [UNASKED, FAILED]]
    assert weights is None


def test_a_weight_column_gives_weights_unless_it_is_a_check(read):
    text = "a,weight\n1,0\n0,1\n"
    assert read(text, ["a"])[1].tolist() == [0, 1]
    assert read(text, ["a", "weight"])[1] is None


@pytest.mark.parametrize("file", ["log.csv", "log.csv.gz"])
@pytest.mark.parametrize(
    "names", [["a", "b"], ["x; y", 'größe, "net"'], ["a", "A"], ["a b", "a_b"]]
)
def test_what_is_written_is_read_back(tmp_path, file, names):
    rows = [[TRUE, FALSE], [MAYBE, FAILED], [UNASKED, TRUE]]
    write_log(tmp_path / file, names, rows)
    assert read_log(tmp_path / file, names)[0].tolist() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,bb\n1,1\n", 'line 1: there is no column for "b". Did you mean "bb"'),
        ("a,b\n1,1\n1,0.7\n", "line 3: in column 'b', '0.7' is not an outcome"),
        ("a,b\n", "no items"),
        ("a,b,weight\n1,1,0\n", "no items"),
        ("a,b,weight\n1,1,-2\n", "line 2: a weight cannot be negative"),
    ],
)
def test_a_bad_log_is_refused_at_its_line(read, text, message):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("field", ["title", "a", "Weight"])
@pytest.mark.parametrize(
    "values",
    [
        ['He said, "no";\nthen left', "猫", None],
        ["12", "007", "1,5"],
        ["true", "null", "[1]"],
        ["", " ", None],
        ["a\rb", "\0", "a\tb"],
        [1, 2.5e-9, None],
        [[0.25, -1.0], None, {"tags": ["x"]}],
        ["1", 1, True],
    ],
)
def test_a_field_is_read_as_it_was_written(tmp_path, field, values):
    write_log(path := tmp_path / "log.csv.gz", ["a"], [[0], [2], [0]], {field: values})
    assert read_fields(path, ["a"], [field]) == {field: values}
    outcomes, weights = read_log(path, ["a"])
    assert (outcomes.tolist(), weights) == ([[0], [2], [0]], None)


def test_typed_fields_are_numbers_or_text_by_the_column(tmp_path):
    (path := tmp_path / "log.csv").write_text("a;Price;title\n1;1,5;1984\n0;NA;Emma\n1;$2;\n")
    fields = read_fields(path, ["a"], ["price", "title"])
    assert fields == {"price": [1.5, None, 2], "title": ["1984", "Emma", None]}


def test_a_stray_word_in_a_field_of_numbers_is_refused(tmp_path):
    prices = [*range(9), "about 5"]
    (path := tmp_path / "log.csv").write_text("a,price\n" + "".join(f"1,{n}\n" for n in prices))
    with pytest.raises(InputError, match=r"line 11.*'about 5' is not a number"):
        read_fields(path, ["a"], ["price"])
