"""`judge` and `score`, with the real clients against a mock server."""

import json
import threading
from pathlib import Path

import openai
import pandas as pd
import polars as pl
import pytest

import askless
from askless import InputError, Limit, Rule
from askless.api.inner import Inner
from askless.integrations.openai import ReplyError, embed, judge, label, score
from tests.cli.command import in_subprocess
from tests.integrations.chat_server import completion
from tests.integrations.judging import DEFAULTS, PAPERS, decide, papers


def test_a_judge_sends_its_prompt_and_options_and_charges_by_usage(make, server):
    decisions = decide(make(system="Be brief.", temperature=0, extra_body={"top_k": 1}), PAPERS)
    assert [(each.value, each.cost) for each in decisions] == [(True, 50), (False, 50)]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Relevant? Bees {x}"},
    ]
    schema = server.requests[1].pop("response_format")["json_schema"]["schema"]
    assert schema["properties"] == {"answer": {"type": "string", "enum": ["yes", "no"]}}
    assert server.requests[1] == {
        "model": "small",
        "messages": messages,
        "temperature": 0,
        "top_k": 1,
    }


@pytest.mark.parametrize(("usage", "cost"), [(None, 32), ((0, 0), 32), ((40, 1, 45), 90)])
def test_tokens_that_the_server_does_not_count_are_still_charged(make, server, usage, cost):
    server.respond = lambda prompt: completion("Yes.", usage=usage)
    plain = make(system="", response_format={"type": "text"})
    assert decide(plain)[0].cost == cost  # 21 bytes make 6 tokens, and 16 frame them.


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (completion("No doubt, yes"), "did not reply with yes or no: 'No doubt, yes'"),
        (completion(None), "did not reply with yes or no: ''"),
        (completion([{"text": "Yes"}]), "did not reply"),
        (completion("No", refusal="I decline"), "refused to answer: 'I decline'"),
        (completion("No", "length"), "cut off (length) after 'No'. Allow it more"),
        (completion("No", "content_filter"), "cut off (content_filter)"),
        (completion("") | {"choices": []}, "has no reply"),
    ],
)
def test_an_unreadable_reply_fails_and_is_billed_but_not_kept(
    make, server, tmp_path, response, message
):
    server.respond = lambda prompt: response
    tries = 2 if "did not reply" in message else 1
    for decision in decide(make(), PAPERS[:1] * 2, cache=tmp_path / "db"):
        error = decision.errors["relevant"]
        assert (decision.value, decision.cost, type(error)) == (None, 50 * tries, ReplyError)
        assert message in str(error)
    assert len(server.requests) == 2 * tries


@pytest.mark.parametrize(
    ("status", "limit", "requests"),
    [(401, None, 1), (429, None, 5), (500, Limit(retries=1), 2), (500, Limit(rate=1000), 3)],
)
def test_refused_requests_are_free_and_only_one_party_retries(
    make, server, status, limit, requests
):
    server.respond = lambda prompt: status
    [decision] = decide(make(limit=limit))
    assert (decision.errors["relevant"].status_code, decision.cost) == (status, 0)
    assert len(server.requests) == requests


def test_a_request_that_times_out_is_retried_and_assumed_to_be_billed(make, server, monkeypatch):
    def hangs_once(prompt):
        if len(server.requests) == 1:
            retried.wait()
        retried.set()
        return completion("Yes")

    monkeypatch.setattr("askless.runtime.calls.attempts._FIRST_BACKOFF", 0.001)
    server.respond, retried = hangs_once, threading.Event()
    [decision] = decide(make(timeout=0.5, system="", max_tokens=8))
    estimate = 22 + 8 * 10
    assert (decision.value, decision.cost) == (True, 50 + estimate * (len(server.requests) - 1))


