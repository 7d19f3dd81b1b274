"""Every strategy and executor, held to the reference evaluator and to the promises.

A strategy joins by being in `STRATEGIES`, and an executor by a line in `EXECUTORS`.
Promises are relaxed only for the retry of a failed batch, and for calls made side by side.
"""

import functools
import random
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import pytest

import askless
from askless import UNKNOWN, Decision, Report, Rule
from askless.api.strategies import STRATEGIES
from askless.logic.reference import evaluate
from tests.budget.streams import exceeds
from tests.executors import EXECUTORS, ROW_EXECUTORS
from tests.support import Failure, Item, Scenario, expected, in_python, result_of, scripted

COMPILED = ("adaptive", "written", "cheapest")
"""Strategies that must reach compiled code in a long run. Others may review too often for that."""

SHORT_RUNS = range(12)
LONG_RUNS = (100, 101, 104, 102, 103)
SCORECARDS = (8, 9, 10, 11, 24, 104)

EXPLORER = "naive-learning-paper"
"""It asks checks that no longer matter, which is all that an executor can tell of a strategy."""


def strategies_for(executor):
    if executor in ROW_EXECUTORS:
        return STRATEGIES
    explores = executor in ("some-batches", "mask-columns", "side-by-side")
    return ["adaptive", EXPLORER] if explores else ["adaptive"]


def is_quick(strategy, executor):
    """Every executor and every strategy is among the quick tests, but not every pair of them."""
    return strategy == "adaptive" or executor == "decide"


def executors(condition=lambda executor: True):
    names = [name for name, executor in EXECUTORS.items() if condition(executor)]
    pairs = [
        pytest.param(strategy, name, marks=() if is_quick(strategy, name) else pytest.mark.slow)
        for name in names
        for strategy in strategies_for(name)
    ]
    return pytest.mark.parametrize(("strategy", "executor"), pairs)


class Run(NamedTuple):
    scenario: Scenario
    items: list[Item]
    right: list[Any]
    """The reference's answer or failure for each item."""
    results: list[Any]
    report: Report


@functools.cache
def drawn(seed, shape, resources):
    """A scenario, items that are never run, and the reference's verdict on each."""
    priced = 1 if seed in LONG_RUNS else (1, 1, 0.5, 0)[seed % 4]
    options = {"shape": shape, "resources": resources, "scorecards": seed in SCORECARDS}
    scenario = Scenario(seed, priced=priced, **options)
    if seed in LONG_RUNS:
        # Charges begin once the plan is compiled.
        items = scenario.items(200) + scenario.items(60, charging=0.3)
    else:
        items = scenario.items(20, charging=0.2 * (seed % 4 == 1))
    return scenario, items, [expected(scenario.expression, item) for item in items]


def start(strategy, executor, seed, on_error="unknown"):
    """A scenario, a new rule for it, and fresh items with their right answers or failures."""
    way = EXECUTORS[executor]
    scenario, items, right = drawn(seed, way.shape, way.resources)
    # Where time is dear, strategies review seldom, and that is when a plan gets compiled.
    price = 1e9 if seed in LONG_RUNS else None
    options = {"strategy": strategy, "on_error": on_error, "price_per_second": price}
    # A batch's charge is shared, and a cancelled call's is estimated, so no script has their bill.
    fresh = [Item(item.number, item.script, {} if way.spoils else item.charges) for item in items]
    rule = Rule(scenario.expression, seed=seed, **options)
    return scenario, rule, dict(zip(fresh, right, strict=True))


@functools.cache
def runs(strategy, executor):
    """Short runs of many rules, and long runs of a few."""
    finished = []
    for seed in (*SHORT_RUNS, *LONG_RUNS[: None if executor in ROW_EXECUTORS else 3]):
        scenario, rule, right = start(strategy, executor, seed)
        results = list(EXECUTORS[executor].run(rule, iter(right)))
        finished.append(Run(scenario, [*right], [*right.values()], results, rule.report()))
    return finished


def each_item(strategy, executor):
    return ((run.scenario, item) for run in runs(strategy, executor) for item in run.items)


def each_decision(strategy, executor):
    for run in runs(strategy, executor):
        for item, right, decision in zip(run.items, run.right, run.results, strict=True):
            yield run.scenario, item, right, decision


def as_given(executor, items, answers):
    """What an executor should yield for some answers, with a decision reduced to its value."""
    answers = [None if isinstance(answer, Failure) else answer for answer in answers]
    if EXECUTORS[executor].gives == "items":
        return [item for item, answer in zip(items, answers, strict=True) if answer]
    return [bool(each) for each in answers] if EXECUTORS[executor].gives == "bools" else answers


def assert_same(results, wanted):
    values = [each.value if isinstance(each, Decision) else each for each in results]
    assert values == wanted
    assert list(map(type, values)) == list(map(type, wanted))


def kind_of(value):
    if isinstance(value, Failure):
        return "failed"
    return "unknown" if value is UNKNOWN else "true" if value else "false"


