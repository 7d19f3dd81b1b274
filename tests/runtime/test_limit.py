"""`Limit`, on its own and against a real HTTP server on loopback."""

import asyncio
import pickle
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import askless
from askless import InputError, Limit, Rule
from tests.runtime.crowds import PATIENCE, Crowd, collect, run


class Refused(Exception):
    pass


class Api(BaseHTTPRequestHandler):
    """Answers with the path that it is given, unless that names some trouble."""

    def do_GET(self):
        what = self.path[1:]
        if what == "slow":
            self.server.finished.wait(PATIENCE)
        if what not in ("slow", "drop"):
            self.send_response(429 if what == "busy" else 200)
            self.end_headers()
            self.wfile.write(what.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Api)
        self.finished, self.arrivals = threading.Event(), []

    def process_request(self, request, address):
        self.arrivals.append(time.monotonic())
        super().process_request(request, address)

    def ask(self, item):
        connection = HTTPConnection(*self.server_address)
        try:
            connection.request("GET", f"/{item}")
            response = connection.getresponse()
            return verdict(response.status, response.read())
        finally:
            connection.close()

    async def aask(self, item):
        reader, writer = await asyncio.open_connection(*self.server_address)
        try:
            writer.write(f"GET /{item} HTTP/1.0\r\n\r\n".encode())
            if not (reply := await reader.read()):
                raise ConnectionResetError
            return verdict(int(reply.split()[1]), reply.partition(b"\r\n\r\n")[2])
        finally:
            writer.close()


def verdict(status, body):
    if status != 200:
        raise Refused(status)
    return body == b"yes"


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.mark.parametrize("way", ["sync", "threads", "async"])
def test_a_refusal_a_dropped_connection_or_a_timeout_never_becomes_false(server, way):
    function = server.aask if way == "async" else server.ask
    flagged = askless.check(function, name="flagged", limit=Limit(timeout=1))
    items = ["yes", "busy", "no", "drop", "slow", "no"]

    def decisions(rule, items):
        return [*rule.decisions(items)] if way == "sync" else run(collect(rule.adecisions(items)))

    decided = decisions(Rule(~flagged, on_error="unknown"), items)
    assert [decision.value for decision in decided] == [False, None, True, None, None, True]
    for at, kind in [(1, Refused), (3, ConnectionResetError), (4, TimeoutError)]:
        assert isinstance(decided[at].errors["flagged"], kind)
    assert len(server.arrivals) == len(items)
    with pytest.raises(Refused):
        decisions(Rule(~flagged), items[:2])


def test_ten_calls_a_second_are_never_exceeded_by_checks_threads_and_loops_together(server):
    limit = Limit(rate=10)
    blocking = askless.check(server.ask, limit=limit)
    both = blocking & askless.check(server.aask, limit=limit)
    start = time.monotonic()
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(lambda: run(collect(Rule(both).amap(["yes"] * 3)))) for _ in range(2)]
        jobs.append(pool.submit(lambda: list(Rule(blocking).map(["yes"] * 3))))
        assert [job.result() for job in jobs] == [[True] * 3] * 3
    # A busy machine can make calls late, and so bunch them, but cannot make one early.
    assert len(server.arrivals) == 15
    assert all(at - start >= number / 10 for number, at in enumerate(server.arrivals))


def test_a_pause_earns_no_burst(monkeypatch):
    now, starts = [0.0], []
    monkeypatch.setattr("askless.runtime.calls.waiting.time", Clock(now))
    rule = Rule(askless.check(lambda item: starts.append(now[0]), limit=Limit(rate=10)))
    for item in range(100):
        now[0] += 5 * (item % 30 == 0)
        rule(item)
    assert all(late - early > 1 for early, late in zip(starts, starts[10:], strict=False))
    assert starts[29] - starts[0] < 3.2


@pytest.mark.parametrize("rate", [10, 200, 1000, 5000])
def test_sleeps_that_run_over_neither_lower_the_rate_nor_pass_it(monkeypatch, rate):
    now, starts, rng = [0.0], [], random.Random(0)
    clock = Clock(now, overrun=lambda: rng.uniform(0.001, 0.015))
    monkeypatch.setattr("askless.runtime.calls.waiting.time", clock)
    rule = Rule(askless.check(lambda item: starts.append(now[0]), limit=Limit(rate=rate)))
    for item in range(2 * rate):
        rule(item)
    assert all(late - early > 1 for early, late in zip(starts, starts[rate:], strict=False))
    assert len(starts) / starts[-1] > 0.9 * rate


def test_waiters_start_in_order_and_only_the_first_sleeps(monkeypatch):
    now, starts, sleeps, sleep = [0.0], [], [], asyncio.sleep

    async def pretend(seconds):
        sleeps.append(seconds)
        await sleep(0)
        now[0] += seconds + 1e-9

    async def note(item):
        starts.append(item)

    async def main():
        rule = Rule(askless.check(note, limit=Limit(rate=10)))
        await asyncio.gather(*map(rule.adecide, range(300)))

    monkeypatch.setattr("askless.runtime.calls.waiting.time", Clock(now))
    monkeypatch.setattr("asyncio.sleep", pretend)
    run(main())
    assert starts == [*range(300)]
    assert len([seconds for seconds in sleeps if seconds]) == 299


