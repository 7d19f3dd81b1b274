"""`Limit(retries=)`: which failures are retried, after how long, and at what cost."""

import asyncio
import threading
import time
import urllib.request
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import aiohttp
import httpx2
import openai
import pandas as pd
import pytest
import requests

import askless
from askless import Limit, Rule
from askless.runtime.calls.failures import is_transient, retry_after
from tests.runtime.crowds import run, turns


class Refused(Exception):
    def __init__(self, status, headers=None):
        self.status, self.headers = status, headers


class Clock:
    """Time that passes only by sleeping."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds + 1e-9


@pytest.fixture
def clock(monkeypatch):
    clock, sleep = Clock(), asyncio.sleep

    async def pretend(seconds):
        clock.sleep(seconds)
        await sleep(0)

    monkeypatch.setattr("askless.runtime.calls.waiting.time", clock)
    monkeypatch.setattr("askless.runtime.calls.limited.time", clock)
    monkeypatch.setattr("asyncio.sleep", pretend)
    return clock


@pytest.fixture(params=["sync", "async"])
def decide(request, clock):
    """Decides an item with a check that raises some errors in turn. Also gives the start times."""

    def decide(errors, limit, charges=(), cost=None):
        errors, charges, starts = [*errors], [*charges], []

        def flaky(item):
            starts.append(clock.now)
            if charges:
                askless.charge(charges.pop(0))
            if errors:
                raise errors.pop(0)
            return True

        rule = Rule(askless.check(flaky, limit=limit, cost=cost), on_error="unknown")
        return rule.decide(1) if request.param == "sync" else run(rule.adecide(1)), starts

    return decide


def test_the_waits_double_with_jitter_and_are_not_counted_as_time(decide):
    decision, starts = decide([Refused(500)] * 9, Limit(retries=9))
    assert decision.value is True
    longest = [0.5, 1, 2, 4, 8, 16, 30, 30, 30]
    shares = [(starts[at + 1] - starts[at]) / most for at, most in enumerate(longest)]
    assert all(0.5 <= share < 1.001 for share in shares)
    assert max(shares) - min(shares) > 0.01
    assert decision.cost < starts[-1] / 2


@pytest.mark.parametrize("retries", [0, 2])
def test_the_last_failure_is_reported_when_retries_run_out(decide, retries):
    errors = [Refused(429) for _ in range(5)]
    decision, starts = decide(errors, Limit(retries=retries))
    assert len(starts) == retries + 1
    assert (decision.value, decision.errors["flaky"]) == (None, errors[retries])


@pytest.mark.parametrize(
    "error", [Refused(401), KeyError(), FileNotFoundError(), Refused(429, {"Retry-After": "3600"})]
)
def test_a_lasting_failure_is_not_retried(decide, error):
    decision, starts = decide([error], Limit(retries=3))
    assert (decision.errors["flaky"], len(starts)) == (error, 1)


def test_retry_after_and_the_rate_hold_for_retries(decide):
    errors = [Refused(429, {"Retry-After": "20"}), Refused(429, {"retry-after-ms": "1"})]
    _, (first, second, third) = decide(errors, Limit(retries=2, rate=1))
    assert 20 <= second - first < 22.1
    assert third - second >= 1


@pytest.mark.parametrize(("status", "pauses"), [(429, True), (503, True), (500, False)])
def test_an_overloaded_server_pauses_all_who_share_the_limit(decide, status, pauses):
    limit = Limit(retries=1)
    _, (_, failed) = decide([Refused(status)] * 2, limit)
    _, (other,) = decide([], limit)
    assert (other - failed >= 0.5) is pauses


@pytest.mark.parametrize(
    ("charges", "cost"), [([1, 2, 4], 7), ([0, 0, 0], 0), ([0], 9), ([], 9), ([1], 10)]
)
def test_the_charges_of_all_attempts_add_up(decide, charges, cost):
    decision, _ = decide([Refused(500)] * 2, Limit(retries=2), charges, cost=9)
    assert decision.cost == cost


@pytest.mark.parametrize(("cap", "attempts"), [(None, 4), (2.5, 2), (1, 1)])
@pytest.mark.parametrize("options", [{}, {"concurrency": 2}])
def test_attempts_that_time_out_are_paid_for_within_the_cap(clock, cap, attempts, options):
    def slow(item):
        calls.append(item)
        raise TimeoutError

    calls, check = [], askless.check(slow, cost=1, limit=Limit(retries=3))
    rule = Rule(check, max_spend=cap, on_error="unknown")
    assert list(rule.map([1], **options)) == [None]
    assert len(calls) == rule.report().spent == rule.report().assumed_for_failures == attempts


def test_a_batch_of_a_frame_pays_for_its_attempts_too(clock):
    def slow_once(rows):
        if errors:
            raise errors.pop()
        return rows["n"] > 1

    errors = [TimeoutError()]
    rule = Rule(askless.check(slow_once, cost=1, batch=8, limit=Limit(retries=1)))
    assert rule.mask(pd.DataFrame({"n": [1, 2, 3]})).tolist() == [False, True, True]
    assert rule.report().spent == 6


def test_a_retried_result_is_bought_once_and_a_hit_does_not_wait_for_the_limit(clock, tmp_path):
    def busy_once(item):
        calls.append(item)
        if len(calls) == 1:
            raise Refused(429)
        return True

    calls, limit = [], Limit(rate=1, retries=1)
    rule = Rule(askless.check(busy_once, cost=1, limit=limit), cache=tmp_path / "db", max_spend=1)
    assert rule(7)
    bought_at = clock.now
    assert all(rule.map([7] * 5))
    assert (calls, rule.report().spent, clock.now) == ([7, 7], 1, bought_at)


def test_the_limits_own_timeout_is_retried(clock):
    calls = []

    async def hangs_once(item):
        calls.append(item)
        return len(calls) > 1 or await asyncio.Event().wait()

    rule = Rule(askless.check(hangs_once, limit=Limit(timeout=0.01, retries=1)))
    assert run(rule.adecide(1)).value is True
    assert calls == [1, 1]


def test_a_call_cancelled_between_attempts_keeps_its_charges():
    async def refused(item):
        askless.charge(3)
        raise Refused(429, {"Retry-After": "100"})

    async def main():
        task = asyncio.create_task(rule.adecide(1))
        await turns()
        task.cancel()
        await asyncio.wait([task])

    rule = Rule(askless.check(refused, cost=1, limit=Limit(retries=1)))
    run(main())
    assert rule.report().spent == 3


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "2", "Retry-After-Ms": "1200"}, 1.2),
        ({"Retry-After": formatdate(1_000_030, usegmt=True)}, 30),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        *[({"Retry-After": text}, None) for text in ["soon", "-1", "nan", "inf", ""]],
    ],
)
def test_retry_after_is_read(monkeypatch, headers, seconds):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    assert retry_after(Refused(429, headers)) == seconds


class Api(BaseHTTPRequestHandler):
    """Answers with the status in the path, or drops the connection."""

    def do_GET(self):
        self.server.requests += 1
        if (status := self.path.split("/")[1]) != "drop":
            self.send_response(int(status))
            self.send_header("Retry-After-Ms", "2")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


async def get_with_aiohttp(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await session.get(url)


CLIENTS = {
    "aiohttp": lambda url: run(get_with_aiohttp(url)),
    "httpx": lambda url: httpx2.get(url).raise_for_status(),
    "openai": lambda url: openai.OpenAI(base_url=url, api_key="-", max_retries=0).models.list(),
    "requests": lambda url: requests.get(url).raise_for_status(),
    "urllib": urllib.request.urlopen,
}


@pytest.mark.parametrize("client", CLIENTS)
def test_the_errors_of_real_clients_are_understood(server, client):
    for status in [400, 401, 404, 408, 409, 429, 500, 503, "drop"]:
        with pytest.raises(Exception) as caught:
            CLIENTS[client](f"{server.url}/{status}")
        assert is_transient(caught.value) is (status not in (400, 401, 404))
        assert retry_after(caught.value) == (None if status == "drop" else 0.002)


def test_timeouts_pass_and_bad_certificates_do_not():
    timeouts = [httpx2.ReadTimeout(""), requests.ReadTimeout(), aiohttp.ServerTimeoutError()]
    assert all(map(is_transient, timeouts))
    assert not is_transient(requests.exceptions.SSLError())


def test_a_clients_own_retries_count_toward_the_limits(server):
    client = openai.OpenAI(base_url=f"{server.url}/429", api_key="-", max_retries=2)
    rule = Rule(askless.check(lambda item: client.models.list(), limit=Limit(retries=5)))
    server.requests = 0
    with pytest.raises(openai.RateLimitError):
        rule(1)
    assert server.requests == 6