@executors()
def test_answers_are_the_reference_evaluators(strategy, executor):
    for run in runs(strategy, executor):
        assert_same(run.results, as_given(executor, run.items, run.right))


@executors()
def test_wherever_python_returns_the_answer_is_the_same_and_nothing_is_raised(strategy, executor):
    for seed in range(20, 25):
        scenario, rule, items = start(strategy, executor, seed, on_error="raise")
        answers = {}
        for item in items:
            with suppress(Failure, TypeError):
                ask = functools.partial(result_of, item=item)
                answers[item] = in_python(scenario.expression, ask)
        assert answers
        results = EXECUTORS[executor].run(rule, iter(answers))
        assert_same(results, as_given(executor, answers, answers.values()))


@executors()
def test_a_failure_that_matters_is_raised_as_it_was_with_a_note(strategy, executor):
    raised = []
    for seed in (*SHORT_RUNS[:3], SCORECARDS[0], *LONG_RUNS[:2]):
        scenario, rule, right = start(strategy, executor, seed, on_error="raise")
        for item in right:
            item.charges = {}  # A check that charges is no longer compiled.
        sound = [item for item in right if not isinstance(right[item], Failure)]
        failing = [item for item in right if isinstance(right[item], Failure)][:8]
        # The first stream is long enough to be compiled, and the rest have three sound items each.
        lead = len(sound) - 3 * len(failing) if seed in LONG_RUNS else 0
        for item in failing:
            before, sound, lead = sound[: lead + 3], sound[lead + 3 :], 0
            results = []
            vars(right[item]).pop("__notes__", None)  # from another test's run
            with pytest.raises(Failure) as caught:
                results.extend(EXECUTORS[executor].run(rule, iter([*before, item])))
            assert caught.value is right[item]
            [note] = caught.value.__notes__
            assert f'"{caught.value.args[0]}"' in note
            assert any(f'check "{check.name}"' in note for check in scenario.checks)
            if not executor.startswith("mask"):  # A mask comes whole or not at all.
                assert_same(results, as_given(executor, before, map(right.get, before)))
            raised.append(item)
    assert len(raised) > 15
    if EXECUTORS[executor].compiles and strategy in COMPILED:
        assert any(call.compiled for item in raised for call in item.calls)


@executors()
def test_an_interrupt_passes_straight_through(strategy, executor):
    def interrupted(item):
        if item.number == 150:
            raise KeyboardInterrupt
        return True

    check = EXECUTORS[executor].check(interrupted, cost=1)
    rule = Rule(check, strategy=strategy, on_error="unknown")
    with pytest.raises(KeyboardInterrupt):
        list(EXECUTORS[executor].run(rule, (Item(number, {}) for number in range(200))))


@executors()
def test_a_guarded_check_is_called_only_where_its_guard_is_true(strategy, executor):
    guarded_calls = 0
    for scenario, item in each_item(strategy, executor):
        for check in scenario.checks:
            if check.when is not None and check.name in item.called + item.spoiled:
                assert expected(check.when, item) is True
                guarded_calls += 1
    assert guarded_calls


@executors()
def test_a_resource_is_fetched_only_for_a_check_that_its_guard_allows(strategy, executor):
    def serves(name, unit):
        return any(name == each.name or serves(name, each) for each in unit.needs)

    for scenario, item in each_item(strategy, executor):
        for name in item.called + item.spoiled:
            if isinstance(scenario.units[name], askless.Resource):
                users = [check for check in scenario.checks if serves(name, check)]
                assert any(c.when is None or expected(c.when, item) is True for c in users)


@executors()
def test_nothing_runs_twice_and_resources_arrive_in_order(strategy, executor):
    for scenario, item in each_item(strategy, executor):
        spoils = EXECUTORS[executor].spoils
        once = item.called + (item.spoiled if spoils != "retries" else [])
        assert len(set(once)) == len(once)
        assert spoils or not item.spoiled
        assert all(times <= 2 for times in Counter(item.spoiled).values())  # halving 4 items
        for at, call in enumerate(item.calls):
            needs = [resource.name for resource in scenario.units[call.name].needs]
            assert call.arguments == tuple(item.script[name] for name in needs)
            assert set(needs) <= set(item.called[:at])


@executors()
def test_an_always_check_is_asked_wherever_it_can_be(strategy, executor):
    wanted = 0
    for scenario, item in each_item(strategy, executor):
        for check in scenario.checks:
            if check.always and (check.when is None or expected(check.when, item) is True):
                with suppress(Failure):
                    for resource in check.needs:
                        result_of(resource, item)
                    assert check.name in item.called
                    wanted += 1
    assert wanted


@executors(lambda executor: executor.gives == "decisions")
def test_a_certificate_alone_settles_the_answer(strategy, executor):
    for scenario, item, right, decision in each_decision(strategy, executor):
        if isinstance(right, Failure):
            assert decision.because == {}
            assert right in decision.errors.values()
            continue
        certified = {name: item.script[name] for name in decision.because}
        assert evaluate(scenario.expression, lambda c, given=certified: given[c.name]) is right
        assert decision.because == {
            name: None if value is UNKNOWN else bool(value) for name, value in certified.items()
        }
        assert set(decision.because) <= set(decision.asked)
        assert decision.exact


