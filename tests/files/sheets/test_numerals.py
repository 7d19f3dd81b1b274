import pytest

from askless.errors import InputError
from askless.files.sheets.numerals import parse_numeral


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 12 ", 12),
        ("1.234", 1.234),
        (".5", 0.5),
        ("1,5", 1.5),
        ("0,002", 0.002),
        ("1234,567", 1234.567),
        ("1,2340", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1,234,567", 1234567),
        ("2E-3", 0.002),
        ("-$2.50", -2.5),
        ("2,50 €", 2.5),
    ],
)
def test_spellings(text, value):
    assert parse_numeral(text).value == value


@pytest.mark.parametrize(
    "text", ["", "$", ".", "1,234", "$1,234", "nan", "inf", "1e999", "1_0", "1 2", "5 ms", "1,2,3"]
)
def test_refusals(text):
    with pytest.raises(InputError):
        parse_numeral(text)
