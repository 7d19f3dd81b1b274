"""Labels, against the question's own answers and a count of calls from outside."""

import asyncio
import enum
import pickle
import random
import threading

import pandas as pd
import polars as pl
import pytest

import askless
from askless import InputError, Labeller

WORDS = {
    "billing": "invoice refund",
    "bug": "crash error",
    "login": "password locked",
    "fraud": "stolen",
}


def tickets(size, seed=0):
    """Fraud is rare, and mostly looks like billing. One ticket in fifty is misleading."""
    draw, made = random.Random(seed), []
    for number in range(size):
        [topic] = draw.choices([*WORDS], [40, 30, 27, 3])
        looks = "billing" if topic == "fraud" and draw.random() < 0.3 else topic
        looks = draw.choice([*WORDS][:3]) if draw.random() < 0.02 else looks
        text = f"my {draw.choice(WORDS[looks].split())} {draw.choice(['now', 'again', 'help'])}"
        made.append({"id": f"{seed} {number}", "text": text, "topic": topic})
    return made


TICKETS = tickets(2000)
TOPICS = [each["topic"] for each in TICKETS]


def labeller(answer=lambda ticket: ticket["topic"], **options):
    paid = []
    ask = askless.resource(lambda t: paid.append(t["id"]) or answer(t), name="topic", cost=1)
    return Labeller(ask, **{"features": "text", "max_error": 0.1, "seed": 0} | options), paid


def wrong(labels, exact=TOPICS):
    return sum(label != right for label, right in zip(labels, exact, strict=True))


def test_it_keeps_its_limit_and_reports_on_each_label():
    topic, paid = labeller()
    labels = list(topic.map(TICKETS))
    report = topic.report()
    assert 0 < wrong(labels) <= report.budget.mistakes_bound <= 200
    assert len(paid) == report.checks["topic"].asked < 600
    assert {each.label: each.count for each in report.labels} == {t: labels.count(t) for t in WORDS}
    assert all(each.given != each.exact for each in report.confusions)
    assert "Labelled 2,000 items" in str(report) and "estimated recall" in str(report)


def test_a_protected_label_is_found_and_never_guessed():
    decisions = list(labeller(min_recall={"fraud": 0.9})[0].decisions(TICKETS))
    found = [each for each in decisions if each.value == "fraud"]
    assert all(each.exact and each.item["topic"] == "fraud" for each in found)
    assert (
        len(found) >= 0.9 * TOPICS.count("fraud") > list(labeller()[0].map(TICKETS)).count("fraud")
    )


def test_a_score_is_wrong_only_beyond_its_tolerance():
    def score(ticket):
        return 3 * [*WORDS].index(ticket["topic"]) + random.Random(ticket["id"]).random()

    topic, paid = labeller(score, tolerance=1)
    assert (
        sum(abs(a - score(t)) > 1 for a, t in zip(topic.map(TICKETS), TICKETS, strict=True)) <= 200
    )
    assert len(paid) < 700


def test_a_set_of_tags_is_one_answer_however_it_is_written():
    def tags(ticket):
        both = [ticket["topic"], ticket["text"].split()[-1]]
        return random.Random(ticket["id"]).choice([both, both[::-1], set(both)])

    topic, paid = labeller(tags)
    assert wrong(topic.map(TICKETS), [set(tags(each)) for each in TICKETS]) <= 200
    assert len(paid) < 900


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_gives_a_column(kind):
    frame = kind(TICKETS[:300])[::-1]
    column = labeller(max_error=None)[0].map(frame)
    assert column.to_list() == TOPICS[:300][::-1]
    assert kind is pl.DataFrame or column.index.equals(frame.index)


def test_reruns_are_free_and_added_rows_cost_only_themselves(tmp_path):
    kinds = enum.StrEnum("kinds", [*WORDS])

    def run(items):
        topic, paid = labeller(lambda t: kinds(t["topic"]), cache=tmp_path / "paid.db", seed=None)
        return list(topic.map(items)), paid, topic.report().confusions

    first, _, confusions = run(TICKETS)
    assert run(TICKETS) == (first, [], confusions)
    grown, paid, _ = run(TICKETS + tickets(1000, seed=1))
    assert grown[:2000] == first
    assert {each[0] for each in paid} == {"1"}