def test_only_what_changes_a_reply_is_bought_again(make, client, server, tmp_path):
    def bought(item=PAPERS[0], **options):
        return not decide(make(**options), [item], cache=tmp_path / "db")[0].cached

    assert bought()
    assert not bought(PAPERS[0] | {"year": 9}, timeout=9, prices=(0, 0), limit=Limit(2))
    assert not bought(
        max_tokens=99, extra_headers={"X-Title": "a", "X-Api-Key": "b", "X-Correlation-ID": "c"}
    )
    for header in "x-model-version", "x-portkey-virtual-key", "x-agent-id":
        assert bought(extra_headers={header: "big"})
    assert bought(client=client.with_options(default_headers={"x-model": "huge"}))
    elsewhere = client.with_options(base_url=f"{server.url}/other")
    changes = {"model": "big", "prompt": "{title}", "system": "", "temperature": 1, "version": 2}
    for option, value in (changes | {"client": elsewhere, "item": PAPERS[1]}).items():
        assert bought(**{option: value})


def test_a_new_threshold_on_a_score_is_free(make, server, tmp_path):
    def above(threshold):
        rating = make(score, prompt="From 0 to 10? {title}", scale=(0, 10))
        high = askless.check(lambda item, n: n > threshold, name="high", needs=[rating])
        return [each.value for each in decide(high, PAPERS, cache=tmp_path / "db")]

    assert (above(7), above(2), len(server.requests)) == ([True, False], [True, True], 2)


def test_the_cap_refuses_a_long_prompt_before_it_is_sent(make, server):
    with pytest.warns(askless.SpendingCapWarning):
        decisions = decide(
            make(), [{"title": "long " * 1000}, PAPERS[0]], max_spend=500, on_cap="unknown"
        )
    assert ([each.value for each in decisions], len(server.requests)) == ([None, True], 1)


def test_a_free_model_costs_its_time_and_so_goes_after_a_quick_check(make, server):
    decide(make(prices=(0, 0)) & askless.check(lambda item: False), PAPERS * 50)
    assert len(server.requests) < 25


def test_nothing_is_sent_past_a_guard_or_for_a_missing_field(make, server):
    titled = askless.check(lambda item: "title" in item)
    assert decide(make(when=titled), [{}])[0].value is False
    [decision] = decide(make(), [{"titel": "a"}])
    assert 'Did you mean "titel"?' in str(decision.errors["relevant"])
    assert (decision.cost, server.requests) == (0, [])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_rows_of_a_frame_fill_the_prompt(make, frame):
    assert list(Rule(make()).mask(frame(PAPERS), concurrency=2)) == [True, False]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"prices": 0.15}, InputError, "prices must be"),
        ({"prices": (1, -1)}, InputError, "A price"),
        ({"client": "small"}, TypeError, "The client must be"),
        ({"temprature": 0}, TypeError, "temprature= is not"),
        ({"stream": True}, TypeError, "stream= is not"),
        ({"response_format": openai.BaseModel}, TypeError, "cannot be a class"),
        ({"prices": None}, InputError, 'The price of "small" is not known'),
        ({"kind": label, "choices": ["a", "A"]}, InputError, "letter case"),
        ({"batch_api": True, "cache": False}, InputError, "Drop cache=False"),
        ({"limit": 4}, TypeError, "must be an askless.Limit"),
        ({"kind": score, "scale": (10, 0)}, InputError, "The highest score"),
    ],
)
def test_a_wrong_option_is_refused_at_once(make, options, error, message):
    with pytest.raises(error, match=message):
        make(**options)


@pytest.mark.slow
def test_workers_load_a_judge_from_its_file_and_share_its_cache(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.py").write_text(
        "import askless, openai\nfrom askless.integrations.openai import judge\n"
        f"client = openai.AsyncOpenAI(base_url={server.url!r}, api_key='-')\n"
        f"keep = askless.Rule(judge(client, **{DEFAULTS}), cache='paid.db')"
    )
    Path("in.jsonl").write_text("".join(json.dumps(paper) + "\n" for paper in PAPERS * 20))
    done = in_subprocess("run rules.py:keep in.jsonl --output kept.jsonl --workers 2")
    assert done.returncode == 0, done.stderr
    assert list(map(json.loads, Path("kept.jsonl").read_text().splitlines())) == PAPERS[:1] * 20
    assert len(server.requests) == 2


