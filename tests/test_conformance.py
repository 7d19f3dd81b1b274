"""Every strategy and executor, held to the reference evaluator and to the promises.

A strategy joins by being in `STRATEGIES`, and an executor by a line in `EXECUTORS`.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import pytest

import askless
from askless import UNKNOWN, Decision, Report, Rule
from askless.api.strategies import STRATEGIES
from askless.logic.reference import evaluate
from tests.support import Failure, Item, Scenario, expected, in_python, result_of


class Executor(NamedTuple):
    run: Callable[[Rule, Iterable[Item]], Iterable[Any]]
    gives: str
    """What `run` yields: "decisions", "answers", "bools", or the "items" that are true."""
    compiles: bool = False
    scenario: dict[str, Any] | None = None
    """Further arguments for `Scenario`, such as `wrap` and `options`."""


EXECUTORS = {
    "decide": Executor(lambda rule, items: map(rule.decide, items), "decisions"),
    "decisions": Executor(Rule.decisions, "decisions"),
    "call": Executor(lambda rule, items: map(rule, items), "bools", compiles=True),
    "map": Executor(Rule.map, "answers", compiles=True),
    "filter": Executor(Rule.filter, "items", compiles=True),
}

COMPILED = ("adaptive", "written", "cheapest")
"""Strategies that must reach compiled code in a long run. Others may review too often for that."""

SHORT_RUNS = range(8)
LONG_RUNS = range(100, 104)

pytestmark = pytest.mark.parametrize("strategy", STRATEGIES)


def executors(condition=lambda executor: True):
    names = [name for name, executor in EXECUTORS.items() if condition(executor)]
    return pytest.mark.parametrize("executor", names)


class Run(NamedTuple):
    scenario: Scenario
    items: list[Item]
    right: list[Any]
    """The reference's answer or failure for each item."""
    results: list[Any]
    report: Report


@functools.cache
def drawn(seed, executor):
    """A scenario, items that are never run, and the reference's verdict on each."""
    priced = 1 if seed in LONG_RUNS else (1, 1, 0.5, 0)[seed % 4]
    scenario = Scenario(seed, priced=priced, **EXECUTORS[executor].scenario if executor else {})
    if seed in LONG_RUNS:
        # Charges begin once the plan is compiled.
        items = scenario.items(200) + scenario.items(60, charging=0.3)
    else:
        items = scenario.items(20, charging=0.2 * (seed % 4 == 1))
    return scenario, items, [expected(scenario.expression, item) for item in items]


def start(strategy, executor, seed, on_error="unknown"):
    """A scenario, a new rule for it, and fresh items with their right answers or failures."""
    scenario, items, right = drawn(seed, executor if EXECUTORS[executor].scenario else None)
    # Where time is dear, strategies review seldom, and that is when a plan gets compiled.
    price = 1e9 if seed in LONG_RUNS else None
    options = {"strategy": strategy, "on_error": on_error, "price_per_second": price}
    fresh = [Item(item.number, item.script, item.charges) for item in items]
    rule = Rule(scenario.expression, seed=seed, **options)
    return scenario, rule, dict(zip(fresh, right, strict=True))


@functools.cache
def runs(strategy, executor):
    """Short runs of many rules, and long runs of a few."""
    finished = []
    for seed in (*SHORT_RUNS, *LONG_RUNS):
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
    for seed in range(20, 24):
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
    for seed in (*SHORT_RUNS[:3], *LONG_RUNS[:2]):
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
            assert_same(results, as_given(executor, before, map(right.get, before)))
            raised.append(item)
    assert len(raised) > 20
    if EXECUTORS[executor].compiles and strategy in COMPILED:
        assert any(call.compiled for item in raised for call in item.calls)


@executors()
def test_an_interrupt_passes_straight_through(strategy, executor):
    def interrupted(item):
        if item == 150:
            raise KeyboardInterrupt
        return True

    shape = EXECUTORS[executor].scenario or {}
    function = shape.get("wrap", lambda function: function)(interrupted)
    check = askless.check(function, name="interrupted", cost=1, **shape.get("options", {}))
    rule = Rule(check, strategy=strategy, on_error="unknown")
    with pytest.raises(KeyboardInterrupt):
        list(EXECUTORS[executor].run(rule, iter(range(200))))


@executors()
def test_a_guarded_check_is_called_only_where_its_guard_is_true(strategy, executor):
    guarded_calls = 0
    for scenario, item in each_item(strategy, executor):
        for check in scenario.checks:
            if check.when is not None and check.name in item.called:
                assert expected(check.when, item) is True
                guarded_calls += 1
    assert guarded_calls


@executors()
def test_a_resource_is_fetched_only_for_a_check_that_its_guard_allows(strategy, executor):
    def serves(name, unit):
        return any(name == each.name or serves(name, each) for each in unit.needs)

    for scenario, item in each_item(strategy, executor):
        for name in item.called:
            if isinstance(scenario.units[name], askless.Resource):
                users = [check for check in scenario.checks if serves(name, check)]
                assert any(c.when is None or expected(c.when, item) is True for c in users)


@executors()
def test_nothing_runs_twice_and_resources_arrive_in_order(strategy, executor):
    for scenario, item in each_item(strategy, executor):
        assert len(set(item.called)) == len(item.called)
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
        assert [name for name in decision.asked if name in given] == checks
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
            assert row.failed == logged[name, "failed"]
            assert row.fetched == logged[name, "true"] + row.failed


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