def test_an_async_function_with_no_price_saves_too():
    asked = []

    async def topic(ticket):
        asked.append(ticket)
        return ticket["topic"]

    async def labels():
        return [
            each
            async for each in Labeller(
                topic, features="text", max_error=0.1, confidence=0.999
            ).amap(TICKETS)
        ]

    assert wrong(asyncio.run(labels())) <= 200
    assert len(asked) < 1200


def test_with_no_features_it_can_still_guess_a_common_label():
    topic, paid = labeller(lambda ticket: ticket["topic"] == "fraud", features=None)
    assert wrong(topic.map(TICKETS), [each == "fraud" for each in TOPICS]) <= 200
    assert len(paid) < 500


def test_the_cap_is_an_error_that_has_the_column_so_far():
    topic, paid = labeller(max_spend=40)
    with pytest.raises(askless.SpendingCapError) as raised:
        topic.map(pd.DataFrame(TICKETS))
    assert len(raised.value.partial) == 2000
    assert raised.value.partial.notna().sum() == len(paid) <= 40


def test_what_it_learned_is_saved_and_pickled(tmp_path):
    topic, _ = labeller()
    list(topic.map(TICKETS))
    topic.save(tmp_path / "state.json")
    for copy in (labeller()[0].load(tmp_path / "state.json"), pickle.loads(pickle.dumps(topic))):
        assert copy.model().predict(["password", "crash"]) == ["login", "bug"]
    assert topic(TICKETS[0]) == TOPICS[0]


@pytest.mark.parametrize(
    ("answer", "options", "message", "most"),
    [
        (lambda t: f"It seems to be about {t['id']}", {}, "free text", 32),
        (lambda t: t["id"], {}, "too many labels", 260),
        (lambda t: t["topic"], {"tolerance": 1}, "tolerance is for numbers", 1),
        (lambda t: t["topic"], {"min_recall": {"Billing": 0.9}}, 'mean "billing"', 160),
        (lambda t: {"topic": t["topic"]}, {}, "not a label", 33),
    ],
)
def test_a_question_that_will_not_do_is_refused_early(answer, options, message, most):
    topic, paid = labeller(answer, **options)
    with pytest.raises(InputError, match=message):
        list(topic.map(TICKETS))
    assert len(paid) <= most


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"choices": WORDS, "min_recall": {"frod": 0.9}}, "not one of the choices"),
        ({"choices": WORDS, "tolerance": 1}, "tolerance is for numbers"),
        ({"choices": range(5000)}, "too many labels"),
        ({"min_recall": 0.9}, "names labels"),
        ({"min_recall": {"bug": 0.9}, "max_error": None}, "Give max_error"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        labeller(**options)


def test_none_is_learned_counted_and_tested_like_any_label():
    items = [f"{word} {n}" for n in range(500) for word in ("cat", "dog", "stone")]
    ask = askless.resource(lambda x: {"cat": 1, "dog": 2}.get(x.split()[0]), name="pet", cost=1)
    for tolerance in None, 0.5:
        labeller = Labeller(ask, features=str, max_error=0.1, tolerance=tolerance, seed=0)
        assert list(labeller.map(items)) == [*map(ask, items)]
        assert labeller.report().checks["pet"].asked < 400
        assert labeller.report().answers["unknown"] == 500
        list(labeller.map(items[:3]))
        assert labeller.model().predict(["stone 1", "cat 2", None])[:2] == [None, 1]
    count = labeller.count(items, within=0.05)[None]
    assert count.low <= 500 <= count.high


_LOCK = threading.Lock()


@askless.resource(cost=1)
def locked_length(text):
    with _LOCK:
        return len(text)


def test_a_resource_at_the_top_of_a_module_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(Labeller(locked_length)))("tea") == 3


def test_an_async_question_needs_no_concurrency():
    async def parity(number):
        return number % 2

    assert list(Labeller(parity).map(range(3))) == [0, 1, 0]
    assert asyncio.run(Labeller(parity).adecide(3)).value == 1


def test_many_labels_and_a_stray_reply_are_not_free_text():
    def ask(n):
        return "why " * 80 if n == 700 else f"one job title {random.Random(n).randrange(900)}"

    labeller = Labeller(ask, max_error=0.001, features=float, seed=0)
    assert list(labeller.map(range(1500))) == [*map(ask, range(1500))]


def test_a_tag_cannot_have_a_recall():
    options = {"max_error": 0.1, "min_recall": {"a": 0.9}, "choices": ["a", "b"]}
    with pytest.raises(askless.InputError, match="a set of tags is one answer"):
        list(Labeller(lambda n: {"a"}, **options).map(range(500)))
