"""Rule files load as data, and their thresholds read values in any spelling."""

import subprocess
import sys
from pathlib import Path

import pytest

from askless import InputError, load_rule
from askless.errors import InputWarning

SAMPLE = Path(__file__).with_name("rule-version-1.json")


@pytest.mark.parametrize(
    ("item", "answer", "cost"),
    [
        ({"ward": " east"}, False, 1),
        ({"ward": "west", "tsh": 0.006}, False, 23),
        ({"ward": "unheard of", "tsh": "0,0061"}, True, 23),
        ({"Ward": None, "TSH": "1e-3"}, False, 23),
        *(({"ward": "", "tsh": gap}, True, 23) for gap in (None, "", "NA", "?", float("nan"))),
    ],
)
def test_version_1_answers_and_pays(item, answer, cost):
    decision = load_rule(SAMPLE).decide(item)
    assert (decision.value, decision.cost) == (answer, cost)


@pytest.mark.parametrize(
    ("item", "message"),
    [({"wart": "east"}, 'no "ward". Did you mean "wart"'), ({"ward": 1, "tsh": "high"}, "'high'")],
)
def test_an_unreadable_value_is_a_failure(item, message):
    with pytest.raises(InputError, match=message):
        load_rule(SAMPLE)(item)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "newer askless"),
        ("askless-rule", "askless-plan", 'not "askless-rule"'),
        ('"value": 0.006', '"value": "low"', "no column of the kind"),
        ('["blood_draw"]', '["blood"]', '"blood" is needed'),
        ('["blood_draw"]', '["tsh"]', "cycle"),
        ('"cost": 1}', '"cost": -1}', ">= 0"),
        ("not ", "__import__ or ", 'no check named "__import__"'),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (path := tmp_path / "rule.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_rule(path)


def test_loading_needs_no_learner():
    code = "import askless, sys; askless.load_rule(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, SAMPLE], text=True).split()
    assert not {"sklearn", "askless.learn"}.intersection(loaded)


def test_version_1_keeps_its_reading_of_categories(tmp_path):
    with pytest.warns(InputWarning, match='"East" is new.*Did you mean "east"'):
        assert load_rule(SAMPLE)({"ward": "East", "tsh": 1})
    text = SAMPLE.read_text().replace('"test": "=", "value": "east"', '"test": "missing"')
    (path := tmp_path / "rule.json").write_text(text)
    assert not load_rule(path)({"ward": "none", "tsh": 1})


@pytest.mark.parametrize(
    ("item", "label"),
    [
        ({"pain": "None"}, "well"),
        ({"pain": "", "tsh": 9}, "severe"),
        ({"pain": "DULL", "tsh": 1}, "mild"),
    ],
)
def test_version_2_has_a_rule_for_each_class(item, label):
    path = SAMPLE.with_name("rule-version-2.json")
    assert [name for name in ("well", "mild", "severe") if load_rule(path, name)(item)] == [label]
    assert load_rule(path)(item) == (label != "well")
