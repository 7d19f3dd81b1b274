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
from askless.integrations.openai import ReplyError, judge, score
from tests.cli.command import in_subprocess
from tests.integrations.chat_server import chat_server, completion

PAPERS = [{"title": "Tree search", "year": 1}, {"title": "Bees {x}", "year": 2}]
PRICES = 1e6, 10e6  # 1 for a token in, and 10 for a token out
DEFAULTS = {"model": "small", "prompt": "Relevant? {title}", "name": "relevant", "prices": PRICES}


@pytest.fixture(scope="module")
def running():
    with chat_server() as server:
        yield server


@pytest.fixture
def server(running, monkeypatch):
    monkeypatch.setattr(running, "respond", running.respond)
    running.requests.clear()
    return running


@pytest.fixture(scope="module", params=[openai.OpenAI, openai.AsyncOpenAI], ids=["sync", "async"])
def client(request, running):
    return request.param(base_url=running.url, api_key="-")


@pytest.fixture
def make(client, server):
    return lambda kind=judge, **options: kind(**{"client": client} | DEFAULTS | options)


def decide(expression, items=PAPERS[:1], **options):
    rule = Rule(expression, on_error="unknown", **options)
    return list(rule.decisions(items, concurrency=1 if rule.is_async else None))


def test_a_judge_sends_its_prompt_and_options_and_charges_by_usage(make, server):
    decisions = decide(make(system="Be brief.", temperature=0, extra_body={"top_k": 1}), PAPERS)
    assert [(each.value, each.cost) for each in decisions] == [(True, 50), (False, 50)]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Relevant? Bees {x}"},
    ]
    assert server.requests[1] == {
        "model": "small",
        "messages": messages,
        "temperature": 0,
        "top_k": 1,
    }


@pytest.mark.parametrize(("usage", "cost"), [(None, 32), ((0, 0), 32), ((40, 1, 45), 90)])
def test_tokens_that_the_server_does_not_count_are_still_charged(make, server, usage, cost):
    server.respond = lambda prompt: completion("Yes.", usage=usage)
    assert decide(make(system=""))[0].cost == cost  # 21 bytes make 6 tokens, and 16 frame them.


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
    for decision in decide(make(), PAPERS[:1] * 2, cache=tmp_path / "db"):
        error = decision.errors["relevant"]
        assert (decision.value, decision.cost, type(error)) == (None, 50, ReplyError)
        assert message in str(error)
    assert len(server.requests) == 2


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
    [decision] = decide(make(timeout=0.5, system=""))
    estimate = 22 + 8 * 10
    assert (decision.value, decision.cost) == (True, 50 + estimate * (len(server.requests) - 1))


def test_only_what_changes_a_reply_is_bought_again(make, client, server, tmp_path):
    def bought(item=PAPERS[0], **options):
        return not decide(make(**options), [item], cache=tmp_path / "db")[0].cached

    assert bought()
    assert not bought(PAPERS[0] | {"year": 9}, timeout=9, prices=(0, 0), limit=Limit(2))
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
