"""What real providers do, as a mock repeats it."""

import random
import socket
import time

import pytest

import askless
from askless import Limit, Rule
from askless.integrations.openai import label, score
from tests.integrations.chat_server import completion
from tests.integrations.judging import PAPERS, decide, papers


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("askless.runtime.calls.attempts._FIRST_BACKOFF", 0.001)


def in_turn(server, *responses):
    server.respond = lambda prompt: responses[min(len(server.requests), len(responses)) - 1]


@pytest.mark.parametrize("refusal", [400, (500, {"error": {"message": "Bad response_format"}})])
def test_a_server_that_refuses_a_schema_is_asked_plainly_from_then_on(make, server, refusal):
    def respond(prompt):
        return refusal if "response_format" in server.requests[-1] else completion("yes")

    server.respond = respond
    assert [(each.value, each.cost) for each in decide(make(), PAPERS)] == [(True, 50)] * 2
    assert len(server.requests) == 3


def test_a_request_that_fails_either_way_does_not_end_structured_output(make, server):
    in_turn(server, 400, 400, completion("yes"))
    assert [each.value for each in decide(make(), PAPERS)] == [None, True]
    assert "response_format" in server.requests[2]


def test_an_unclear_reply_is_tried_again_with_a_reminder_if_the_cap_allows(make, server):
    in_turn(server, completion("Perhaps"), completion("No"))
    assert [(each.value, each.cost) for each in decide(make())] == [(False, 100)]
    assert server.requests[1]["messages"][0]["content"].endswith("and nothing else.")
    server.requests.clear()
    assert (decide(make(), max_spend=200)[0].value, len(server.requests)) == (None, 1)


@pytest.mark.parametrize(
    ("response", "requests", "cost"),
    [
        ((400, {"error": {"code": "content_filter"}}), 1, 22),
        ({"error": {"code": 429}}, 2, 50),
        ({"choices": [{"error": {"code": 502}}]}, 2, 50),
        ((429, {"error": {"type": "insufficient_quota", "code": "x"}}), 1, 0),
        ((429, {"error": {"message": "Request too large for gpt-4o"}}), 1, 0),
    ],
)
def test_a_failure_is_retried_and_billed_as_the_provider_would(
    make, server, response, requests, cost
):
    in_turn(server, response, completion("yes"))
    assert (decide(make(system="", max_tokens=8))[0].cost, len(server.requests)) == (cost, requests)


def test_a_wait_that_is_only_in_the_body_is_kept(make, server):
    in_turn(server, (429, [{"error": {"details": [{"retryDelay": "0.2s"}]}}]), completion("yes"))
    start = time.monotonic()
    assert decide(make())[0].value
    assert time.monotonic() - start >= 0.2


def test_a_request_that_never_left_is_free(make, client):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = client.with_options(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        failed = decide(make(client=nowhere)) + decide(make(), [{"title": "\ud800"}])
    assert [(each.value, each.cost) for each in failed] == [(None, 0)] * 2


def test_timeouts_are_each_counted_where_the_limit_has_no_retries(make, server):
    server.respond = lambda prompt: time.sleep(0.3) or 500
    [decision] = decide(make(timeout=0.1, system="", max_tokens=8, limit=Limit(rate=1000)))
    assert decision.cost == 3 * (22 + 80)


@pytest.mark.parametrize("text", ["word " * 24_000, "汉字" * 12_000], ids=["words", "chinese"])
def test_a_truncated_prompt_fails(make, server, text):
    server.respond = lambda prompt: completion("yes", usage=(2048, 1))
    long, short = decide(make(), [{"title": text}, {"title": text[:2500] + "=" * 90_000}])
    assert "truncated" in str(long.errors["relevant"])
    assert short.value


@pytest.mark.parametrize(
    ("options", "reply", "value"),
    [
        ({}, "Yes", True),
        ({"kind": score, "scale": (0, 10)}, "7", 7),
        ({"kind": score, "scale": (0, 10)}, "1", None),
        ({"kind": label, "choices": ["bug", "bill", "billing"]}, "bug", "bug"),
        ({"kind": label, "choices": ["bug", "bill", "billing"]}, "bill", None),
    ],
)
def test_one_token_is_read_if_it_could_not_have_gone_on(make, server, options, reply, value):
    server.respond = lambda prompt: completion(reply, "length")
    labeller = askless.Labeller(make(max_tokens=1, **options), on_error="unknown")
    assert list(labeller.map(PAPERS[:1])) == [value]
    assert "response_format" not in server.requests[0]


def test_allowing_more_tokens_buys_only_what_was_cut_off(make, server, tmp_path):
    def respond(prompt):
        is_long = prompt.endswith("9") and server.requests[-1].get("max_tokens") == 40
        return completion("yes", "length" if is_long else "stop")

    server.respond = respond
    for options, requests in ({"max_tokens": 40}, 20), ({"max_tokens": 80}, 22), ({}, 22):
        decide(make(**options), papers(20), cache=tmp_path / "db")
        assert len(server.requests) == requests


@pytest.mark.parametrize("cap", [30_000, 400_000])
@pytest.mark.filterwarnings("ignore")
def test_the_cap_holds_for_a_reasoning_model_at_high_concurrency(make, server, cap):
    def respond(prompt):
        time.sleep(0.01)
        bills.append(40 + 10 * (tokens := random.Random(prompt).randrange(1000, 2000)))
        return completion("yes", usage=(40, tokens))

    server.respond, bills = respond, []
    decisions = decide(make(), papers(100), concurrency=64, max_spend=cap, on_cap="unknown")
    assert cap - 45_000 < sum(bills) == sum(each.cost for each in decisions) <= cap


def test_a_judge_that_reasons_goes_after_one_that_only_seems_dearer(make, server):
    def respond(prompt):
        answer = random.Random(prompt).choice(["yes", "no"])
        return completion(answer, usage=(40, 1500 if prompt.startswith("Think") else 1))

    server.respond = respond
    thinker, plain = (
        make(prompt="Think {title}", name="thinker"),
        make(prompt="Say " * 30 + "{title}"),
    )
    decisions = decide(plain & thinker, papers(60))
    assert sum(each.asked[0] == "thinker" for each in decisions) < 10


def test_a_limit_on_tokens_counts_those_that_were_really_used(make, server):
    server.respond = lambda prompt: completion("yes", usage=(40, 960))
    start = time.monotonic()
    list(Rule(make(limit=Limit(tokens_per_minute=600_000))).map(papers(4), concurrency=1))
    assert time.monotonic() - start >= 0.3
