"""The queue, against a mock that counts what was submitted."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from unittest.mock import patch

import pytest

import askless
from askless import Rule
from askless.integrations.llm.batch_api import BatchApi
from askless.integrations.openai import label
from tests.integrations.chat_server import about_search, completion
from tests.integrations.judging import decide, papers

ITEMS = papers(30)
TRUTH = ["search" in each["title"] for each in ITEMS]
EACH = 25  # half of 50


@pytest.fixture
def queued(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("askless.integrations.llm.batch_api._FIRST_PAUSE", 0.0001)
    monkeypatch.setattr("askless.integrations.llm.batch_api._GRACE", 0.01)
    return lambda **options: make(**{"batch_api": True, "model": "gpt-4o-mini"} | options)


def sizes(server):
    return [batch["size"] for batch in server.batches]


def test_with_no_budget_it_is_one_round_at_half_the_price(queued, server):
    for _ in range(2):
        rule = Rule(queued(extra_body={"top_k": 1}, timeout=5))
        assert list(rule.map(ITEMS * 2, concurrency=4)) == TRUTH * 2
    assert (sizes(server), rule.report().spent) == ([30], 0)
    assert server.requests[0].keys() == {"model", "messages", "response_format", "top_k"}
    assert len(server.files) == 1  # The items themselves are deleted.
    assert decide(queued(), [{"title": "new"}])[0].cost == EACH


def test_beside_an_async_check_it_is_still_one_round(queued, server):
    async def anything(item):
        return True

    assert list(Rule(queued(when=askless.check(anything))).map(ITEMS, concurrency=4)) == TRUTH
    assert sizes(server) == [30]


@pytest.mark.parametrize("limits", [{"max_error": 0.05}, {"min_recall": 0.9, "min_precision": 0.9}])
def test_a_table_takes_few_rounds(queued, server, limits):
    rule, items = Rule(queued(), seed=0, **limits), papers(1500)
    assert list(rule.map(items)) == ["search" in each["title"] for each in items]
    assert len(server.batches) <= 7
    assert round(rule.report().spent) == EACH * len(server.requests) < EACH * 700


def test_labels_take_one_round(queued, server):
    topic = queued(kind=label, prompt="Which topic? {title}", choices=["search", "other"])
    assert [each == "search" for each in askless.Labeller(topic).map(ITEMS)] == TRUTH
    assert sizes(server) == [30]


@pytest.mark.parametrize(("limit", "most"), [("most_requests", 12), ("most_bytes", 6000)])
def test_a_round_is_split_into_files_that_fit(queued, server, monkeypatch, limit, most):
    monkeypatch.setattr(BatchApi, limit, most)
    assert list(Rule(queued()).map(ITEMS)) == TRUTH
    assert (len(sizes(server)), sum(sizes(server))) == (3, 30)


def test_a_full_queue_gets_smaller_batches(queued, server):
    server.ending = lambda e: ("failed", "token_limit_exceeded") if e[10:] else ("completed", 10)
    assert list(Rule(queued()).map(ITEMS)) == TRUTH
    assert len(server.requests) == 30


def test_what_expired_goes_in_again_and_what_was_cancelled_does_not(queued, server):
    server.ending = lambda lines: ("expired", 10) if lines[20:] else ("cancelled", 5)
    decisions = decide(queued(), ITEMS)
    assert [each.value for each in decisions] == TRUTH[:15] + [None] * 15
    assert "cancelled" in str(decisions[-1].errors["relevant"])
    assert (sizes(server), sum(each.cost for each in decisions)) == ([30, 20], 15 * EACH)


def test_each_failure_is_its_own_items(queued, server):
    faults = {"1": 400, "2": 500, "4": completion("Perhaps")}
    server.respond = lambda prompt: faults.get(prompt.split()[-1]) or about_search(prompt)
    decisions = decide(queued(), ITEMS[:5] + ITEMS[1:2] + [{}])
    assert [each.value for each in decisions] == [True, None, None, True, None, None, None]
    assert [each.cost for each in decisions] == [EACH, 0, 0, EACH, 2 * EACH, 0, 0]
    assert sizes(server) == [5, 2, 1]


def test_a_submission_whose_reply_is_lost_is_not_made_again(queued, server):
    server.loses_replies = 1
    assert list(Rule(queued()).map(ITEMS)) == TRUTH
    assert sizes(server) == [30]


@pytest.mark.parametrize("step", ["submit", "collect"])
@pytest.mark.parametrize("is_done", [False, True])
def test_after_a_stop_at_any_step_all_is_bought_once(queued, server, step, is_done):
    def stop(*arguments):
        if is_done:
            list(real(*arguments))
        raise KeyboardInterrupt

    real, first = getattr(BatchApi, step), Rule(queued())
    with patch.object(BatchApi, step, stop), pytest.raises(KeyboardInterrupt):
        list(first.map(ITEMS))
    second = Rule(queued())
    assert list(second.map(ITEMS)) == TRUTH
    assert (sizes(server), first.report().spent, second.report().spent) == ([30], 0, 30 * EACH)


@pytest.mark.filterwarnings("ignore")
def test_the_cap_counts_what_an_earlier_run_left_pending(queued, server):
    stopped = patch.object(BatchApi, "collect", side_effect=KeyboardInterrupt)
    with stopped, pytest.raises(KeyboardInterrupt):
        decide(queued(), ITEMS[:20])
    decide(queued(), ITEMS[20:], max_spend=25 * EACH, on_cap="unknown")
    assert 20 < len(server.requests) <= 25


@pytest.mark.filterwarnings("ignore")
def test_the_cap_holds_for_a_model_that_reasons(queued, server):
    server.respond = lambda prompt: completion("yes", usage=(0, 2000))
    decide(queued(model="gpt-5"), papers(300), max_spend=1e6, on_cap="unknown")
    assert 80 < len(server.requests) < 100
    assert len(server.batches) <= 6


def stopped_at_each_submission(make_rule, items):
    def stop(queue, submission, asked):
        if submission not in seen:
            seen.add(submission)
            raise KeyboardInterrupt
        return real(queue, submission, asked)

    real, seen = BatchApi.collect, set()
    with patch.object(BatchApi, "collect", stop):
        for _ in range(25):
            with suppress(KeyboardInterrupt):
                return list((rule := make_rule()).map(items)), rule.report()
    raise AssertionError("It made no progress.")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"max_spend": 5000, "on_cap": "unknown"}, {"max_error": 0.1}])
def test_one_cap_and_one_bill_cover_a_run_that_is_stopped_at_every_round(queued, server, options):
    _, report = stopped_at_each_submission(lambda: Rule(queued(), **options), papers(900))
    assert round(report.spent) == EACH * len(server.requests) <= options.get("max_spend", 15_000)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["gpt-4o-mini", "gpt-5"])
def test_the_cap_holds_where_the_first_rows_are_the_cheap_ones(queued, server, model):
    def respond(prompt):
        bills.append(20 + 5 * (tokens := 1 if int(prompt.split()[-1]) < 10 else 30))
        return completion("yes", usage=(40, tokens))

    server.respond, bills = respond, []
    decide(queued(model=model), papers(500), max_spend=20_000, on_cap="unknown")
    assert 10_000 < sum(bills) <= 20_000


def test_a_missing_file_or_a_live_run_never_buys_a_batch_again(queued, server):
    server.hides_files = True
    with pytest.raises(askless.InputError, match="To collect batch_0"):
        decide(queued(), ITEMS)
    with pytest.raises(askless.InputError, match="waiting to be collected"):
        decide(queued(batch_api=False), ITEMS, cache=".askless-cache.db")
    server.hides_files = False
    assert (list(Rule(queued()).map(ITEMS)), sizes(server)) == (TRUTH, [30])


def test_a_count_is_refused(queued):
    with pytest.raises(askless.InputError, match="Drop batch_api"):
        Rule(queued()).count(ITEMS)


def stopped_at(step, number, run):
    def stop(*arguments):
        if next(calls) == number:
            raise KeyboardInterrupt
        return real(*arguments)

    real, calls = getattr(BatchApi, step), count(1)
    with patch.object(BatchApi, step, stop), pytest.raises(KeyboardInterrupt):
        run()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("step", "number"), [("submit", 2), ("submit", 4), ("collect", 4)])
def test_the_cap_holds_after_a_stop_among_a_rounds_files(queued, server, monkeypatch, step, number):
    def run():
        decide(queued(), papers(400), max_spend=200 * EACH, on_cap="unknown")

    monkeypatch.setattr(BatchApi, "most_requests", 40)
    stopped_at(step, number, run)
    run()
    assert 150 < len(server.requests) <= 200


def test_failures_in_a_batch_that_is_collected_later_are_not_bought_again(queued, server):
    server.respond = lambda prompt: completion(None, refusal="No.")
    stopped_at("collect", 1, lambda: decide(queued(), ITEMS))
    assert [each.value for each in decide(queued(), ITEMS)] == [None] * 30
    assert sizes(server) == [30]


def test_a_batch_that_another_call_is_collecting_is_not_submitted_again(
    queued, server, monkeypatch
):
    monkeypatch.setattr("askless.runtime.calls.queued._WAIT_FOR_OTHERS", 0.01)
    stopped_at("collect", 1, lambda: decide(queued(), ITEMS[:20]))
    server.is_held = True
    with ThreadPoolExecutor() as threads:
        for items in ITEMS[20:], ITEMS[:20]:
            threads.submit(decide, queued(), items)
            time.sleep(0.3)
        server.is_held = False
    assert sizes(server) == [20, 10]


@pytest.mark.filterwarnings("ignore")
def test_an_item_that_is_dearer_than_the_cap_holds_back_no_other(queued):
    items = [*ITEMS, {"title": "x" * 100_000}]
    decisions = decide(queued(), items, max_spend=400 * EACH, on_cap="unknown")
    assert [each.value for each in decisions] == [*TRUTH, None]


def test_a_run_with_another_cap_pays_only_for_what_is_pending(queued):
    first, second = Rule(queued()), Rule(queued(), max_spend=20 * EACH)
    list(first.map(ITEMS[:24]))
    stopped_at("collect", 1, lambda: list(first.map(ITEMS[24:25])))
    assert list(second.map(ITEMS[25:])) == TRUTH[25:]
    assert round(second.report().spent) == 6 * EACH
