"""A stand-in lasts: through files, copies and merges, unless what it learned from has changed."""

import base64
import gzip
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import askless
from askless import InputError
from tests.stand_ins.judged import calls, judge, judged, records

SAMPLE = Path(__file__).with_name("state-with-stand-in.json.gz")
"""What `trained("title", 300).save` wrote when stand-ins were first released."""


def trained(features, size=300, seed=0, **options):
    rule = judged(features, **options)
    list(rule.map(records(size, seed)))
    return rule


def saved(rule, folder):
    rule.save(folder / "state.json")
    return folder / "state.json"


def labels(rule, folder):
    """How many of the judge's answers its stand-in has learned from."""
    models = json.loads(saved(rule, folder).read_text())["stand_in"]["models"]
    return sum(models["judge"]["labels"])


def field(name):
    return lambda record: record[name]


def test_a_loaded_rule_goes_on_saving(tmp_path):
    first = trained("title", 600)
    rule = judged("title").load(saved(first, tmp_path))
    fresh = judged("title")
    for each in rule, fresh:
        list(each.map(records(300, seed=1), whole=True))
    assert calls(rule) - calls(first) < 0.7 * calls(fresh)


def test_the_sample_of_a_state_file_still_loads(tmp_path):
    (path := tmp_path / "sample.json").write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    rule = judged("title").load(path)
    before = calls(rule)
    assert labels(rule, tmp_path) == before > 100
    items = records(300, seed=1)
    assert list(rule.map(items, whole=True)) == [each["label"] for each in items]
    assert calls(rule) - before < 120


def test_a_rule_with_lambdas_pickles_with_its_model(tmp_path):
    rule = trained([field("score"), askless.resource(lambda r: r["title"], name="text")])
    copy = pickle.loads(pickle.dumps(rule))
    assert labels(copy, tmp_path) == labels(rule, tmp_path) > 0
    list(copy.map(records(300, seed=1)))
    assert calls(copy) - calls(rule) < 250


def test_a_merge_adds_labels_once(tmp_path):
    one, other = trained("title"), trained("title", seed=1)
    both = calls(one) + calls(other)
    assert labels(one.merge(other), tmp_path) == both
    assert labels(one.merge(other), tmp_path) == both


def versioned(version):
    return askless.resource(field("title"), name="text", version=version)


@pytest.mark.parametrize(
    ("before", "after", "version", "kept"),
    [
        (["title", "score"], ["score", "title"], None, True),
        (field("title"), field("title"), None, True),
        ("title", "title", 2, False),
        ("title", ["title", "score"], None, False),
        (lambda record: record["title"], lambda record: record["score"], None, False),
        (field("title"), field("score"), None, False),
        (versioned(1), versioned(2), None, False),
    ],
)
def test_a_change_discards_the_model(before, after, version, kept, tmp_path):
    rule = judged(after, judge(version=version)).load(saved(trained(before, 40), tmp_path))
    assert labels(rule, tmp_path) == (40 if kept else 0)


def test_the_file_holds_no_text_of_the_items(tmp_path):
    assert "galaxy" not in saved(trained("title", 40), tmp_path).read_text()


def test_the_file_stops_growing_however_many_words_there_are(tmp_path):
    draw = random.Random(0)
    rule = judged(lambda _: base64.b64encode(draw.randbytes(750)).decode())
    sizes = []
    for _ in range(2):
        list(rule.map(records(450)))
        sizes.append(saved(rule, tmp_path).stat().st_size)
    assert sizes[1] < min(1.05 * sizes[0], 6e6)


def encoded(*numbers):
    return base64.b64encode(np.array(numbers, "<f4").tobytes()).decode()


@pytest.mark.parametrize(
    ("part", "value"),
    [
        ("table", encoded(1, 1, 1, 1)),
        ("table", "not base 64"),
        ("used", ""),
        ("calibration", encoded(1, 2, 3)),
        ("calibration", encoded(*[np.nan] * 15)),
        ("calibration", encoded(*[1e30] * 14)),
        ("labels", [-1, 2]),
        ("moments", {"1": [5, encoded(0, 0, -1, -1)]}),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_damaged_stand_in_is_a_clear_error(part, value, tmp_path):
    path = saved(trained("title", 20), tmp_path)
    state = json.loads(path.read_text())
    stand_in = state["stand_in"]
    (stand_in["scales"] if part == "moments" else stand_in["models"]["judge"])[part] = value
    path.write_text(json.dumps(state))
    with pytest.raises(InputError, match="Restore"):
        judged("title").load(path)
