"""`askless.plan`: its inputs, its honesty, and its plans as strategies."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import askless
from askless import InputError, Plan, Rule
from askless.offline.plan import plan_for_log
from askless.offline.replay import replay
from askless.planning.inputs.trace import Trace
from tests.planning import brute

COSTS = {"a": 4, "b": 1}
HALVES = {"a": 0.5, "b": 0.5}
COLUMNS = {"a": [True, False, False, True], "b": [True, True, True, False]}
SAMPLE = Path(__file__).with_name("plan-version-1.json")


def check(name, **options):
    return askless.check(lambda item, *_: item[name], name=name, **options)


def hinted():
    """A log on which only a tree does well: `a` tells which dear check is true."""
    log = {"a": [0, 1], "b": [0, 0], "c": [1, 0], "d": [0, 1], "weight": [50, 50]}
    return askless.plan("a and b or c or d", costs={"a": 1, "b": 1, "c": 10, "d": 10}, log=log)


def clause(size):
    names = [f"x{i}" for i in range(size)]
    return names, {name: 1 + i for i, name in enumerate(names)}, dict.fromkeys(names, 0.25)


@pytest.mark.parametrize(
    "log",
    [
        COLUMNS,
        {name: np.array(column) for name, column in COLUMNS.items()},
        {name: np.array(column, float) for name, column in COLUMNS.items()},
        [{"a": a, "b": b, "other": "text"} for a, b in zip(*COLUMNS.values(), strict=True)],
        {"a": [1, 0, 1], "b": ["yes", "yes", "no"], "weight": [1, 2, 1]},
    ],
)
def test_logs_in_memory(log):
    plan = askless.plan("a or b", costs=COSTS, log=log)
    assert (plan.order, plan.expected_cost, plan.written_cost) == (["b", "a"], 2, 4.5)
    assert plan.lower_bound == 1.75


@pytest.mark.parametrize(
    ("module", "make"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_a_dataframes_nulls_are_blanks(module, make):
    columns = {"a": [True, False, False], "b": [None, True, False]}
    frame = getattr(pytest.importorskip(module), make)(columns)
    plan = askless.plan("a or b", costs=COSTS, log=frame)
    assert plan == askless.plan("a or b", costs=COSTS, log=columns)
    assert plan.cost_range is not None


def test_declared_costs_resources_and_guards_serve():
    shared = askless.resource(lambda item: None, name="shared", cost=10)
    a = check("a", cost=5, needs=[shared])
    rule = Rule(check("b", cost=1, needs=[shared], when=a) | check("c", cost=100))
    plan = askless.plan(rule, probabilities=HALVES | {"c": 0.5})
    assert (plan.order, plan.expected_cost) == (["a", "b", "c"], approx(15 + 0.5 + 75))
    cheap = askless.plan(rule, costs={"c": 1}, probabilities=HALVES | {"c": 0.5})
    assert (cheap.order, cheap.expected_cost) == (["c", "a", "b"], approx(1 + 15.5 / 2))


def test_an_oracle_shows_correlation():
    def oracle(name, given):
        twin = {"a": "b", "b": "a"}.get(name)
        return float(given[twin]) if twin in given else 0.5

    for method in ("auto", "greedy", "greedy-prime"):
        costs = {"a": 1, "b": 1.1, "c": 2}
        plan = askless.plan("a or b or c", costs=costs, oracle=oracle, method=method)
        assert (plan.order, plan.expected_cost) == (["a", "c", "b"], approx(2.275))
        assert plan.guarantee


def test_a_wide_model_is_priced_exactly():
    names, costs, rates = clause(30)
    plan = askless.plan(" or ".join(reversed(names)), costs=costs, probabilities=rates)
    assert plan.order == names and not plan.estimated
    assert plan.expected_cost == approx(sum((1 + i) * 0.75**i for i in range(30)))
    assert "foresight's cost is an estimate" in repr(plan)


def test_blanks_are_not_false():
    # `b` is true wherever it was asked. Read as false, its blanks would put it last.
    log = {"a": [True] * 80 + [False] * 20, "b": [None] * 80 + [True] * 20}
    plan = askless.plan("a or b", costs={"a": 2, "b": 1}, log=log)
    assert (plan.order, plan.guarantee, plan.estimated) == (["b", "a"], None, True)
    assert plan.cost_range == approx((1, 2.6))
    assert plan.written_cost == approx(2.2)
    assert "80 blanks" in repr(plan)


def test_held_out_cost_exposes_a_lucky_order():
    names = clause(10)[0]
    log = dict(zip(names, np.eye(10, dtype=bool), strict=True))
    plan = askless.plan(" or ".join(names), costs=dict.fromkeys(names, 1), log=log)
    # Each fold's two checks were never seen to be true, so they come ninth and tenth.
    assert (plan.expected_cost, plan.held_out_cost) == approx((5.5, 9.5))


def test_a_tree_is_kept_where_it_holds_up():
    plan = hinted()
    assert (plan.method, plan.tree_cost, plan.held_out_tree_cost) == ("best-tree", 11, approx(11))
    assert "the answer is true" in repr(plan) and "<table>" in plan._repr_html_()


def test_a_plan_runs_at_the_cost_that_it_states(tmp_path):
    for seed in range(15):
        trace = brute.awkward(seed)
        plan_for_log(trace, "best-tree").save(tmp_path / "plan.json")
        plan = Plan.load(tmp_path / "plan.json")
        report = replay(trace, strategy=plan).report()
        stated = plan.expected_cost if plan.tree is None else plan.tree_cost
        assert report.spent / report.items == approx(stated)


def test_a_warm_start_keeps_the_plan():
    rows = np.random.default_rng(0).random((400, 5)) < [0.02, 0.02, 0.02, 0.02, 0.95]
    trace = brute.trace_of("a or b or c or d or e", [1, 1, 1, 1, 3], rows.tolist())
    plan = plan_for_log(trace)
    # A few items that tell against the plan must not overturn its evidence.
    misleading = Trace(trace.rule, np.array([[2, 0, 0, 0, 0]], np.uint8))
    assert replay(misleading, 3, strategy=plan.warm_start()).report().order[0] == "e"
    assert replay(misleading, 2000, strategy=plan.warm_start()).report().order[0] == "a"


def test_only_a_warm_start_takes_other_checks():
    plan = askless.plan("a or b", costs=COSTS, log=COLUMNS)
    expression = check("b", cost=1) | check("c", cost=1)
    rule = pickle.loads(pickle.dumps(Rule(expression, strategy=plan.warm_start())))
    assert rule({"b": False, "c": True})
    with pytest.raises(InputError, match="do not both have: a, c"):
        Rule(expression, strategy=plan)


def test_version_1_still_loads():
    plan = Plan.load(SAMPLE)
    assert (plan.tree, plan.order, plan.patterns) == (
        hinted().tree,
        hinted().order,
        hinted().patterns,
    )


def test_a_tree_that_loops_is_refused(tmp_path):
    (path := tmp_path / "plan.json").write_text(SAMPLE.read_text().replace('e": 1,', 'e": 0,'))
    with pytest.raises(InputError, match="later branches"):
        Plan.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs outcomes"),
        ({"log": COLUMNS, "probabilities": HALVES}, "only one"),
        ({"log": COLUMNS, "costs": None}, "no costs"),
        ({"log": COLUMNS, "costs": {"a": 1}}, 'no row for "b"'),
        ({"log": COLUMNS, "costs": {"a": 1, "b": -1}}, 'cost of "b" must be'),
        ({"log": {"a": [1]}}, 'no column for "b"'),
        ({"log": {"a": [1], "b": [0.7]}}, "0.7 is not an outcome"),
        ({"log": {"a": [1], "b": []}}, "differ in length"),
        ({"log": []}, "no items"),
        ({"log": [{"x": 1}]}, "none of the rule's checks"),
        ({"probabilities": {"a": 0.5}}, 'no probability for "b"'),
        ({"probabilities": {"a": 0.5, "b": 50}}, "from 0 to 1"),
        ({"oracle": lambda name, given: None}, "from 0 to 1"),
        ({"log": COLUMNS, "method": "gredy"}, 'Did you mean "greedy"'),
        ({"log": COLUMNS, "epsilon": 0.1}, "greedy-prime"),
        ({"log": COLUMNS, "method": "greedy-prime", "gamma": 0.5}, "gamma < 0.5"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        askless.plan("a or b", **{"costs": COSTS} | options)


@pytest.mark.parametrize("method", ["best-order", "best-tree", "ratio", "greedy", "read-once"])
def test_a_method_that_does_not_fit_names_one_that_does(method):
    names, costs, _ = clause(16)
    with pytest.raises(InputError, match=f'"{method}" takes .* Use "search"'):
        askless.plan(
            f"at_least(3, {', '.join(names)})",
            costs=costs,
            log=[dict.fromkeys(names, 1)],
            method=method,
        )
