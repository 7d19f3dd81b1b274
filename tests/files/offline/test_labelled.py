"""Labelled tables, as people save them."""

import pytest

from askless import InputError
from askless.files.offline.labelled import read_labelled


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", "tsh,ward,label\n1.5,east,1\n,west,0\n"),
        ("indexed.csv", ",tsh,ward,label\n0,1.5,east,1.0\n1,NA,west,0.0\n"),
        ("german.csv", "Patients;;\n\ntsh;ward;Label\n1,5;east;1\n?;west;0\n"),
        ("rows.jsonl", '{"tsh":1.5,"ward":"east","label":1}\n{"ward":"west","label":0}\n'),
    ],
)
def test_spellings_read_alike(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    assert read_labelled(path, "label") == (
        {"tsh": [1.5, None], "ward": ["east", "west"]},
        ["1", "0"],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,lable\n1,0\n", 'Did you mean "lable"'),
        ("a,label\n", "needs rows"),
        ("a,label\n1,0\n2,\n", "line 3: the label is missing"),
        ("a;label\n1,234;0\n", "line 2: .* ambiguous"),
        ("a,label\n" + "".join(f"{n},0\n" for n in [*range(6), "<1"]), "line 8: .* not a number"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_labelled(path, "label")
