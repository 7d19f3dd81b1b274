"""A frozen model, on items that it has never seen."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import askless
from askless import InputError, load_model
from tests.api.test_labeller import TICKETS, labeller, tickets
from tests.stand_ins.judged import judge, judged, label, records

SAMPLE = Path(__file__).with_name("topic-version-1.model")
FRESH = tickets(2000, seed=1)


@pytest.fixture(scope="module")
def model():
    topic, paid = labeller(max_error=0.05)
    list(topic.map(TICKETS))
    bought, frozen = len(paid), topic.model()
    assert len(paid) == bought
    return frozen


def test_its_agreement_and_its_chances_hold_on_new_items(model):
    right = np.array(model.predict(FRESH)) == [each["topic"] for each in FRESH]
    assert model.tested > 100
    assert model.agreement == pytest.approx(right.mean(), abs=0.03)
    assert np.mean(model.chances(FRESH)) == pytest.approx(right.mean(), abs=0.04)
    assert {*model.words["login"][:2]} == {"password", "locked"}
    assert "No guarantee covers" in str(model)


def test_it_loads_alone_and_reads_lists_frames_and_files(model, tmp_path):
    model.save(tmp_path / "topic.model")
    loaded, frame = load_model(tmp_path / "topic.model"), pd.DataFrame(FRESH[:50])
    frame.to_csv(tmp_path / "new.csv")
    for items in (FRESH[:50], frame, tmp_path / "new.csv", frame["text"]):
        assert list(loaded.predict(items)) == model.predict(FRESH[:50])
    assert loaded.predict([]) == []


def test_a_file_of_the_first_version_opens():
    assert load_model(SAMPLE).predict(["a crash", "my refund"]) == ["bug", "billing"]


@pytest.mark.parametrize(("part", "value"), [("weights", "AAAA"), ("labels", ["{"]), ("used", "")])
def test_a_damaged_file_is_refused(part, value, tmp_path):
    saved = json.loads(SAMPLE.read_text())
    saved["classifier"][part] = value
    (tmp_path / "bad.model").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "bad.model")


def test_a_missing_field_is_an_error(model):
    with pytest.raises(InputError, match=r'field "text".*"Text"'):
        model.predict([{"Text": "my refund"}])


def test_a_nested_rule_gives_a_model_of_its_own_answer_after_a_free_rerun(tmp_path):
    quiet = askless.check(lambda record: record["noise"] < 0.5, name="quiet", cost=0)
    for _ in range(2):
        rule = judged(["score", "noise"], quiet & judge(), cache=tmp_path / "paid.db")
        list(rule.map(records(2000), whole=True))
    frozen, fresh = rule.model(), records(500, seed=1)
    right = np.array(frozen.predict(fresh)) == [quiet(each) and label(each) for each in fresh]
    assert right.mean() > 0.9 < frozen.agreement


def test_a_stream_gives_a_model_that_is_not_measured():
    list((rule := judged("title", ~judge())).map(records(400)))
    fresh = records(100, seed=1)
    assert rule.model().predict(fresh) == [not each["label"] for each in fresh]
    assert rule.model().agreement is None


def test_a_function_must_be_given_again_unless_it_is_str(tmp_path):
    texts, path = [f"{each['title']} {each['id']}" for each in records(600)], tmp_path / "m"
    for feature in (str, str.lower):
        rule = judged(feature, judge(lambda text: "galaxy" in text))
        list(rule.map(texts, whole=True))
        rule.model().save(path)
        given = None if feature is str else feature
        assert load_model(path, given).predict(["a galaxy", "an index"]) == [True, False]
    with pytest.raises(InputError, match="features="):
        load_model(path).predict([{"text": "a galaxy"}])


def test_there_is_no_model_before_a_table():
    with pytest.raises(InputError, match="Run one first"):
        judged().model()


def test_numbers_as_people_type_them_are_read_where_it_learned_numbers():
    items = [{"price": price} for price in range(0, 4000, 2)]
    dear = askless.check(lambda item: item["price"] > 1000, name="dear", cost=1)
    rule = askless.Rule(dear, features="price", max_error=0.05, seed=0)
    list(rule.map(items, whole=True))
    typed = ["3234,5", "3,234.5", "3.234,5", "$3234.5", "12,5"]
    assert rule.model().predict([{"price": each} for each in typed]) == [True] * 4 + [False]
    with pytest.raises(askless.InputError, match=r'"price" as a number, but .3,234. is ambiguous'):
        rule.model().predict([{"price": "3,234"}])
    with pytest.warns(UserWarning, match="blank in the first 2 items"):
        rule.model().predict([{"price": ""}] * 2)


def test_a_field_that_had_typed_numbers_when_it_learned_is_read_as_it_was_then():
    items = [{"price": f"{price:,}"} for price in range(0, 4000, 2)]
    dear = askless.check(lambda item: "," in item["price"], name="dear", cost=1)
    rule = askless.Rule(dear, features="price", max_error=0.05, seed=0)
    list(rule.map(items, whole=True))
    assert rule.model().predict([{"price": "472"}, {"price": "1,559"}]) == [False, True]
