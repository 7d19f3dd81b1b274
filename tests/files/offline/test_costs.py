"""Cost tables."""

import pytest

from askless import UNKNOWN, InputError
from askless.files.offline.costs import CostRow, read_costs


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "costs.csv").write_text(text, "utf-8")
        return read_costs(tmp_path / "costs.csv")

    return read


def test_every_column_is_read(read):
    rows = read(
        "check,cost,needs,when,otherwise,always,exact,probability\n"
        'scan,2.5,"blood ""x ray""",adult and not ill,unknown,yes,,0.25\n'
        "blood,1e-3,,,,,TRUE,\n"
        "x ray,0,,,,,,\n"
    )
    assert rows == {
        "scan": CostRow(
            2, 2.5, ("blood", "x ray"), "adult and not ill", UNKNOWN, True, False, 0.25
        ),
        "blood": CostRow(3, 0.001, exact=True),
        "x ray": CostRow(4, 0),
    }


def test_a_table_saved_by_a_european_spreadsheet(read):
    rows = read("\ufeffPrices;\r\n\r\nCost;Check\r\n1,5;größe\r\n;\r\n")
    assert {name: row.cost for name, row in rows.items()} == {"größe": 1.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("check,price\na,1\n", 'line 1: there is no column "cost"'),
        ("check,cost\na,1\na,2\n", 'line 3: "a" is on line 2 too'),
        ("check,cost\n,1\n", "line 2: this row has no name"),
        ("check,cost\na,-1\n", "line 2: the cost is -1"),
        ("check,cost\na,nan\n", "line 2"),
        ("check,cost\na,inf\n", "line 2"),
        ("check,cost\na,\n", "line 2"),
        ("check,cost,probability\na,1,2\n", "line 2: the probability is 2"),
        ("check,cost,always\na,1,unknown\n", 'line 2: "always" is'),
        ("check,cost,needs\na,1,blod\nblood,1,\n", 'line 2: .* Did you mean "blood"'),
        ("check,cost,needs\na,1,b\nb,1,a\n", "goes in a circle"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(read, text, message):
    with pytest.raises(InputError, match=f"costs.csv.*{message}"):
        read(text)
