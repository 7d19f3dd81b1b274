import sys

import pytest

from askless import Rule
from askless.errors import InputError
from askless.jobs.loading import load_rule

RULES = """\
import askless
from neighbour_of_rules import LEAST

long = askless.check(lambda text: len(text) >= LEAST, name="long")
keep = askless.Rule(long, on_error="unknown")
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "neighbour_of_rules.py").write_text("LEAST = 3")

    def load(name, code=RULES):
        (tmp_path / "json.py").write_text(code)
        return load_rule(f"{tmp_path / 'json.py'}:{name}")

    return load


def test_a_rule_or_an_expression(load):
    assert load("keep").on_error == "unknown"
    rule = load("long")
    assert isinstance(rule, Rule)
    assert list(rule.map(["ab", "abc"])) == [False, True]
    assert hasattr(sys.modules["json"], "loads")


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("kep", RULES, 'no rule named "kep". Did you mean "keep"?'),
        ("LEAST", RULES, '"LEAST" has the type int'),
        ("keep", "\nkeep = (", "json.py, line 2: this is not valid Python"),
        ("keep", RULES + "long and long", "json.py, line 6: TypeError: .* Use &"),
        ("", RULES, "as in rules.py:keep"),
    ],
    ids=["name", "type", "syntax", "exception", "reference"],
)
def test_faults_are_named(load, name, code, message):
    with pytest.raises(InputError, match=message):
        load(name, code)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"gone\.py: there is no such file"):
        load_rule(f"{tmp_path}/gone.py:keep")
