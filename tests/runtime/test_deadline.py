"""Deadlines, on a loop whose clock jumps to its next timer, so that times are exact."""

import asyncio
import selectors
import threading

import pytest

import askless
from askless import Rule
from tests.runtime.crowds import PATIENCE, run


class Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "nothing is left to wake the loop"
        self.now += timeout + 1e-9
        return super().select(0)


class Service:
    """Its checks take an item that maps their names to the seconds they take and their outcome."""

    def __init__(self, runner, clock):
        self.runner, self.clock = runner, clock
        self.started, self.cancelled = [], []

    def unit(self, name, make=askless.check, cost=1, **options):
        async def function(item, *resources):
            self.started.append(name)
            seconds, outcome = item[name]
            try:
                await asyncio.sleep(seconds)
            except asyncio.CancelledError:
                self.cancelled.append(name)
                raise
            return outcome

        return make(function, name=name, cost=cost, **options)

    def decide(self, rule, deadline=None, **item):
        self.started, self.cancelled, start = [], [], self.clock.now
        decision = self.runner.run(rule.adecide(item, deadline=deadline))
        self.took = self.clock.now - start
        return decision


@pytest.fixture
def service(monkeypatch):
    clock = Skipping()
    loop = asyncio.SelectorEventLoop(clock)
    monkeypatch.setattr(loop, "time", lambda: clock.now)
    for module in ("invoke", "async_limited"):
        monkeypatch.setattr(f"askless.runtime.calls.{module}.perf_counter", loop.time)
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        yield Service(runner, clock)


def written(expression, **options):
    return Rule(expression, strategy="written", **options)


def trusting(service):
    """A rule that has learned to skip its dear check."""
    rule = Rule(service.unit("cheap") & service.unit("dear", cost=100), max_error=0.1, seed=0)
    for number in range(1000):
        service.decide(rule, cheap=(0.001, number % 3), dear=(0.001, True))
    return rule


def test_with_time_to_spare_checks_are_asked_in_turn(service):
    rule = written(service.unit("a") & service.unit("b"))
    service.decide(rule, a=(1, True), b=(1, True))
    decision = service.decide(rule, 5, a=(1, False), b=(1, True))
    assert (decision.value, decision.cost, service.started) == (False, 1, ["a"])


@pytest.mark.parametrize("warm", [False, True])
def test_checks_run_side_by_side_where_asking_in_turn_would_be_too_slow(service, warm):
    rule = written(askless.all_of(map(service.unit, "abc")))
    item = dict.fromkeys("abc", (1, True))
    if warm:
        service.decide(rule, **item)
    assert service.decide(rule, 2, **item).value is True
    assert service.took < 2


def test_a_check_that_stops_mattering_is_cancelled_and_paid_for(service):
    a, b, c = map(service.unit, "abc")
    decision = service.decide(written((a | b) & c), 9, a=(8, True), b=(1, True), c=(3, False))
    assert (decision.value, decision.because, decision.cost) == (False, {"c": False}, 3)
    assert service.cancelled == ["a"]
    assert service.took == pytest.approx(0.9 + 3)


def test_on_expiry_the_answer_is_unknown_with_the_reason(service):
    rule = written(service.unit("a") & service.unit("b"))
    decision = service.decide(rule, 2, a=(1, True), b=(60, False))
    assert (decision.value, decision.exact) == (None, False)
    assert decision.reason == "The deadline of 2 s passed."
    assert (service.took, service.cancelled) == (pytest.approx(2), ["b"])
    assert service.decide(rule, 0).value is None
    assert service.started == []


def test_a_settled_answer_outlives_an_always_check_that_is_too_slow(service):
    rule = written(service.unit("a") & service.unit("log", always=True))
    decision = service.decide(rule, 2, a=(1, False), log=(60, True))
    assert (decision.value, decision.exact, decision.reason) == (False, True, None)


def test_hurry_never_breaks_a_guard(service):
    guard = service.unit("guard")
    rule = written(service.unit("unsafe", when=guard))
    assert service.decide(rule, 2, guard=(60, True)).value is None
    assert service.started == ["guard"]


def test_a_resource_is_not_cancelled_while_a_guarded_check_may_still_need_it(service):
    page = service.unit("page", askless.resource)
    either = service.unit("a", needs=[page]) | service.unit("b")
    rule = written(either & service.unit("c", needs=[page], when=service.unit("guard")))
    item = {"page": (5, ""), "b": (1, True), "guard": (3, True), "a": (0, True), "c": (0, True)}
    assert service.decide(rule, 10, **item).value is True
    assert service.started.count("page") == 1


def test_a_cancelled_call_does_not_make_its_check_seem_quick(service):
    rule = written(service.unit("a") & service.unit("b"))
    service.decide(rule, 10, a=(1, False), b=(6, True))
    assert service.cancelled == ["b"]
    assert service.decide(rule, 10, a=(6, True), b=(6, True)).value is True


def test_a_call_that_is_cut_short_is_billed_at_its_usual_charge(service):
    async def judge(item):
        await asyncio.sleep(item["seconds"])
        askless.charge(7)

    rule = Rule(askless.check(judge))
    service.decide(rule, seconds=1)
    assert service.decide(rule, 2, seconds=60).cost == 7


@pytest.mark.parametrize("end", ["expiry", "cancellation"])
def test_an_audit_that_is_cut_off_counts_as_a_catch(service, end):
    rule = trusting(service)
    before = rule.report().budget
    item = {"cheap": (0.001, True), "dear": (60, True)}

    async def cut_off():
        if end == "expiry":
            return await rule.adecide(item, deadline=1)
        return await asyncio.wait_for(rule.adecide(item), 1)

    async def many():
        return await asyncio.gather(*(cut_off() for _ in range(60)), return_exceptions=True)

    service.runner.run(many())
    after = rule.report().budget
    assert before.catches == 0
    assert after.catches == after.audits - before.audits > 0


def test_audits_in_flight_hold_back_shortcuts(service):
    rule = trusting(service)
    ambush = {"cheap": (0.001, True), "dear": (60, False)}

    async def many():
        return await asyncio.gather(*(rule.adecide(ambush) for _ in range(500)))

    wrong = sum(map(bool, service.runner.run(many())))
    assert 0 < wrong <= 0.1 * (1000 + wrong)


def test_time_before_the_first_charge_is_not_taken_for_money(service):
    async def judge(item):
        askless.charge(1)
        return True

    rule = written(
        service.unit("slow", cost=None) & askless.check(judge), max_spend=10.5, on_cap="unknown"
    )
    answers = [service.decide(rule, slow=(4, True)).value for _ in range(12)]
    assert answers == [True] * 10 + [None] * 2


def test_a_blocked_thread_does_not_hold_up_the_deadline():
    done = threading.Event()
    rule = Rule(askless.check(lambda item: done.wait(PATIENCE), name="stuck"))
    assert run(rule.adecide(0, deadline=0.02)).value is None
    done.set()