def test_at_a_high_rate_one_sleep_serves_many_waiters_in_order(monkeypatch):
    now, starts, sleeps, sleep = [0.0], {}, [], asyncio.sleep

    async def pretend(seconds):
        sleeps.append(seconds)
        await sleep(0)
        now[0] += seconds + 0.1 * (len(sleeps) % 50 == 0)  # Now and then the machine stalls.

    async def note(item):
        starts[item] = now[0]

    async def main():
        rule = Rule(askless.check(note, limit=Limit(rate=2000)))
        await asyncio.gather(*map(rule.adecide, range(3000)))

    monkeypatch.setattr("askless.runtime.calls.waiting.time", Clock(now))
    monkeypatch.setattr("asyncio.sleep", pretend)
    run(main())
    assert [*starts] == [*range(3000)]
    assert all(starts[item + 2000] - starts[item] > 1 for item in range(1000))
    assert len(sleeps) < 3000 / 3


def test_cancelled_waiters_give_up_their_places():
    async def main():
        rule = Rule(askless.check(bool, limit=Limit(rate=20)))
        waiters = [asyncio.create_task(rule.adecide(1)) for _ in range(1000)]
        await waiters[0]
        for waiter in waiters:
            waiter.cancel()
        return await rule.adecide(1)

    assert run(main()).value is True


def test_a_blocking_call_on_an_event_loop_does_not_wait_for_that_loops_tasks():
    rule, answers = Rule(askless.check(bool, limit=Limit(rate=50))), []

    async def main():
        async for answer in rule.amap([1] * 5):
            answers.append(answer and rule(1))

    thread = threading.Thread(target=lambda: run(main()), daemon=True)
    thread.start()
    thread.join(PATIENCE)
    assert answers == [True] * 5


class Clock:
    def __init__(self, now, overrun=lambda: 1e-9):
        self.now, self.overrun = now, overrun

    def monotonic(self):
        return self.now[0]

    def sleep(self, seconds):
        self.now[0] += seconds + self.overrun()


def test_concurrency_is_shared_among_checks_resources_threads_and_loops():
    crowd, limit, items = Crowd(until=3), Limit(concurrency=3), range(1, 15)
    page = askless.resource(crowd.blocking, name="page", limit=limit)
    plain = askless.check(lambda item, page: page, name="plain", needs=[page])
    awaited = askless.check(crowd.awaited, limit=limit)
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(lambda: run(collect(Rule(plain & awaited).amap(items)))) for _ in "ab"]
        jobs += [pool.submit(lambda: list(Rule(plain).map(items))) for _ in "ab"]
        assert [job.result() for job in jobs] == [[True] * 14] * 4
    assert crowd.most == 3


def test_a_lambda_that_returns_a_coroutine_keeps_its_slot_until_that_ends():
    crowd = Crowd(until=2)
    rule = Rule(askless.check(lambda item: crowd.awaited(item), limit=Limit(concurrency=2)))
    assert run(collect(rule.amap(range(1, 21)))) == [True] * 20
    assert crowd.most == 2


def test_a_thread_that_timed_out_keeps_its_slot_until_it_ends():
    events, go = [], threading.Event()

    def work(item):
        if item == "hangs":
            go.wait(PATIENCE)
        events.append(item)

    rule = Rule(askless.check(work, limit=Limit(concurrency=1, timeout=0.05)), on_error="unknown")
    assert rule.decide("hangs").value is None
    waiting = threading.Thread(target=rule, args=["waits"])
    waiting.start()
    waiting.join(0.1)
    assert events == []
    go.set()
    waiting.join()
    assert events[0] == "hangs"


@pytest.mark.parametrize("way", ["sync", "async"])
def test_waiting_is_neither_charged_as_time_nor_timed_out(way):
    async def awaited(item):
        return True

    limit = Limit(concurrency=1, rate=2, timeout=0.4)
    rule = Rule(askless.check(bool if way == "sync" else awaited, limit=limit))
    answers = list(rule.map([1, 1])) if way == "sync" else run(collect(rule.amap([1, 1])))
    assert answers == [True, True]
    assert rule.report().spent < 0.4


def test_a_pickled_rule_keeps_one_limit_for_its_checks():
    limit = Limit(concurrency=2, rate=1000, timeout=30, retries=4)
    rule = Rule(askless.check(bool, limit=limit) & askless.check(abs, limit=limit))
    assert rule(1)
    copy = pickle.loads(pickle.dumps(rule))
    first, second = (check.limit for check in copy.checks)
    assert first is second
    assert (first.concurrency, first.rate, first.timeout, first.retries) == (2, 1000, 30, 4)
    assert copy(1)


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 0},
        {"concurrency": 1.5},
        {"rate": -1},
        {"retries": -1},
        {"timeout": float("nan")},
    ],
)
def test_a_senseless_limit_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Limit(**options)