@executors(lambda executor: executor.gives == "decisions")
def test_a_decision_keeps_what_was_called(strategy, executor):
    for scenario, item, right, decision in each_decision(strategy, executor):
        given = {name: item.script[name] for name in item.called}
        failures = {name: value for name, value in given.items() if isinstance(value, Failure)}
        assert decision.item is item
        assert bool(decision) is (right is True)
        assert decision.values == {name: given[name] for name in given.keys() - failures.keys()}
        assert failures.items() <= decision.errors.items()
        checks = [name for name in given if isinstance(scenario.units[name], askless.Check)]
        arranged = sorted if executor == "side-by-side" else list
        assert arranged(name for name in decision.asked if name in given) == arranged(checks)
        if all(unit.cost is not None for unit in scenario.units.values()):
            assert decision.cost == pytest.approx(scenario.bill(item))


@executors()
def test_the_reports_counts_are_those_of_the_calls(strategy, executor):
    for scenario, items, right, _, report in runs(strategy, executor):
        answers = Counter(kind_of(UNKNOWN if each is None else each) for each in right)
        assert report.items == len(items)
        assert +Counter(report.answers) == answers
        assert {*report.checks, *report.resources} == set(scenario.units)
        logged = Counter(
            (name, kind_of(item.script[name])) for item in items for name in item.called
        )
        for name, row in report.checks.items():
            for kind in ("true", "false", "unknown"):
                assert getattr(row, kind) == logged[name, kind]
            # A check also fails, without a call, where one of its resources does.
            assert row.failed >= logged[name, "failed"]
            assert scenario.units[name].needs or row.failed == logged[name, "failed"]
            assert row.asked == row.true + row.false + row.unknown + row.failed
            assert row.asked + row.skipped == len(items)
            assert 0 <= row.decided <= row.asked - row.failed <= len(items)
        for name, row in report.resources.items():
            spoiled = sum(item.spoiled.count(name) for item in items)
            retried = spoiled if EXECUTORS[executor].spoils == "retries" else 0
            assert row.failed == logged[name, "failed"] + retried
            assert row.fetched == logged[name, "true"] + logged[name, "failed"] + spoiled


@executors()
def test_the_reports_cost_is_that_of_the_calls(strategy, executor):
    for scenario, items, _, _, report in runs(strategy, executor):
        rows = report.checks | report.resources
        assert report.spent == pytest.approx(sum(row.cost for row in rows.values()))
        for name, unit in scenario.units.items():
            if unit.cost is not None:
                assert rows[name].cost == pytest.approx(sum(scenario.bill(i, name) for i in items))


@executors(lambda executor: executor.compiles)
def test_these_runs_take_every_kind_of_call_through_compiled_code(strategy, executor):
    if strategy not in COMPILED:
        pytest.skip("this strategy need not be compiled")
    met = set()
    for scenario, item in each_item(strategy, executor):
        for name in (call.name for call in item.calls if call.compiled):
            unit = type(scenario.units[name]).__name__
            met |= {(unit, kind_of(item.script[name])), (unit, name in item.charges and "charged")}
    assert met >= {("Check", kind) for kind in ("true", "false", "unknown", "failed", "charged")}
    assert met >= {("Resource", kind) for kind in ("true", "failed", "charged")}


@pytest.mark.parametrize(
    "executor", [name for name in EXECUTORS if name not in ("decide", "filter")]
)
def test_an_error_budget_saves_on_a_calm_stream_and_holds_through_an_ambush(executor):
    """In the ambush the dear check rejects or fails, and either way an audit is a catch."""
    way, rng, calm = EXECUTORS[executor], random.Random(0), 1600
    dear = [rng.random() > 0.01 for _ in range(calm)]
    dear += [rng.choice((False, Failure())) for _ in range(500)]
    items = [Item(n, {"cheap": rng.random() < 0.7, "costly": each}) for n, each in enumerate(dear)]
    expression = way.check(scripted("cheap"), cost=1) & way.check(scripted("costly"), cost=100)
    rule = Rule(expression, max_error=0.1, on_error="unknown", seed=0)

    results = list(way.run(rule, iter(items)))
    kept = set(results) if way.gives == "items" else None
    answers = [item in kept for item in items] if kept else map(bool, results)
    exact = [expected(expression, item) is True for item in items]
    wrong = [answer != right for answer, right in zip(answers, exact, strict=True)]
    budget = rule.report().budget
    assert not exceeds(wrong, 0.1)
    assert sum(wrong) <= budget.mistakes_bound
    if executor != "side-by-side":  # There the dear check is paid for before a shortcut can start.
        needed = [item for item in items[calm // 2 : calm] if item.script["cheap"]]
        assert sum("costly" in item.called for item in needed) < 0.7 * len(needed)
        assert sum(wrong) > 0
        assert budget.catches > 0