def test_under_a_budget_the_stand_in_reads_the_prompts_fields(make):
    relevant = make(prompt="{title} ({year}): {title}?")
    assert Rule(relevant).features == Rule(relevant, max_error=0.1, features=[]).features == ()
    assert Rule(relevant).replace(max_error=0.1).features == ("title", "year")


def test_a_table_of_texts_needs_no_features(make, server):
    def respond(prompt):
        return completion("yes" if "cat" in prompt else "no")

    server.respond, texts = respond, [f"{'cat' if n % 2 else 'dog'} {n}" for n in range(400)]
    rule = Rule(make(prompt="Does it purr? {item}"), max_error=0.2, seed=0)
    assert sum(rule.map(texts, whole=True, concurrency=4)) == pytest.approx(200, abs=80)
    assert len(server.requests) < 200


def test_judges_without_names_can_share_a_rule(make):
    first, second = (make(name=None, prompt=f"Is it new, or {e}? {{title}}") for e in "ab")
    assert first.name == make(name=None, prompt="Is it new, or a? {title}").name
    assert decide(first & second)[0].asked == (first.name, second.name)


def test_a_labeller_gets_labels_and_reasons_again_from_its_cache(make, server, tmp_path):
    server.respond = lambda prompt: completion(f'{{"reason": "{prompt[-2:]}", "answer": "BEES"}}')
    topic = make(label, choices={"Bees": "insects", "Trees": "plants"}, reasons=True)
    for _ in range(2):
        [decision] = askless.Labeller(topic, cache=tmp_path / "db").decisions(PAPERS[:1])
        assert (decision.value, decision.reasons) == ("Bees", {"relevant": "ch"})
    [request] = server.requests
    assert '"Bees" (insects)' in request["messages"][0]["content"]
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["reason", "answer"]


@pytest.mark.parametrize("prices", [(0, 0), (1, 1)])
def test_checks_and_answers_never_see_a_reason(make, server, prices):
    server.respond = lambda prompt: completion('{"reason": "Why not.", "answer": 0}')
    rating = make(score, reasons=True, prices=prices)
    zero = askless.check(lambda item, n: type(n) is float, name="zero", needs=[rating])
    assert all(Rule(zero).mask(pd.DataFrame(papers(40)), concurrency=2))
    assert decide(zero)[0].values == {"relevant": 0, "zero": True}


def test_an_embedding_is_a_feature_that_is_bought_once(make, server, tmp_path):
    vectors = make(embed, prompt="{title}", name=None, prices=(1, 0), batch=100)
    true = askless.check(lambda item: "search" in item["title"], name="true", cost=1)
    for error in 0.2, 0.1:
        rule = Rule(true, features=vectors, max_error=error, seed=0, cache=tmp_path / "db")
        assert list(rule.map(papers(600), whole=True, concurrency=2)) == [*map(true, papers(600))]
        assert rule.report().checks["true"].asked < 300
    assert sum(len(each["input"]) for each in server.requests) == 600


def test_a_judge_keeps_the_version_that_released_caches_have():
    client = openai.OpenAI(base_url="http://127.0.0.1:1/v1", api_key="-")
    made = judge(client, **DEFAULTS, max_tokens=5), score(client, **DEFAULTS, scale=(0, 10))
    assert [each.version for each in made] == ["small 12d71ea13cfa", "small 691ba2a28431"]
    assert made[0].key(PAPERS[1]) == "Relevant? Bees {x}"


def test_a_bill_has_a_sign_only_if_every_price_is_known_to_be_in_dollars(make):
    listed, given = make(model="gpt-4o-mini", prices=None, name="listed"), make()
    assert [Rule(each).report().currency for each in (listed, listed & given)] == ["$", ""]


def test_the_feature_of_a_whole_item_has_a_version_that_no_release_changes(make):
    program = Inner(Rule(make(prompt="Relevant? {item}"), max_error=0.1)).program
    assert program.units[-1].version == "item"
